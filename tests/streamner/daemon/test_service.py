"""The real loop and tagger, on a broker in memory and a clock that only sleeping moves."""

import gc
import json
import signal

import pytest
from prometheus_client.parser import text_string_to_metric_families
from structlog.testing import capture_logs

from devkit.pipeline import fetch, tweets
from streamner.daemon import health, service, session
from streamner.daemon.broker.contract import BrokerError, Partition, TransientError
from streamner.daemon.dead_letters import Diagnosis
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError
from streamner.messages.settings import TaggingSettings
from tests.memory_broker import MemoryBroker, MemoryCluster

INPUT, OUTPUT, DEAD = (Partition(t, 0) for t in ("tweets", "tweets.tagged", "tweets.dead-letters"))
LONG_POST = "A long post about nothing much. " * 200
BOTH_MODES = pytest.mark.parametrize("delivery", ["at-least-once", "exactly-once"])


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def stop():
    signal.raise_signal(signal.SIGTERM)


def reload():
    signal.raise_signal(signal.SIGHUP)


class Rig(MemoryCluster):
    def __init__(self, logs):
        super().__init__()
        self.clock = Clock()
        self._logs = logs
        self.create_topics(INPUT.topic, OUTPUT.topic, DEAD.topic, partitions=1)

    def send(self, *values):
        for value in values:
            self.append(INPUT, Outgoing(value.encode("latin-1"), None, []))

    def serve(self, reread=TaggingSettings, **settings):
        """Until the input and any script for `idle` have run out."""
        self.script("idle", self._scrape_and_stop)
        settings = Settings(bootstrap_servers=("memory",), metrics_port=0, **settings)
        service.Daemon(MemoryBroker(self, settings), settings, reread).run()

    def events(self, name):
        return [entry for entry in self._logs if entry["event"] == name]

    def delays(self):
        return [event["retry_seconds"] for event in self.events("connection failed")]

    def get(self, path):
        return fetch(f"http://127.0.0.1:{self.events('started')[0]['port']}{path}")

    def metric(self, name):
        return sum(sample.value for sample in self._samples if sample.name == f"streamner_{name}")

    def watched(self):
        name = "streamner_watched_entities_total"
        return {x.labels["id"]: x.value for x in self._samples if x.name == name}

    def messages(self):
        return [json.loads(record.value) for record in self.logs[OUTPUT]]

    def texts(self):
        return [message["text"] for message in self.messages()]

    def offset(self):
        return self.committed["streamner"].get(INPUT, 0)

    def _scrape_and_stop(self):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        self._samples = [sample for family in families for sample in family.samples]
        stop()


