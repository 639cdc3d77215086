"""The input: this instance's share of the partitions, read from the committed offsets."""

import time
from collections.abc import Iterable

import structlog
from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors
from kafka.structs import MemberState

from streamner.daemon.broker.clients import Consumer, time_limit
from streamner.daemon.metrics import Metrics
from streamner.daemon.records import Record
from streamner.daemon.settings import Settings

log = structlog.get_logger()

POLL_MS = 500
BATCH_BYTES = 16 << 20
FIRST_BATCH = 100

Offsets = dict[TopicPartition, OffsetAndMetadata]


class Source(ConsumerRebalanceListener):  # type: ignore[misc]
    """Rebalances happen only inside `poll`, when all that was read has been committed."""

    def __init__(self, consumer: Consumer, settings: Settings, metrics: Metrics) -> None:
        self._consumer = consumer
        self.joined = False
        self._metrics = metrics
        self._batch_size = settings.batch_size
        self._max_records = min(FIRST_BATCH, settings.batch_size)
        self._to_rewind: set[TopicPartition] = set()
        self._member_at = time.monotonic()
        consumer.subscribe(list(settings.input_topic), listener=self)
        with time_limit(settings.broker_timeout):
            for topic in settings.input_topic:  # or, as the group's leader, it would assign nothing
                consumer.partitions_for_topic(topic)

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._metrics.lag.clear()

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._to_rewind = set(assigned)
        self.joined = True
        self._metrics.rebalances.inc()
        log.info("assigned", partitions=[_name(partition) for partition in sorted(assigned)])

    def poll(self) -> tuple[list[Record], Offsets]:
        """The next batch, and the offsets to commit once it has been published."""
        fetched = {} if self._to_rewind else self._fetch()
        if self._to_rewind:
            self._rewind()
            return [], {}
        records = [record for run in fetched.values() for record in run]
        if records:
            # The client limits what it fetches, but not what that decompresses to.
            size = sum([record.serialized_value_size for record in records])
            fitting = BATCH_BYTES * len(records) // max(size, 1)
            self._max_records = max(1, min(fitting, self._batch_size))
        return records, {tp: OffsetAndMetadata(run[-1].offset + 1) for tp, run in fetched.items()}

    def watch(self) -> None:
        """Report lag; give up on a rebalance that kafka-python has lost track of."""
        if self._consumer.group_metadata().state != MemberState.STABLE:
            waited_ms = (time.monotonic() - self._member_at) * 1000
            if waited_ms > self._consumer.config["max_poll_interval_ms"]:
                raise errors.KafkaTimeoutError("The group has not finished rebalancing")
            return
        self._member_at = time.monotonic()
        for partition in self._consumer.assignment() - self._to_rewind:
            end = self._consumer.highwater(partition)
            if end is not None and (position := self._consumer.position(partition, 0)) is not None:
                self._metrics.lag.labels(*partition).set(max(0, end - position))

    def _fetch(self) -> dict[TopicPartition, list[Record]]:
        try:
            return dict(self._consumer.poll(POLL_MS, self._max_records))
        except errors.NoOffsetForPartitionError:
            pass  # just assigned, and about to be rewound
        except errors.OffsetOutOfRangeError as error:
            for partition, offset in error.args[0].items():
                self._restart(partition, offset)
        except errors.LogTruncationError as error:  # a replica that was behind became the leader
            for partition, diverged in error.divergent_offsets.items():
                log.warning("input truncated", partition=_name(partition))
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
        lost = max(0, earliest - offset)
        self._metrics.lost_records.inc(lost)
        log.error(
            "offset lost", partition=_name(partition), offset=offset, earliest=earliest, lost=lost
        )
        self._consumer.seek(partition, earliest)


def _name(partition: TopicPartition) -> str:
    return f"{partition.topic}-{partition.partition}"
