"""Which of kafka-python's clients each kind of connection takes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kafka import KafkaAdminClient

from streamner.daemon.broker.contract import Listener, Sizes
from streamner.daemon.broker.kafka_python.clients import ConsumerClient, ProducerClient, connect
from streamner.daemon.broker.kafka_python.consumer import Member, Reader
from streamner.daemon.broker.kafka_python.options import client_options
from streamner.daemon.broker.kafka_python.producer import Producer, TransactionalProducer
from streamner.daemon.broker.kafka_python.topics import Topics
from streamner.daemon.settings import Settings


class KafkaPython:
    def __init__(self, settings: Settings) -> None:
        options = client_options(settings)
        self.request_limit: int | None = options.get("max_request_size")
        self.max_poll_interval: float = options["max_poll_interval_ms"]
        self._settings = settings
        self._timeout = settings.broker_timeout
        logging.getLogger("kafka.net.selector").setLevel(logging.ERROR)  # warns if we hold the GIL

    @contextmanager
    def topics(self) -> Iterator[Topics]:
        options = client_options(self._settings)
        # The loop itself asks these questions, so a silent cluster must not hold it up for long.
        options["request_timeout_ms"] = options["bootstrap_timeout_ms"]
        with connect(KafkaAdminClient, options) as admin:
            yield Topics(admin)

    @contextmanager
    def reader(self, group: str | None = None) -> Iterator[Reader]:
        options = client_options(self._settings) | {"group_id": group, "group_instance_id": None}
        with connect(ConsumerClient, options) as client:
            yield Reader(client, self._timeout)

    @contextmanager
    def member(self, listener: Listener) -> Iterator[Member]:
        options = client_options(self._settings) | {"group_id": self._settings.group_id}
        with connect(ConsumerClient, options) as client:
            yield Member(client, self._timeout, self._settings.input_topic, listener)

    @contextmanager
    def producer(self, largest: Sizes) -> Iterator[Producer]:
        with connect(ProducerClient, self._producer_options(largest)) as client:
            yield Producer(client)

    @contextmanager
    def transactional_producer(
        self, largest: Sizes, transactional_id: str, least_timeout: float = 0
    ) -> Iterator[TransactionalProducer]:
        options = self._producer_options(largest)
        options["transactional_id"] = transactional_id
        options["transaction_timeout_ms"] = max(
            options["transaction_timeout_ms"], int(least_timeout * 1000)
        )
        if "request_timeout_ms" not in self._settings.client:
            # A leader that is checking with a frozen coordinator gets on only if we ask again.
            options["request_timeout_ms"] = options["transaction_timeout_ms"] // 3
        with connect(ProducerClient, options) as client:
            producer = TransactionalProducer(client, self._timeout)
            try:
                yield producer
            finally:
                producer.abort()

    def _producer_options(self, largest: Sizes) -> dict[str, Any]:
        options = client_options(self._settings)
        options["batch_size"] = min(options["batch_size"], largest.batch)
        options.setdefault("max_request_size", max(1 << 20, largest.record))
        return options
