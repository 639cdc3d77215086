"""The output: writing records, and the two ways of committing the input behind them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from kafka import OffsetAndMetadata, TopicPartition, errors
from kafka.errors import BrokerResponseError
from kafka.structs import MemberState
from msgspec.structs import astuple

from streamner.daemon.broker.contract import BrokerError, Offsets, TooLargeError
from streamner.daemon.broker.kafka_python.clients import (
    CLOSE_SECONDS,
    Consumer,
    Producer,
    time_limit,
)
from streamner.daemon.broker.kafka_python.failures import caused_by, own_errors
from streamner.daemon.broker.partitioner import Partitioner
from streamner.daemon.records import Outgoing
from streamner.errors import StreamnerError


class Sink:
    """At least once: a crash between publishing and committing repeats the batch."""

    def __init__(self, producer: Producer, consumer: Consumer, timeout: float) -> None:
        self._producer = producer
        self._consumer = consumer
        self._timeout = timeout
        self._partitioner = Partitioner()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        yield

    @own_errors()
    def publish(self, topic: str, records: list[Outgoing]) -> None:
        if not records:
            return
        count = len(self._producer.partitions_for(topic))
        partitions = self._partitioner.place(topic, records, count)
        send = self._producer.send
        futures: list[Any] = []
        try:
            for record, partition in zip(records, partitions, strict=True):
                value, key, headers, timestamp = astuple(record)
                if headers:  # Kafka allows a null value, but kafka-python cannot write one
                    headers = [(name, content or b"") for name, content in headers]
                futures.append(send(topic, value, key, headers, partition, timestamp))
            deadline = time.monotonic() + self._timeout
            self._producer.flush(self._timeout)
            for future in futures:
                if not future.succeeded():
                    future.get(max(0, deadline - time.monotonic()))
        except errors.KafkaError as error:
            if caused_by(error, errors.MessageSizeTooLargeError, errors.RecordListTooLargeError):
                raise TooLargeError(topic, _refused_size(records, partitions, futures)) from None
            # Records that only shared a request with a refused one fail without saying why.
            refusals = (
                f.exception for f in futures if isinstance(f.exception, BrokerResponseError)
            )
            raise next(refusals, error) from None

    @own_errors()
    def commit(self, offsets: Offsets) -> None:
        self._consumer.commit(_as_theirs(offsets), timeout_ms=self._timeout * 1000)


class TransactionalSink(Sink):
    """Exactly once: outputs, dead letters and offsets become visible together or never."""

    def __init__(self, producer: Producer, consumer: Consumer, timeout: float) -> None:
        super().__init__(producer, consumer, timeout)
        producer.init_transactions()  # fences the id's last holder and aborts what it left open

    @contextmanager
    def transaction(self) -> Iterator[None]:
        config = self._producer.config
        expires = time.monotonic() + config["transaction_timeout_ms"] / 1000
        try:
            with own_errors():
                self._producer.begin_transaction()
            yield
        except (BrokerError, StreamnerError) as error:
            # The broker also fences a transaction that has expired, and that is curable.
            if caused_by(error, errors.ProducerFencedError) and time.monotonic() < expires:
                raise StreamnerError(
                    f"Another instance has taken the transactional id {config['transactional_id']}"
                    ": if both are meant to run, give each its own transactional_id."
                ) from None
            with suppress(errors.KafkaError), time_limit(CLOSE_SECONDS):
                self._producer.abort_transaction()  # or readers would wait for it to expire
            raise

    @own_errors()
    def commit(self, offsets: Offsets) -> None:
        # The broker refuses an expelled member's generation. But once the client has heard of
        # the expulsion it gives no generation at all, which the broker would accept.
        membership = self._consumer.group_metadata()
        if membership.state != MemberState.STABLE:
            raise errors.CommitFailedError
        with time_limit(self._timeout):
            self._producer.send_offsets_to_transaction(_as_theirs(offsets), membership)
            self._producer.commit_transaction()


def _as_theirs(offsets: Offsets) -> dict[TopicPartition, OffsetAndMetadata]:
    return {TopicPartition(*where): OffsetAndMetadata(offset) for where, offset in offsets.items()}


def _refused_size(records: list[Outgoing], partitions: list[int], futures: list[Any]) -> int:
    """One refusal fails every waiting record, but the culprit is the first of some partition."""
    first_sizes: dict[int, int] = {}
    for record, partition, future in zip(records, partitions, futures, strict=False):
        if not future.succeeded():
            first_sizes.setdefault(partition, record.size())
    return max(first_sizes.values())
