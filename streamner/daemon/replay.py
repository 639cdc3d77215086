"""Sending dead letters through again."""

import itertools
import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Literal

from streamner.daemon.broker.contract import (
    Broker,
    ForbiddenError,
    Operation,
    Partition,
    Reader,
    Sizes,
    Topic,
    TransientError,
)
from streamner.daemon.dead_letters import Diagnosis, original
from streamner.daemon.delivery.backlog import partitions_of, read_extents
from streamner.daemon.delivery.sink import Sink
from streamner.daemon.delivery.watch import is_stale
from streamner.daemon.records import Outgoing, Record
from streamner.daemon.settings import Settings
from streamner.errors import UsageError

REPLAYED = "replayed"
DOUBTFUL = "skipped, as perhaps replayed before"
SURELY_FITS = 16 << 10  # bytes, unless a topic says less
LARGEST_RECORD = 100 << 20  # that is the broker's to judge

Choice = Literal["new", "recent", "again"]


def replay_dead_letters(broker: Broker, settings: Settings, which: Choice = "new") -> Counter[str]:
    """Return letters to their input topics. A group of its own remembers how far this got.

    It stops at the end as it is now, since a replayed letter may be refused again at once.
    """
    needs: dict[str, Operation] = dict.fromkeys(settings.input_topic, "WRITE")
    with broker.topics() as topics:
        seen = topics.describe(needs | {settings.dead_letter_topic: "READ"})
        fits = min(SURELY_FITS, *map(topics.size_limit, settings.input_topic))
    outcomes: Counter[str] = Counter()
    with (
        broker.reader(f"{settings.group_id}.replay") as reader,
        broker.producer(Sizes(LARGEST_RECORD, fits)) as producer,
    ):
        backlog = Backlog(broker, reader, settings, seen, again=which == "again")
        if which == "new" and backlog.has_doubtful_letters():
            raise UsageError(
                "Kafka may have forgotten whether the older letters were replayed, as offsets "
                "expire: pass --again to replay them too, or --recent to leave them for good."
            )
        sink = Sink(producer, reader, seen, settings.broker_timeout)
        for letters in backlog.batches(fits):
            by_topic: dict[str, list[Outgoing]] = {}
            for letter in letters:
                outcome, topic = backlog.fate_of(letter)
                outcomes[outcome] += 1
                if outcome == REPLAYED:
                    by_topic.setdefault(topic, []).append(original(letter))
            if by_topic:
                sink.begin({_partition_of(letter): letter.offset + 1 for letter in letters})
                for topic, originals in by_topic.items():
                    sink.publish(topic, originals)
                sink.commit()
        sink.skip_to({p: extent.stop for p, extent in backlog.unread.items()})  # renews them all
    return outcomes


class Backlog:
    """The letters that are not known to have been replayed."""

    def __init__(
        self,
        broker: Broker,
        reader: Reader,
        settings: Settings,
        topics: Mapping[str, Topic],
        *,
        again: bool,
    ) -> None:
        self._reader = reader
        self._settings = settings
        partitions = partitions_of([settings.dead_letter_topic], topics)
        self.unread = reader.extents(partitions)
        bookmarks = {} if again else reader.bookmarks(partitions)
        for partition, bookmark in bookmarks.items():
            extent = self.unread[partition]
            holds = not is_stale(bookmark, topics[partition.topic])
            if holds and extent.start <= bookmark.offset <= extent.stop:
                self.unread[partition] = range(bookmark.offset, extent.stop)
        forgotten = [p for p in partitions if p not in bookmarks and self.unread[p] and not again]
        since = _remembered_since(broker, settings, topics) if forgotten else 0
        self._doubted_until = dict.fromkeys(forgotten, 1000 * since)

    def fate_of(self, letter: Record) -> tuple[str, str]:
        """Its outcome, and the input topic that it came from."""
        diagnosis = Diagnosis.of(letter)
        if diagnosis is None or diagnosis.topic not in self._settings.input_topic:
            return "skipped, as not from an input topic", ""
        if diagnosis.cut is not None:
            return "skipped, as cut short", diagnosis.topic
        is_doubted = letter.timestamp < self._doubted_until.get(_partition_of(letter), -math.inf)
        return DOUBTFUL if is_doubted else REPLAYED, diagnosis.topic

    def has_doubtful_letters(self) -> bool:
        extents = {partition: self.unread[partition] for partition in self._doubted_until}
        fetches = read_extents(self._reader, extents, self._settings.broker_timeout)
        return any(self.fate_of(x)[0] == DOUBTFUL for letters, _ in fetches for x in letters)

    def batches(self, fits: int) -> Iterator[list[Record]]:
        """A letter that may be refused goes alone, so that none before it is left uncommitted."""
        for letters, _ in read_extents(self._reader, self.unread, self._settings.broker_timeout):
            for _, batch in itertools.groupby(letters, lambda x: original(x).size > fits and x):
                yield list(batch)


def _partition_of(record: Record) -> Partition:
    return Partition(record.topic, record.partition)


def _remembered_since(broker: Broker, settings: Settings, topics: Mapping[str, Topic]) -> float:
    """Had a letter from after this time been replayed, the offset would still be there."""
    # A slow answer means an open transaction, and so a group that is alive.
    with suppress(ForbiddenError, TransientError), broker.reader(settings.group_id) as reader:
        if not any(reader.bookmarks([p]) for p in partitions_of(settings.input_topic, topics)):
            return time.time()  # even the daemon's are gone, so they were deleted or renamed
    with broker.topics() as cluster:
        return time.time() - cluster.offsets_retention()
