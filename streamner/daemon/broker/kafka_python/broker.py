"""Which of kafka-python's clients each kind of connection takes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient

from streamner.daemon.broker.contract import Fetched, Listener
from streamner.daemon.broker.kafka_python.backlog import read_backlog
from streamner.daemon.broker.kafka_python.clients import Consumer, Producer, connect
from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.daemon.broker.kafka_python.options import client_options
from streamner.daemon.broker.kafka_python.sink import Sink, TransactionalSink
from streamner.daemon.broker.kafka_python.source import Source
from streamner.daemon.broker.kafka_python.topics import DEFAULT_LIMIT, Topics
from streamner.daemon.records import Limits, Record
from streamner.daemon.settings import Settings


class KafkaPython:
    def __init__(self, settings: Settings) -> None:
        client_options(settings)  # refuses wrong ones
        self._settings = settings
        self._timeout = settings.broker_timeout
        logging.getLogger("kafka.net.selector").setLevel(logging.ERROR)  # warns if we hold the GIL

    @contextmanager
    def topics(self) -> Iterator[Topics]:
        options = client_options(self._settings)
        # The loop itself asks these questions, so one silent broker must not hold it up for long.
        options["request_timeout_ms"] = options["bootstrap_timeout_ms"]
        with own_errors(), connect(KafkaAdminClient, options) as admin:
            yield Topics(admin)

    @contextmanager
    def join(
        self, listener: Listener, limits: Limits, transactional_id: str | None
    ) -> Iterator[tuple[Source, Sink]]:
        options = client_options(self._settings)
        options["group_id"] = self._settings.group_id
        options["transactional_id"] = transactional_id
        options["batch_size"] = min(options["batch_size"], *limits)
        options["max_request_size"] = max(DEFAULT_LIMIT, *limits)
        with _consumer_and_producer(options) as (consumer, producer):
            kind = TransactionalSink if transactional_id else Sink
            sink = kind(producer, consumer, self._timeout)
            yield Source(consumer, self._settings.input_topic, listener, self._timeout), sink

    def browse(self, topic: str) -> Iterator[Record]:
        with own_errors(), connect(Consumer, self._backlog_options()) as consumer:
            for fetched in self._backlog(consumer, topic, from_start=False):
                yield from fetched.records

    @contextmanager
    def catch_up(
        self, topic: str, group: str, *, from_start: bool
    ) -> Iterator[tuple[Iterator[Fetched], Sink]]:
        options = self._backlog_options()
        options["group_id"] = group
        options["max_request_size"] = 100 << 20  # the broker's to judge
        with _consumer_and_producer(options) as (consumer, producer):
            sink = Sink(producer, consumer, self._timeout)
            yield self._backlog(consumer, topic, from_start=from_start), sink

    def _backlog_options(self) -> dict[str, Any]:
        return client_options(self._settings) | {"auto_offset_reset": "earliest"}

    def _backlog(self, consumer: Consumer, topic: str, *, from_start: bool) -> Iterator[Fetched]:
        with self.topics() as topics:
            count = topics.partitions({topic: "READ"})[topic]
        return read_backlog(consumer, topic, count, self._timeout, from_start=from_start)


@contextmanager
def _consumer_and_producer(options: dict[str, Any]) -> Iterator[tuple[Consumer, Producer]]:
    with (
        own_errors(),
        connect(Consumer, options) as consumer,
        connect(Producer, options) as producer,
    ):
        yield consumer, producer
