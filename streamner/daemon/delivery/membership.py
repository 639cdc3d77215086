"""This instance's place in its group, which outlives connections."""

from contextlib import suppress

import structlog

from streamner.daemon.broker import timings
from streamner.daemon.broker.contract import BrokerError, Partition, Topics
from streamner.daemon.metrics import Metrics

log = structlog.get_logger()


class Membership:
    def __init__(self, group: str, max_poll_interval: float, metrics: Metrics) -> None:
        self.share: list[Partition] | None = None  # None from a revocation to the next assignment
        self.changes = 0
        self.longest_rebalance = (max_poll_interval + timings.SESSION_TIMEOUT) / 1000
        self._group = group
        self._metrics = metrics
        self._member_id = ""
        self._ghosts: set[str] = set()

    def assigned(self, partitions: list[Partition]) -> None:
        self.share = sorted(partitions)
        self.changes += 1
        self._ghosts.clear()
        self._metrics.rebalances.inc()
        log.info("assigned", partitions=[str(partition) for partition in self.share])

    def revoked(self) -> None:
        self.share = None
        self.changes += 1
        self._metrics.lag.clear()

    def known_as(self, member_id: str, topics: Topics) -> None:
        """After an outage we come back under a new id, and the group would wait for the old one."""
        if self._member_id not in ("", member_id):
            self._ghosts.add(self._member_id)
        self._member_id = member_id
        with suppress(BrokerError):
            for ghost in list(self._ghosts) if member_id else ():
                topics.evict(self._group, ghost)
                self._ghosts.remove(ghost)
