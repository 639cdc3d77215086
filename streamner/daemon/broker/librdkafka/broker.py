"""librdkafka moves the records. kafka-python, the helper, asks the occasional question."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any

from streamner.daemon.broker.contract import Broker, Listener, Reader, Sizes, Topics
from streamner.daemon.broker.librdkafka.consumer import Member
from streamner.daemon.broker.librdkafka.options import (
    check_options,
    connection_options,
    consumer_options,
    producer_options,
    transactional_options,
    users_options,
)
from streamner.daemon.broker.librdkafka.producer import Producer, TransactionalProducer
from streamner.daemon.settings import Settings


class Librdkafka:
    def __init__(self, settings: Settings, helper: Broker) -> None:
        check_options(settings)
        limit: Any = users_options(settings).get("message.max.bytes")
        self.request_limit: int | None = limit and int(limit)
        self.max_poll_interval = float(consumer_options(settings)["max.poll.interval.ms"])
        self._settings = settings
        self._helper = helper

    def topics(self) -> AbstractContextManager[Topics]:
        return self._helper.topics()

    def reader(self, group: str | None = None) -> AbstractContextManager[Reader]:
        return self._helper.reader(group)

    @contextmanager
    def member(self, listener: Listener) -> Iterator[Member]:
        options = consumer_options(self._settings) | connection_options(self._settings)
        topics = self._settings.input_topic
        with self._helper.reader(self._settings.group_id) as spare:
            member = Member(options, self._settings.broker_timeout, topics, listener, spare)
            with closing(member):
                yield member

    def producer(self, largest: Sizes) -> AbstractContextManager[Producer]:
        return closing(
            Producer(producer_options(self._settings, largest) | connection_options(self._settings))
        )

    @contextmanager
    def transactional_producer(
        self, largest: Sizes, transactional_id: str, least_timeout: float = 0
    ) -> Iterator[TransactionalProducer]:
        options = transactional_options(self._settings, largest, transactional_id, least_timeout)
        options |= connection_options(self._settings)
        with closing(TransactionalProducer(options, self._settings.broker_timeout)) as producer:
            producer.take_id()
            yield producer
