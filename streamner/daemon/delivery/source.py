"""The input: this instance's share of the partitions, read from the committed offsets."""

import time

import structlog

from streamner.daemon.broker.contract import (
    BrokerError,
    Fetched,
    Member,
    OffsetGoneError,
    Offsets,
    Partition,
    TransientError,
)
from streamner.daemon.delivery.membership import Membership
from streamner.daemon.delivery.start import Start
from streamner.daemon.delivery.watch import Watch
from streamner.daemon.metrics import Metrics

log = structlog.get_logger()

NOTHING = Fetched([], {})


class Source:
    def __init__(
        self, member: Member, membership: Membership, start: Start, watch: Watch, metrics: Metrics
    ) -> None:
        self._member = member
        self._membership = membership
        self._start = start
        self._watch = watch
        self._metrics = metrics
        self._placed_in: int | None = None  # the change of membership that the offsets belong to
        self._has_polled = True  # since the last placing; only a poll tells of an expulsion
        self._reading_at = time.monotonic()
        self._positions: Offsets = {}
        self._committed: Offsets = {}
        self._doubted: set[Partition] = set()  # they may not hold their committed offsets
        self._gaps: dict[Partition, range] = {}  # from such an offset to the earliest one left

    @property
    def is_reading(self) -> bool:
        return self._placed_in == self._membership.changes

    def read(self, max_records: int) -> Fetched:
        """The offsets are those that need committing, which they may without any record.

        Partitions change hands only here, so first commit all that was read, or rewind.
        """
        trouble = "The group has not finished rebalancing"
        try:
            if self._membership.share is not None and self._has_polled and not self.is_reading:
                self._place(self._membership.share)
                return Fetched([], self._uncommitted())  # so that no output precedes all offsets
        except TransientError as error:  # as while the last owner's transaction is still open
            trouble = str(error)
        records, positions = self._poll(max_records)
        if not self.is_reading:
            if time.monotonic() - self._reading_at > self._membership.longest_rebalance:
                raise BrokerError(trouble)
            return NOTHING
        self._reading_at = time.monotonic()
        self._positions |= positions
        return Fetched(records, self._uncommitted())

    def committed(self, offsets: Offsets) -> None:
        """A loss is told only now, so that no retry or restart tells it again."""
        self._committed |= offsets
        self._doubted -= offsets.keys()
        for partition, gap in self._gaps.items():
            self._metrics.lost_records.inc(len(gap))
            where = {"partition": str(partition), "offset": gap.start, "earliest": gap.stop}
            log.error("offset lost", **where, lost=len(gap))
        self._gaps = {}

    def rewind(self) -> None:
        """Go back to whatever the group has committed."""
        if self.is_reading:
            self._member.read_from({})
        self._placed_in = None

    def report_lag(self) -> None:
        for partition, end in self._member.ends().items():
            lag = max(0, end - self._positions[partition])
            self._metrics.lag.labels(*partition).set(lag)

    def _uncommitted(self) -> Offsets:
        return dict(self._positions.items() - self._committed.items())

    def _poll(self, max_records: int) -> Fetched:
        self._has_polled = True
        try:
            return self._member.poll(max_records)
        except OffsetGoneError as error:
            self._doubted.add(error.partition)
        except TransientError as error:
            log.warning("read failed", error=str(error))
        self.rewind()
        return NOTHING

    def _place(self, share: list[Partition]) -> None:
        if not self._watch.refresh(0):  # a topic made anew must not be taken for lost offsets
            raise TransientError("The topics can't be looked up")
        self._watch.abort_expired_transactions()
        places = self._start.places(self._member, share, self._watch.seen, self._doubted)
        self._committed, self._positions = places
        self._gaps = {
            partition: range(offset, self._positions[partition])
            for partition, offset in self._committed.items()
            if offset != self._positions[partition]
        }
        self._member.read_from(self._positions)
        self._placed_in, self._has_polled = self._membership.changes, False
