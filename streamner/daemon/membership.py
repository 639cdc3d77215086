"""What the group does to this instance, told in logs and metrics."""

import structlog

from streamner.daemon.broker.contract import Partition
from streamner.daemon.metrics import Metrics

log = structlog.get_logger()


class Membership:
    def __init__(self, metrics: Metrics) -> None:
        self.joined = False
        self._metrics = metrics

    def assigned(self, partitions: list[Partition]) -> None:
        self.joined = True
        self._metrics.rebalances.inc()
        log.info("assigned", partitions=[str(partition) for partition in sorted(partitions)])

    def revoked(self) -> None:
        self._metrics.lag.clear()

    def offset_lost(self, partition: Partition, offset: int, earliest: int) -> None:
        lost = max(0, earliest - offset)
        self._metrics.lost_records.inc(lost)
        log.error(
            "offset lost", partition=str(partition), offset=offset, earliest=earliest, lost=lost
        )

    def report_lag(self, lags: dict[Partition, int]) -> None:
        for partition, lag in lags.items():
            self._metrics.lag.labels(*partition).set(lag)
