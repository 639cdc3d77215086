"""The daemon's loop."""

import gc
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import structlog

from streamner.daemon.batch import DEAD_LETTERED, Batch
from streamner.daemon.broker.contract import Broker, BrokerError, Offsets
from streamner.daemon.delivery.session import Connector, DeliveryError, Session
from streamner.daemon.delivery.sink import Sink
from streamner.daemon.endpoints import serve_http
from streamner.daemon.health import NEVER, Health
from streamner.daemon.metrics import Metrics
from streamner.daemon.reloading import Reloader, warm_annotator
from streamner.daemon.settings import Settings
from streamner.daemon.systemd import Systemd
from streamner.daemon.wire import wire_for
from streamner.messages.settings import TaggingSettings

log = structlog.get_logger()

SHORTEST_TURN = 0.02  # seconds; lets a trickle gather, and caps commits at 50 a second
FIRST_BACKOFF, LONGEST_BACKOFF = 0.25, 2.0
TIMEOUTS_IN_A_TURN = 5  # the waits for Kafka that one turn may hold, with one to spare


class Daemon:
    def __init__(
        self, broker: Broker, settings: Settings, reread: Callable[[], TaggingSettings]
    ) -> None:
        """Takes over the signals, so it belongs on the main thread. SIGHUP calls `reread`."""
        self._broker = broker
        self._settings = settings
        self._wire = wire_for(settings)
        self._systemd = Systemd()
        self._health = Health(self._systemd, TIMEOUTS_IN_A_TURN * settings.broker_timeout)
        self._metrics = Metrics()
        self._metrics.ready.set_function(self._health.is_ready)
        self._backoff = FIRST_BACKOFF
        self._reloader = Reloader(reread, self._metrics, self._systemd)
        signal.signal(signal.SIGTERM, self._on_stop)
        signal.signal(signal.SIGINT, self._on_stop)
        signal.signal(signal.SIGHUP, self._on_reload)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGHUP])
        gc.freeze()  # the modules live for ever, so the collector need not look at them
        self._annotator = warm_annotator(settings)
        self._metrics.serving(self._annotator.tagger)

    def run(self) -> None:
        """Until SIGTERM, or a failure that retrying cannot cure."""
        settings, model = self._settings, self._annotator.tagger.model.id
        gc.set_threshold(100_000)  # a batch makes many objects, and reference counts free them
        self._health.loop_turned()
        registry = self._metrics.registry
        with serve_http(settings.metrics_host, settings.port, registry, self._health) as port:
            # No two instances on a host can hold one port, so none share this id.
            own_id = f"{settings.group_id}-{socket.gethostname()}-{port}"
            transactional_id = settings.transactional_id or own_id
            connector = Connector(self._broker, settings, self._metrics, transactional_id)
            self._systemd.ready(model)
            log.info("started", model=model, delivery=settings.delivery, port=port)
            while self._keep_going():
                with self._backing_off(BrokerError):
                    self._wire.prepare()
                    with connector.session() as session:
                        self._serve(session)
        log.info("stopped")

    def _serve(self, session: Session) -> None:
        """A failed delivery takes only a new producer, so that the group need not rebalance."""
        while self._keep_going():
            with self._backing_off(DeliveryError), session.sink(self._health.loop_turned) as sink:
                while self._keep_going():
                    turn_ends = time.monotonic() + SHORTEST_TURN
                    self._turn(session, sink)
                    if session.check_up():
                        self._health.broker_answered_at = session.answered_at
                    time.sleep(max(0, turn_ends - time.monotonic()))

    def _deliver(self, sink: Sink, batch: Batch, offsets: Offsets) -> None:
        """The guarantee: input is committed only after all that it gave has been confirmed."""
        stage = self._metrics.stage
        with stage("commit"):
            sink.begin(offsets)
        with stage("publish"):
            # Dead letters go first, so that trouble with them cannot repeat the outputs.
            sink.publish(self._settings.dead_letter_topic, batch.dead_letters)
            sink.publish(self._settings.output_topic, batch.outputs)
        with stage("commit"):
            sink.commit()

    def _turn(self, session: Session, sink: Sink) -> None:
        records, offsets = session.read()
        if not records:
            if offsets:
                with session.delivering(sink, offsets, 0):
                    sink.skip_to(offsets)
            return
        batch, stage = Batch(records, session.limits, self._wire), self._metrics.stage
        with stage("decode"):
            batch.decode(self._annotator)
        with stage("tag"):
            batch.tag(self._annotator)
        with stage("encode"):
            batch.encode(self._settings.keep_timestamps)
        with session.delivering(sink, offsets, len(records)):
            self._deliver(sink, batch, offsets)
        self._metrics.committed(batch)
        self._backoff = FIRST_BACKOFF
        for reason, record in batch.first_refused.items():
            count = batch.outcomes[DEAD_LETTERED, reason]
            first = f"{record.topic}-{record.partition}@{record.offset}"
            log.warning("dead letters", reason=reason, count=count, first=first)

    def _keep_going(self) -> bool:
        """Between batches: shows that the loop is alive, and acts on signals."""
        self._health.loop_turned()
        if not self._health.draining:
            latest = self._reloader.latest(self._annotator)
            if latest is not self._annotator:
                self._annotator = latest
                gc.collect()  # the old one
        return not self._health.draining

    @contextmanager
    def _backing_off(self, curable: type[BrokerError]) -> Iterator[None]:
        try:
            yield
        except curable as error:
            self._health.broker_answered_at = NEVER
            self._metrics.reconnects.inc()
            log.warning("connection failed", error=str(error), retry_seconds=self._backoff)
            retry_at = time.monotonic() + self._backoff
            self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
            while self._keep_going() and time.monotonic() < retry_at:
                time.sleep(FIRST_BACKOFF)

    def _on_stop(self, *_: object) -> None:
        self._health.draining = True
        self._systemd.stopping()

    def _on_reload(self, *_: object) -> None:
        self._reloader.wanted = True
