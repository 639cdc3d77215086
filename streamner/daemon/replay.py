"""Sending dead letters through again."""

import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal

from streamner.daemon.broker.contract import (
    Broker,
    ForbiddenError,
    Operation,
    Partition,
    Sizes,
    Topic,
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
SIZES = Sizes(record=100 << 20, batch=16 << 10)  # a record's size is the broker's to judge

Choice = Literal["new", "recent", "again"]


def replay_dead_letters(broker: Broker, settings: Settings, which: Choice = "new") -> Counter[str]:
    """Return letters to their input topics. A group of its own remembers how far this got.

    It stops at the end as it is now, since a replayed letter may be refused again at once.
    """
    letters, timeout = settings.dead_letter_topic, settings.broker_timeout
    needs: dict[str, Operation] = dict.fromkeys(settings.input_topic, "WRITE")
    with broker.topics() as topics:
        seen, retention = topics.describe(needs | {letters: "READ"}), topics.offsets_retention()
    partitions = partitions_of([letters], seen)
    outcomes: Counter[str] = Counter()
    with broker.reader(f"{settings.group_id}.replay") as reader, broker.producer(SIZES) as producer:
        unread, forgotten = reader.extents(partitions), set(partitions)
        for partition, bookmark in reader.bookmarks(partitions).items():
            forgotten.remove(partition)
            extent = unread[partition]
            if which != "again" and not is_stale(bookmark, seen[letters]):
                fits = extent.start <= bookmark.offset <= extent.stop
                unread[partition] = range(bookmark.offset, extent.stop) if fits else extent
        remembered_ms = 1000 * _remembered_since(broker, settings, seen, retention)

        def outcome_of(letter: Record) -> str:
            diagnosis = Diagnosis.of(letter)
            if diagnosis is None or diagnosis.topic not in settings.input_topic:
                return "skipped, as not from an input topic"
            if diagnosis.cut is not None:
                return "skipped, as cut short"
            is_old = which != "again" and letter.timestamp < remembered_ms
            is_forgotten = Partition(letter.topic, letter.partition) in forgotten
            return DOUBTFUL if is_old and is_forgotten else REPLAYED

        if which == "new":
            backlog = read_extents(reader, {p: unread[p] for p in forgotten}, timeout)
            if any(outcome_of(letter) == DOUBTFUL for found, _ in backlog for letter in found):
                raise UsageError(
                    "Kafka may have forgotten whether the older letters were replayed, as offsets "
                    "expire: pass --again to replay them too, or --recent to leave them for good."
                )
        sink = Sink(producer, reader, seen, timeout)
        for records, offsets in read_extents(reader, unread, timeout):
            by_topic: dict[str, list[Outgoing]] = {topic: [] for topic in settings.input_topic}
            for letter in records:
                outcomes[outcome := outcome_of(letter)] += 1
                if outcome == REPLAYED and (diagnosis := Diagnosis.of(letter)):
                    by_topic[diagnosis.topic].append(original(letter))
            if any(by_topic.values()):
                sink.begin(offsets)
                for topic, originals in by_topic.items():
                    sink.publish(topic, originals)
                sink.commit()
        sink.skip_to({p: extent.stop for p, extent in unread.items()})  # renews those of quiet ones
    return outcomes


def _remembered_since(
    broker: Broker, settings: Settings, topics: Mapping[str, Topic], retention: float
) -> float:
    """Had a letter from after this time been replayed, the offset would still be there."""
    with suppress(ForbiddenError), broker.reader(settings.group_id) as reader:
        if not any(reader.bookmarks([p]) for p in partitions_of(settings.input_topic, topics)):
            return time.time()  # even the daemon's are gone, so they were deleted or renamed
    return time.time() - retention