@pytest.fixture
def rig(monkeypatch):
    """Gives back to pytest what a daemon takes over: the signals and the garbage collector."""
    handlers = {n: signal.getsignal(n) for n in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
    thresholds = gc.get_threshold()
    with capture_logs() as logs:
        rig = Rig(logs)
        for module in health, service, session:
            monkeypatch.setattr(module, "time", rig.clock)
        yield rig
    for number, handler in handlers.items():
        signal.signal(number, handler)
    gc.set_threshold(*thresholds)
    gc.unfreeze()


@BOTH_MODES
def test_a_failed_publish_commits_nothing_and_is_tried_again(rig, delivery):
    offsets = []
    rig.send(*tweets(4))
    rig.script("publish", None, BrokerError("no leader"), lambda: offsets.append(rig.offset()))
    rig.serve(delivery=delivery, batch_size=2)

    assert offsets == [2]
    assert (rig.texts(), rig.offset()) == (tweets(4), 4)
    assert [event["error"] for event in rig.events("connection failed")] == ["no leader"]
    assert rig.metric("reconnects_total") == 1


@pytest.mark.parametrize(("delivery", "copies"), [("at-least-once", 2), ("exactly-once", 1)])
def test_a_failed_commit_repeats_the_batch_only_under_at_least_once(rig, delivery, copies):
    rig.send(*tweets(3), "\xff")
    rig.script("commit", BrokerError("expelled"))
    rig.serve(delivery=delivery)

    assert (rig.texts(), len(rig.logs[DEAD]), rig.offset()) == (tweets(3) * copies, copies, 4)
    assert rig.metric("records_total") == 4


def test_trouble_with_dead_letters_does_not_repeat_the_outputs(rig):
    rig.send("fine", "\xff")
    rig.script("publish", None, BrokerError("the second topic is down"))
    rig.serve()
    assert (rig.texts(), len(rig.logs[DEAD])) == (["fine"], 2)


@pytest.mark.parametrize("tells_limits", [True, False])
def test_too_large_a_record_becomes_a_letter_that_fits_even_if_limits_must_be_learnt(
    rig, tells_limits
):
    rig.limits |= {OUTPUT.topic: 2000, DEAD.topic: 2000}
    rig.tells_limits = tells_limits
    rig.send("before", LONG_POST, "after")
    rig.serve(delivery="exactly-once")

    [diagnosis] = map(Diagnosis.of, rig.logs[DEAD])
    assert (diagnosis.reason, diagnosis.cut) == ("output_too_large", len(LONG_POST))
    assert (rig.texts(), rig.offset()) == (["before", "after"], 3)
    assert bool(rig.delays()) != tells_limits


@pytest.mark.parametrize("call", ["connect", "read", "publish", "commit"])
def test_an_incurable_error_ends_the_loop_with_nothing_committed(rig, call):
    rig.send("hello")
    rig.script(call, StreamnerError("grant WRITE"))
    with pytest.raises(StreamnerError, match="grant WRITE"):
        rig.serve()
    assert (rig.offset(), rig.delays()) == (0, [])


def test_backing_off_doubles_to_a_cap_and_starts_afresh_after_a_commit(rig):
    attempts = []

    def refuse():
        attempts.append((rig.clock.now, rig.get("/healthz")[0], rig.get("/readyz")[0]))
        raise BrokerError("down")

    rig.send("hello")
    rig.script("connect", *[refuse] * 7)
    rig.script("read", None, refuse)
    rig.serve(broker_timeout=2)

    assert rig.delays() == [0.25, 0.5, 1, 2, 4, 8, 8, 0.25]
    assert attempts[:7] == [
        (second, 200, 503) for second in (0, 0.25, 0.75, 1.75, 3.75, 7.75, 15.75)
    ]
    assert attempts[7][1:] == (200, 200)


def test_a_silent_broker_is_borne_with_until_the_timeout(rig):
    rig.script("partitions", None, *[TransientError("silence")] * 3)
    rig.script("idle", *[lambda: rig.clock.sleep(4)] * 3)
    rig.serve(broker_timeout=10)
    assert rig.delays() == [0.25]


def test_a_reload_that_fails_leaves_the_old_settings_in_service(rig, tmp_path):
    rereads = iter([TaggingSettings(model=tmp_path), TaggingSettings(types=("person",))])
    rig.send(*["Flying to Chicago tomorrow"] * 3)
    rig.script("commit", reload, reload)
    rig.serve(reread=lambda: next(rereads), batch_size=1)

    assert [len(message["entities"]) for message in rig.messages()] == [1, 1, 0]
    [failure] = rig.events("reload failed")
    assert "is not a model" in failure["error"]
    assert len(rig.events("reloaded")) == len(rig.events("assigned")) == 1


@BOTH_MODES
def test_a_stop_finishes_the_batch_in_hand_and_takes_no_other(rig, delivery):
    rig.send(*tweets(5))
    rig.script("publish", stop)
    rig.serve(delivery=delivery, batch_size=2)
    assert (rig.texts(), rig.offset()) == (tweets(2), 2)


def test_a_stop_does_not_wait_out_a_back_off(rig):
    def stop_and_fail():
        stop()
        raise BrokerError("down")

    rig.script("connect", stop_and_fail)
    rig.serve()
    assert (rig.delays(), rig.clock.now, rig.events("assigned")) == ([0.25], 0, [])


def test_watched_ids_are_counted_and_follow_a_reload(rig, tmp_path):
    old, new = tmp_path / "old.tsv", tmp_path / "new.tsv"
    kept = 'name\ttype\tid\twatch\nZorblax\tfirm\tz\\"}\ttrue\nZRBX\tfirm\tz\\"}\nQuux\tfirm\tq\n'
    old.write_text(kept + "Blorp\tfirm\tgone\ttrue\n")
    new.write_text(kept + "Zibzab\tfirm\tunseen\tTRUE\n")
    rig.send("zorblax, Quux and Blorp")
    rig.script("idle", reload, lambda: rig.send("buy $ZRBX"))
    rig.serve(reread=lambda: TaggingSettings(names=new), names=old)

    assert rig.watched() == {'z\\"}': 2, "unseen": 0}
    assert len({message["names"] for message in rig.messages()}) == 2
