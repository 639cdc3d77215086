"""One connection to Kafka. After any failure it is dropped, and a new one starts from the
committed offsets, so no half-done state has to be repaired."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kafka.errors import RetriableError

from streamner.daemon.broker.clients import Consumer, Producer, connect
from streamner.daemon.broker.failures import TooLargeError
from streamner.daemon.broker.options import client_options
from streamner.daemon.broker.sink import Sink, TransactionalSink
from streamner.daemon.broker.source import Source
from streamner.daemon.broker.topics import DEFAULT_LIMIT, Topics, open_topics
from streamner.daemon.health import CHECK_SECONDS
from streamner.daemon.metrics import Metrics
from streamner.daemon.records import Limits
from streamner.daemon.settings import Settings


class Session:
    def __init__(self, topics: Topics, source: Source, sink: Sink, limits: Limits, timeout: float):
        self.source = source
        self.sink = sink
        self.limits = limits
        self.answered_at = self._asked_at = time.monotonic()
        self._topics = topics
        self._timeout = timeout

    def check_up(self) -> None:
        """To a consumer, a dead broker and a deleted topic both look like a quiet day."""
        if time.monotonic() - self._asked_at < CHECK_SECONDS:
            return
        try:
            self._topics.check()
            self.answered_at = time.monotonic()
        except RetriableError:
            if time.monotonic() - self.answered_at > self._timeout:
                raise
        self._asked_at = time.monotonic()
        self.source.watch()


class Connector:
    def __init__(self, settings: Settings, metrics: Metrics, transactional_id: str) -> None:
        self._settings = settings
        self._metrics = metrics
        self._transactional_id = transactional_id
        self._learnt_limits: dict[str, int] = {}

    @contextmanager
    def session(self) -> Iterator[Session]:
        try:
            with ExitStack() as clients:
                yield self._open(clients)
        except TooLargeError as error:
            # An output is refused only if it surely can't fit. A dead letter is merely cut.
            is_output = error.topic == self._settings.output_topic
            self._learnt_limits[error.topic] = error.size - 1 if is_output else error.size // 2
            raise
        finally:
            self._metrics.lag.clear()

    def _open(self, clients: ExitStack) -> Session:
        settings, options = self._settings, client_options(self._settings)
        topics = clients.enter_context(open_topics(settings, options))
        topics.check()
        limits = Limits(*(self._limit(topics, topic) for topic in settings.written_topics))
        exactly_once = settings.delivery == "exactly-once"
        options["group_id"] = settings.group_id
        options["transactional_id"] = self._transactional_id if exactly_once else None
        options["batch_size"] = min(options["batch_size"], *limits)
        options["max_request_size"] = max(DEFAULT_LIMIT, *limits)
        consumer = clients.enter_context(connect(Consumer, options))
        producer = clients.enter_context(connect(Producer, options))
        kind = TransactionalSink if exactly_once else Sink
        sink = kind(producer, consumer, settings.broker_timeout)
        source = Source(consumer, settings, self._metrics)
        return Session(topics, source, sink, limits, settings.broker_timeout)

    def _limit(self, topics: Topics, topic: str) -> int:
        stated = topics.size_limit(topic)
        return min(stated, self._learnt_limits.get(topic, stated))
