"""The output: writing records, and the two ways of committing the input behind them."""

import bisect
import math
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate

from streamner.daemon.broker.contract import (
    POLL_SECONDS,
    BrokerError,
    Member,
    Offsets,
    Producer,
    Reader,
    Topic,
    TransactionalProducer,
)
from streamner.daemon.delivery.partitioner import Partitioner
from streamner.daemon.delivery.watch import bookmarks_of
from streamner.daemon.records import Outgoing

SLICE_BYTES = 8 << 20  # a producer keeps a copy of all that is unconfirmed


class Sink:
    """At least once: a crash between publishing and committing repeats the batch."""

    def __init__(
        self,
        producer: Producer,
        reader: Reader,
        topics: Mapping[str, Topic],
        patience: float,
        while_waiting: Callable[[], None] = lambda: None,
    ) -> None:
        self.producer = producer
        self._reader = reader
        self._topics = topics
        self._patience = patience
        self._while_waiting = while_waiting
        self._partitioner = Partitioner()
        self._offsets: Offsets = {}

    @property
    def timeout(self) -> float:
        """The seconds in which a batch must be committed."""
        return math.inf

    def begin(self, offsets: Offsets) -> None:
        """Of what will be published next. `commit` ends it."""
        self._offsets = offsets

    def publish(self, topic: str, records: Sequence[Outgoing]) -> None:
        """Returns only when every record is confirmed."""
        if not records:
            return
        partitions = self._partitioner.place(topic, records, self._topics[topic].partitions)
        before, start = list(accumulate([record.size for record in records], initial=0)), 0
        while start < len(records):
            stop = bisect.bisect(before, before[start] + SLICE_BYTES)
            self.producer.send(topic, records[start:stop], partitions[start:stop])
            self._confirm()
            start = stop

    def commit(self) -> None:
        self.skip_to(self._offsets)

    def skip_to(self, offsets: Offsets) -> None:
        """Commit input that has nothing left to publish, which needs no transaction."""
        self._reader.commit(bookmarks_of(offsets, self._topics))

    def _confirm(self) -> None:
        """The time for which a quota pauses us is no sign of trouble."""
        since = time.monotonic()
        while not self.producer.confirm(POLL_SECONDS):
            self._while_waiting()
            since = max(since, self.producer.paused_until())
            if time.monotonic() - since > self._patience:
                raise BrokerError(f"The output was not confirmed in {self._patience:g} s")


class TransactionalSink(Sink):
    """Exactly once: outputs, dead letters and offsets become visible together or never."""

    producer: TransactionalProducer
    _reader: Member

    @property
    def timeout(self) -> float:
        return self.producer.timeout

    def begin(self, offsets: Offsets) -> None:
        """The offsets go first, since a quota may pause the producer after the records."""
        self.producer.begin(bookmarks_of(offsets, self._topics), self._reader.generation())

    def commit(self) -> None:
        self.producer.commit()
