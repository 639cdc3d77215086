import signal
import threading

import pytest

from devkit.pipeline import tweets
from streamner.daemon.broker.contract import BrokerError, FencedError, TransientError
from streamner.daemon.dead_letters import Diagnosis
from streamner.errors import StreamnerError
from streamner.messages.settings import TaggingSettings
from tests.streamner.daemon.rig import DEAD, OUTPUT, stop

LONG_POST = "A long post about nothing much. " * 200


def test_a_failed_publish_commits_nothing_and_is_tried_again(rig, delivery):
    offsets = []
    rig.send(*tweets(4))
    rig.script("publish", None, BrokerError("no leader"), lambda: offsets.append(rig.offset()))
    rig.serve(delivery=delivery, batch_size=2)

    assert offsets == [2]
    assert (rig.texts(), rig.offset()) == (tweets(4), 4)
    assert [event["error"] for event in rig.events("connection failed")] == ["no leader"]
    assert rig.metric("reconnects_total") == 1
    assert len(rig.events("assigned")) == 1, "the group had no need to rebalance"


@pytest.mark.parametrize(("delivery", "copies"), [("at-least-once", 2), ("exactly-once", 1)])
def test_a_failed_commit_repeats_the_batch_only_under_at_least_once(rig, delivery, copies):
    rig.send(*tweets(3), "\xff")
    rig.script("commit", None, BrokerError("expelled"))  # the first is of the starting offsets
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

    assert rig.delays() == [0.25, 0.5, 1, 2, 2, 2, 2, 0.25]
    assert attempts[:7] == [
        (second, 200, 503) for second in (0, 0.25, 0.75, 1.75, 3.75, 5.75, 7.75)
    ]
    assert attempts[7][1:] == (200, 200)


def test_a_daemon_is_not_ready_outside_its_group_and_evicts_its_former_self(rig):
    statuses = []

    def keep_waiting():
        rig.clock.sleep(1)
        statuses.append(rig.get("/readyz")[0])
        return True

    rig.script("idle", BrokerError("gone"))
    rig.script("join", None, *[keep_waiting] * 3)
    rig.serve()
    assert (statuses, len(rig.evicted)) == ([503] * 3, 1)


def test_a_rebalance_that_never_ends_leads_to_a_new_connection(rig):
    rig.script("join", *[lambda: rig.clock.sleep(50) or True] * 3)
    rig.serve()
    [failure] = rig.events("connection failed")
    assert failure["error"] == "The group has not finished rebalancing"


def test_being_fenced_ends_the_loop_unless_expiry_or_our_own_last_producer_may_be_why(rig):
    def expire():
        rig.clock.sleep(5)
        raise FencedError

    rig.send(*tweets(2))
    rig.script("publish", expire, FencedError(), None, FencedError())
    with pytest.raises(StreamnerError, match="Another instance has taken"):
        rig.serve(delivery="exactly-once", batch_size=1)
    assert (rig.texts(), len(rig.delays())) == (tweets(1), 2)


def test_a_quotas_pause_is_waited_out_and_shrinks_the_batches(rig):
    offsets = []

    def still_unconfirmed():
        rig.paused_until = rig.paused_until or rig.clock.now + 50
        rig.clock.sleep(10)
        return rig.get("/healthz")[0]

    rig.send(*tweets(106))
    rig.script("confirm", *[still_unconfirmed] * 4)
    rig.script("publish", None, *[lambda: offsets.append((rig.offset(), rig.clock.now >= 50))] * 3)
    rig.serve()
    assert offsets == [(100, True), (102, True), (105, True)]
    assert (rig.texts(), rig.delays()) == (tweets(106), [])


def test_a_record_that_a_quota_holds_up_gets_a_longer_transaction(rig):
    def expire_unless_it_may_last_a_minute():
        rig.paused_until = rig.clock.now + 10
        rig.clock.sleep(10)
        if rig.holders["id"].timeout < 60:
            rig.script("confirm", expire_unless_it_may_last_a_minute)
            raise FencedError("expired")

    rig.send("a page", "of posts")
    rig.script("confirm", expire_unless_it_may_last_a_minute)
    rig.serve(delivery="exactly-once", transactional_id="id")
    assert (rig.texts(), rig.holders["id"].timeout) == (["a page", "of posts"], 80)
    assert "transaction_timeout_ms" in rig.events("connection failed")[0]["error"]


def test_output_that_is_never_confirmed_fails_after_the_timeout(rig):
    rig.send("hello")
    rig.script("confirm", *[lambda: rig.clock.sleep(10) or True] * 2)
    rig.serve(delivery="exactly-once")
    assert (rig.texts(), rig.delays()) == (["hello"], [0.25])


def test_a_silent_broker_is_borne_with_until_the_timeout(rig):
    rig.script("describe", None, None, *[TransientError("silence")] * 3)
    rig.script("idle", *[lambda: rig.clock.sleep(4)] * 3)
    rig.serve(broker_timeout=10)
    assert rig.delays() == [0.25]


def test_a_reload_that_fails_leaves_the_old_settings_in_service(rig, tmp_path):
    rereads = iter([TaggingSettings(model=tmp_path), TaggingSettings(types=("person",))])

    def send():
        rig.send("Flying to Chicago tomorrow")

    rig.script("idle", send, rig.reload, send, rig.reload, send)
    rig.serve(reread=lambda: next(rereads), batch_size=1)

    assert [len(message["entities"]) for message in rig.messages()] == [1, 1, 0]
    [failure] = rig.events("reload failed")
    assert "is not a model" in failure["error"]
    assert len(rig.events("reloaded")) == len(rig.events("assigned")) == 1


def test_tagging_goes_on_during_a_reload_and_a_stop_does_not_wait_for_it(rig):
    started, never = threading.Event(), threading.Event()

    def hang():
        started.set()
        never.wait()

    rig.script("idle", lambda: signal.raise_signal(signal.SIGHUP), lambda: started.wait(60))
    rig.script("idle", lambda: rig.send(*tweets(3)))
    rig.serve(reread=hang)
    assert (started.is_set(), rig.texts(), rig.events("reloaded")) == (True, tweets(3), [])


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
    rig.script("idle", rig.reload, lambda: rig.send("buy $ZRBX"))
    rig.serve(reread=lambda: TaggingSettings(names=new), names=old)

    assert rig.watched() == {'z\\"}': 2, "unseen": 0}
    assert len({message["names"] for message in rig.messages()}) == 2
