"""The input: this instance's share of the partitions, read from the committed offsets."""

import time
from collections.abc import Iterable, Sequence

import structlog
from kafka import ConsumerRebalanceListener, TopicPartition, errors
from kafka.structs import MemberState

from streamner.daemon.broker.contract import Fetched, Listener, Partition
from streamner.daemon.broker.kafka_python.clients import Consumer, time_limit
from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.daemon.records import Record

log = structlog.get_logger()

POLL_MS = 500


def as_fetched(runs: dict[TopicPartition, list[Record]]) -> Fetched:
    """kafka-python's records have the fields of ours, so none is copied."""
    records = [record for run in runs.values() for record in run]
    return Fetched(records, {Partition(*tp): run[-1].offset + 1 for tp, run in runs.items()})


class Source(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(
        self, consumer: Consumer, topics: Sequence[str], listener: Listener, timeout: float
    ) -> None:
        self._consumer = consumer
        self._listener = listener
        self._to_rewind: set[TopicPartition] = set()
        self._member_at = time.monotonic()
        consumer.subscribe(list(topics), listener=self)
        with time_limit(timeout):
            for topic in topics:  # or, as the group's leader, it would assign nothing
                consumer.partitions_for_topic(topic)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._listener.revoked()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._to_rewind = set(assigned)
        self._listener.assigned([Partition(*partition) for partition in assigned])

    @own_errors()
    def read(self, max_records: int) -> Fetched:
        runs = {} if self._to_rewind else self._fetch(max_records)
        if self._to_rewind:
            self._rewind()
            return Fetched([], {})
        return as_fetched(runs)

    @own_errors()
    def lag(self) -> dict[Partition, int]:
        if self._consumer.group_metadata().state != MemberState.STABLE:
            waited_ms = (time.monotonic() - self._member_at) * 1000
            if waited_ms > self._consumer.config["max_poll_interval_ms"]:
                # kafka-python can lose track of a rebalance.
                raise errors.KafkaTimeoutError("The group has not finished rebalancing")
            return {}
        self._member_at = time.monotonic()
        lags = {}
        for partition in self._consumer.assignment() - self._to_rewind:
            end = self._consumer.highwater(partition)
            if end is not None and (position := self._consumer.position(partition, 0)) is not None:
                lags[Partition(*partition)] = max(0, end - position)
        return lags

    def _fetch(self, max_records: int) -> dict[TopicPartition, list[Record]]:
        try:
            return dict(self._consumer.poll(POLL_MS, max_records))
        except errors.NoOffsetForPartitionError:
            pass  # just assigned, and about to be rewound
        except errors.OffsetOutOfRangeError as error:
            for partition, offset in error.args[0].items():
                self._restart(partition, offset)
        except errors.LogTruncationError as error:  # a replica that was behind became the leader
            for partition, diverged in error.divergent_offsets.items():
                log.warning("input truncated", partition=str(Partition(*partition)))
                self._consumer.seek(partition, diverged.offset if diverged else 0)
        return {}

    def _rewind(self) -> None:
        """kafka-python keeps its place in a partition even if another member held it meanwhile."""
        for partition in sorted(self._to_rewind):
            try:
                committed = self._consumer.committed(partition, timeout_ms=POLL_MS)
            except errors.KafkaTimeoutError:
                return  # the last owner's transaction is still open
            if committed is None:
                self._consumer.seek_to_beginning(partition)
            else:
                self._consumer.seek(partition, committed)
            self._to_rewind.remove(partition)

    def _restart(self, partition: TopicPartition, offset: int) -> None:
        """Retention has deleted our next record, or the topic has been made anew."""
        earliest = self._consumer.beginning_offsets([partition])[partition]
        self._listener.offset_lost(Partition(*partition), offset, earliest)
        self._consumer.seek(partition, earliest)
