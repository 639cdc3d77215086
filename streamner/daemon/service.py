"""The daemon's loop."""

import gc
import signal
import socket
import time
from collections.abc import Callable

import structlog

from streamner.daemon.batch import DEAD_LETTERED, Batch
from streamner.daemon.broker.contract import Broker, BrokerError, Offsets
from streamner.daemon.endpoints import serve_http
from streamner.daemon.health import NEVER, Health
from streamner.daemon.metrics import Metrics
from streamner.daemon.session import Connector, Session
from streamner.daemon.settings import Settings
from streamner.daemon.systemd import Systemd
from streamner.daemon.wire import wire_for
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

log = structlog.get_logger()

SHORTEST_TURN = 0.02  # seconds; lets a trickle gather, and caps commits at 50 a second
FIRST_BACKOFF, LONGEST_BACKOFF = 0.25, 8.0
TIMEOUTS_IN_A_TURN = 5  # the waits for Kafka that one turn may hold, with one to spare


def warm_annotator(settings: TaggingSettings) -> Annotator:
    """One that has compiled its code and shown that it works."""
    annotator = Annotator(settings)
    annotator.tagger.tag("Warming up in New York")
    return annotator


class Daemon:
    def __init__(
        self, broker: Broker, settings: Settings, reread: Callable[[], TaggingSettings]
    ) -> None:
        """Takes over the signals, so it belongs on the main thread. SIGHUP calls `reread`."""
        self._broker = broker
        self._settings = settings
        self._reread = reread
        self._wire = wire_for(settings)
        self._systemd = Systemd()
        self._health = Health(self._systemd, TIMEOUTS_IN_A_TURN * settings.broker_timeout)
        self._metrics = Metrics()
        self._metrics.ready.set_function(self._health.is_ready)
        self._backoff = FIRST_BACKOFF
        self._reload_wanted = False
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
                try:
                    self._wire.prepare()
                    with connector.session() as session:
                        self._consume(session)
                except BrokerError as error:
                    self._back_off(error)
        log.info("stopped")

    def _deliver(self, session: Session, batch: Batch, offsets: Offsets) -> None:
        """The guarantee: input is committed only after all that it gave has been confirmed."""
        sink, stage = session.sink, self._metrics.stage
        with sink.transaction():
            with stage("publish"):
                # Dead letters go first, so that trouble with them cannot repeat the outputs.
                sink.publish(self._settings.dead_letter_topic, batch.dead_letters)
                sink.publish(self._settings.output_topic, batch.outputs)
            with stage("commit"):
                sink.commit(offsets)

    def _consume(self, session: Session) -> None:
        while self._keep_going():
            turn_ends = time.monotonic() + SHORTEST_TURN
            self._turn(session)
            session.check_up()
            if session.membership.joined:
                self._health.broker_answered_at = session.answered_at
            time.sleep(max(0, turn_ends - time.monotonic()))

    def _turn(self, session: Session) -> None:
        records, offsets = session.read()
        if not records:
            return
        batch, stage = Batch(records, session.limits, self._wire), self._metrics.stage
        with stage("decode"):
            batch.decode(self._annotator)
        with stage("tag"):
            batch.tag(self._annotator)
        with stage("encode"):
            batch.encode(self._settings.keep_timestamps)
        self._deliver(session, batch, offsets)
        self._metrics.committed(batch)
        self._backoff = FIRST_BACKOFF
        for reason, record in batch.first_refused.items():
            count = batch.outcomes[DEAD_LETTERED, reason]
            first = f"{record.topic}-{record.partition}@{record.offset}"
            log.warning("dead letters", reason=reason, count=count, first=first)

    def _keep_going(self) -> bool:
        """Between batches: shows that the loop is alive, and acts on signals."""
        self._health.loop_turned()
        if self._reload_wanted and not self._health.draining:
            self._reload_wanted = False
            self._reload()
        return not self._health.draining

    def _reload(self) -> None:
        self._systemd.reloading()
        try:
            self._annotator = warm_annotator(self._reread())
        except Exception as error:  # whatever is wrong with the new model, the old one serves
            self._metrics.reload_failed()
            log.error("reload failed", error=str(error))
        else:
            self._metrics.reloaded(self._annotator.tagger)
            log.info("reloaded", model=self._annotator.tagger.model.id)
        gc.collect()
        self._systemd.ready(self._annotator.tagger.model.id)

    def _back_off(self, error: BrokerError) -> None:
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
        self._reload_wanted = True
