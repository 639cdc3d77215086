"""One connection to Kafka. After any failure it is dropped, and a new one starts from the
committed offsets, so no half-done state has to be repaired."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from streamner.daemon.broker.contract import (
    Broker,
    Fetched,
    Operation,
    Sink,
    Source,
    TooLargeError,
    Topics,
    TransientError,
)
from streamner.daemon.health import CHECK_SECONDS
from streamner.daemon.membership import Membership
from streamner.daemon.metrics import Metrics
from streamner.daemon.records import Limits
from streamner.daemon.settings import Settings

BATCH_BYTES = 16 << 20
FIRST_BATCH = 100


def check_topics(topics: Topics, settings: Settings) -> dict[str, int]:
    """The number of partitions of each of the daemon's topics, provided that it may use all."""
    reads: dict[str, Operation] = dict.fromkeys(settings.input_topic, "READ")
    writes: dict[str, Operation] = dict.fromkeys(settings.written_topics, "WRITE")
    return topics.partitions(reads | writes)


@dataclass
class Session:
    settings: Settings
    topics: Topics
    source: Source
    sink: Sink
    membership: Membership
    limits: Limits

    def __post_init__(self) -> None:
        self.answered_at = self._asked_at = time.monotonic()
        self._max_records = min(FIRST_BATCH, self.settings.batch_size)

    def read(self) -> Fetched:
        fetched = self.source.read(self._max_records)
        if records := fetched.records:
            # A client limits what it fetches, but not what that decompresses to.
            size = sum([len(record.value or b"") for record in records])
            fitting = BATCH_BYTES * len(records) // max(size, 1)
            self._max_records = max(1, min(fitting, self.settings.batch_size))
        return fetched

    def check_up(self) -> None:
        """To a consumer, a dead broker and a deleted topic both look like a quiet day."""
        if time.monotonic() - self._asked_at < CHECK_SECONDS:
            return
        try:
            check_topics(self.topics, self.settings)
            self.answered_at = time.monotonic()
        except TransientError:
            if time.monotonic() - self.answered_at > self.settings.broker_timeout:
                raise
        self._asked_at = time.monotonic()
        self.membership.report_lag(self.source.lag())


class Connector:
    def __init__(
        self, broker: Broker, settings: Settings, metrics: Metrics, transactional_id: str
    ) -> None:
        self._broker = broker
        self._settings = settings
        self._metrics = metrics
        self._transactional_id = transactional_id if settings.delivery == "exactly-once" else None
        self._learnt_limits: dict[str, int] = {}

    @contextmanager
    def session(self) -> Iterator[Session]:
        broker, settings, membership = self._broker, self._settings, Membership(self._metrics)
        try:
            with broker.topics() as topics:
                check_topics(topics, settings)
                limits = Limits(*(self._limit(topics, topic) for topic in settings.written_topics))
                with broker.join(membership, limits, self._transactional_id) as (source, sink):
                    yield Session(settings, topics, source, sink, membership, limits)
        except TooLargeError as error:
            # An output is refused only if it surely can't fit. A dead letter is merely cut.
            is_output = error.topic == settings.output_topic
            self._learnt_limits[error.topic] = error.size - 1 if is_output else error.size // 2
            raise
        finally:
            self._metrics.lag.clear()

    def _limit(self, topics: Topics, topic: str) -> int:
        stated = topics.size_limit(topic)
        return min(stated, self._learnt_limits.get(topic, stated))
