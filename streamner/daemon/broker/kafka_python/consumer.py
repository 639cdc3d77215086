"""Reading, alone or as a member of a group."""

from collections.abc import Iterable, Sequence

import structlog
from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors

from streamner.daemon.broker.contract import (
    POLL_SECONDS,
    QUESTION_SECONDS,
    Bookmark,
    Bookmarks,
    Fetched,
    Listener,
    OffsetGoneError,
    Offsets,
    Partition,
    TransientError,
)
from streamner.daemon.broker.kafka_python.clients import ConsumerClient
from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.daemon.broker.kafka_python.workarounds.endless_waits import time_limit

log = structlog.get_logger()

QUESTION_MS = QUESTION_SECONDS * 1000


def their_bookmarks(bookmarks: Bookmarks) -> dict[TopicPartition, OffsetAndMetadata]:
    return {TopicPartition(*where): OffsetAndMetadata(*mark) for where, mark in bookmarks.items()}


def _theirs(partitions: Iterable[Partition]) -> list[TopicPartition]:
    return [TopicPartition(*partition) for partition in partitions]


class Reader:
    def __init__(self, client: ConsumerClient, timeout: float) -> None:
        self._client = client
        self._timeout = timeout
        self._reading: set[Partition] = set()

    @own_errors()
    def bookmarks(self, partitions: Sequence[Partition]) -> Bookmarks:
        # `committed` would send a request for each partition.
        found = self._client._coordinator.fetch_committed_offsets(_theirs(partitions), QUESTION_MS)
        return {  # confluent-kafka ends what it commits with a NUL
            Partition(*tp): Bookmark(at.offset, (at.metadata or "").rstrip("\0"))
            for tp, at in found.items()
        }

    @own_errors()
    def extents(self, partitions: Sequence[Partition]) -> dict[Partition, range]:
        firsts = self._client.beginning_offsets(_theirs(partitions), QUESTION_MS)
        ends = self._client.end_offsets(_theirs(partitions), QUESTION_MS)
        return {partition: range(firsts[partition], ends[partition]) for partition in partitions}

    def read_from(self, offsets: Offsets) -> None:
        self._choose(_theirs(offsets))
        for partition, offset in offsets.items():
            self._client.seek(TopicPartition(*partition), offset)
        self._reading = set(offsets)

    @own_errors()
    def poll(self, max_records: int) -> Fetched:
        runs = {}
        try:
            runs = self._client.poll(POLL_SECONDS * 1000, max_records)
        except errors.OffsetOutOfRangeError as error:
            raise OffsetGoneError(Partition(*min(error.args[0]))) from None
        except errors.LogTruncationError as error:  # a replica that was behind became the leader
            for partition, diverged in error.divergent_offsets.items():
                log.warning("input truncated", partition=str(Partition(*partition)))
                self._client.seek(partition, diverged.offset if diverged else 0)
        # kafka-python's records have the fields of ours, so none is copied.
        records = [record for run in runs.values() for record in run]
        positions = self._client.positions()
        return Fetched(records, {p: positions[p].offset for p in self._reading if p in positions})

    @own_errors()
    def commit(self, bookmarks: Bookmarks) -> None:
        self._client.commit(their_bookmarks(bookmarks), timeout_ms=self._timeout * 1000)

    def _choose(self, partitions: list[TopicPartition]) -> None:
        self._client.assign(partitions)


class Member(Reader, ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, client: ConsumerClient, timeout: float, topics: Sequence[str], listener: Listener
    ) -> None:
        super().__init__(client, timeout)
        self._listener = listener
        self._generation = None
        client.subscribe(list(topics), listener=self)
        with own_errors(), time_limit(timeout):
            for topic in topics:  # or, as the group's leader, it would assign nothing
                client.partitions_for_topic(topic)

    def member_id(self) -> str:
        return str(self._client.group_metadata().member_id)

    def generation(self) -> object:
        """Asked now, an expelled client would give none at all, which the brokers accept."""
        return self._generation

    def ends(self) -> Offsets:
        ends = {p: self._client.highwater(TopicPartition(*p)) for p in self._reading}
        return {partition: end for partition, end in ends.items() if end is not None}

    def poll(self, max_records: int) -> Fetched:
        fetched = super().poll(max_records)
        if self._reading and not fetched.records and not self._client._coordinator.coordinator_id:
            raise TransientError("The group has no coordinator")
        return fetched

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._reading = set()
        self._listener.revoked()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._generation = self._client.group_metadata()
        self._client.pause(*assigned)
        for partition in assigned:
            self._client.seek(partition, 0)  # or the client would look for a place itself
        self._listener.assigned([Partition(*partition) for partition in assigned])

    def _choose(self, partitions: list[TopicPartition]) -> None:
        self._client.pause(*self._client.assignment())
        self._client.resume(*partitions)
