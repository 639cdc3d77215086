"""One connection to Kafka. After a failure, reading starts again from the committed offsets, so no
half-done state has to be repaired."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from streamner.daemon.broker.contract import (
    Broker,
    BrokerError,
    FencedError,
    Fetched,
    Member,
    Offsets,
    Producer,
    TooLargeError,
    Topics,
)
from streamner.daemon.delivery.limits import SizeLimits
from streamner.daemon.delivery.membership import Membership
from streamner.daemon.delivery.pace import Pace
from streamner.daemon.delivery.sink import Sink, TransactionalSink
from streamner.daemon.delivery.source import NOTHING, Source
from streamner.daemon.delivery.start import Start
from streamner.daemon.delivery.watch import Watch
from streamner.daemon.health import CHECK_SECONDS
from streamner.daemon.metrics import Metrics
from streamner.daemon.records import Limits
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError

FRESH_SECONDS = 0.25  # too short for a topic to be made anew and filled past our offset


class DeliveryError(BrokerError):
    """A batch may not have been committed. A new producer may cure that."""


class Connector:
    """Holds what outlives a connection."""

    def __init__(
        self, broker: Broker, settings: Settings, metrics: Metrics, transactional_id: str
    ) -> None:
        self.broker = broker
        self.settings = settings
        self.metrics = metrics
        self.transactional_id = transactional_id if settings.delivery == "exactly-once" else None
        self.membership = Membership(settings.group_id, broker.max_poll_interval, metrics)
        self.start = Start(broker, settings)
        self.limits = SizeLimits(settings, broker.request_limit)
        self.pace = Pace(settings.batch_size)
        self.has_failed = False  # since the last batch was committed

    @contextmanager
    def session(self) -> Iterator["Session"]:
        try:
            with self.broker.topics() as topics:
                watch = Watch(topics, self.settings)
                self.limits.look_up(topics)
                with self.broker.member(self.membership) as member:
                    yield Session(self, topics, watch, member)
        except BrokerError:
            self.has_failed = True
            raise
        finally:
            self.membership.revoked()

    def producer(self) -> AbstractContextManager[Producer]:
        if self.transactional_id:
            return self.broker.transactional_producer(
                self.limits.largest, self.transactional_id, self.pace.transaction_seconds
            )
        return self.broker.producer(self.limits.largest)


class Session:
    def __init__(self, connector: Connector, topics: Topics, watch: Watch, member: Member) -> None:
        self._connector = connector
        self._topics = topics
        self._watch = watch
        self._member = member
        self._source = Source(
            member, connector.membership, connector.start, watch, connector.metrics
        )
        self._lag_due = 0.0

    @property
    def limits(self) -> Limits:
        return self._connector.limits.records

    @property
    def answered_at(self) -> float:
        return self._watch.answered_at

    @contextmanager
    def sink(self, while_waiting: Callable[[], None]) -> Iterator[Sink]:
        connector, timeout = self._connector, self._connector.settings.broker_timeout
        kind = TransactionalSink if connector.transactional_id else Sink
        with connector.producer() as producer:
            self._source.rewind()  # only now is the fate of our last transaction settled
            yield kind(producer, self._member, self._watch.seen, timeout, while_waiting)

    def read(self) -> Fetched:
        if self._connector.pace.is_paused:
            return NOTHING
        fetched = self._source.read(self._connector.pace.records)
        # A client reads on at its old offset in a topic that has been made anew.
        if fetched.offsets and not self._watch.refresh(FRESH_SECONDS):
            self._source.rewind()
            return NOTHING
        return fetched

    @contextmanager
    def delivering(self, sink: Sink, offsets: Offsets, records: int) -> Iterator[None]:
        """Surrounds the publishing and committing of what was read, and learns from it."""
        connector, started = self._connector, time.monotonic()
        try:
            yield
        except BrokerError as error:
            if isinstance(error, TooLargeError):
                connector.limits.learn(error)
            expired = time.monotonic() - started >= sink.timeout
            if isinstance(error, FencedError) and not expired and not connector.has_failed:
                raise self._id_taken() from None
            connector.has_failed = True
            connector.pace.after(records, started, sink.producer.paused_until(), failed=True)
            note = "; the transaction outlasted the client's transaction_timeout_ms" * expired
            raise DeliveryError(f"{error}{note}") from error
        connector.has_failed &= not records
        connector.pace.after(records, started, sink.producer.paused_until(), failed=False)
        self._source.committed(offsets)

    def check_up(self) -> bool:
        """Whether this instance is reading its share."""
        self._connector.membership.known_as(self._member.member_id(), self._topics)
        self._watch.refresh(CHECK_SECONDS)
        if self._source.is_reading and time.monotonic() >= self._lag_due:
            self._source.report_lag()
            self._lag_due = time.monotonic() + CHECK_SECONDS
        return self._source.is_reading

    def _id_taken(self) -> StreamnerError:
        """Expiry fences a producer too, and so can a late request from our own last one."""
        return StreamnerError(
            f"Another instance has taken the transactional id {self._connector.transactional_id}"
            ": if both are meant to run, give each its own transactional_id."
        )
