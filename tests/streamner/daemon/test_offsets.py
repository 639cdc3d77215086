"""Where reading starts and goes on, when the offsets or the topic are not as they were left."""

import time

import pytest

from devkit.pipeline import tweets
from streamner.daemon.broker.contract import (
    Bookmark,
    BrokerError,
    Partition,
    TooLargeError,
    TransientError,
)
from streamner.daemon.dead_letters import dead_letter
from streamner.daemon.records import Outgoing
from streamner.daemon.replay import DOUBTFUL, REPLAYED, replay_dead_letters
from streamner.daemon.settings import Settings
from streamner.errors import UsageError
from tests.memory_broker import KAFKAS_LIMIT, WEEK, MemoryBroker
from tests.streamner.daemon.rig import DEAD, INPUT, OUTPUT


def make_anew(rig, texts):
    rig.clock.sleep(1)
    rig.create_topics(INPUT.topic, partitions=1)
    rig.send(*texts)


@pytest.mark.parametrize("start_from", [None, "latest"])
@pytest.mark.parametrize("offsets_survive", [True, False])
def test_a_topic_made_anew_is_read_whole_and_once(rig, delivery, start_from, offsets_survive):
    rig.script("idle", lambda: rig.send(*tweets(3)), lambda: make_anew(rig, tweets(5, start=3)))
    rig.script("connect", None, None if offsets_survive else rig.committed["streamner"].clear)
    rig.serve(delivery=delivery, start_from=start_from)
    assert rig.texts() == tweets(8)


def test_a_topic_that_is_made_anew_at_once_and_empty_is_not_taken_for_expiry(rig):
    def empty_it():
        rig.create_topics(INPUT.topic, partitions=1)
        rig.committed["streamner"].clear()

    rig.send("old")
    rig.script("idle", empty_it, lambda: rig.send("new"))
    rig.serve(delivery="exactly-once")
    assert rig.texts() == ["old", "new"]


def test_a_topic_may_be_missing_for_a_while_before_it_is_made_anew(rig):
    def delete():
        del rig.limits[INPUT.topic]
        rig.committed["streamner"].clear()
        rig.script("describe", None, lambda: make_anew(rig, ["new"]))
        rig.clock.sleep(5)

    rig.script("idle", delete, *[None] * 2)
    rig.serve(start_from="latest")
    assert rig.texts() == ["new"]


def test_a_partition_that_has_lost_its_end_is_not_published_again_unasked(rig):
    rig.send(*tweets(3))
    rig.committed["streamner"][INPUT] = Bookmark(4, rig.identities[INPUT.topic])
    with pytest.raises(UsageError, match="tweets-0 has lost its end"):
        rig.serve(delivery="exactly-once")
    rig.serve(delivery="exactly-once", start_from="earliest")
    assert rig.texts() == tweets(3)


def test_a_member_whose_first_commit_fails_polls_so_that_it_can_rejoin(rig):
    def refuse():
        rig.script("commit", refuse)
        raise BrokerError("expelled")

    rig.send("hello")
    rig.script("commit", refuse)
    rig.script("unplaced", None, rig._scripts["commit"].clear)
    rig.serve()
    assert (rig.texts(), len(rig.delays())) == (["hello"], 1)


@pytest.mark.parametrize("identity", ["", "another-cluster/id", "set by some tool"])
def test_an_offset_from_an_older_version_or_from_elsewhere_holds(rig, identity):
    rig.send(*tweets(3))
    rig.committed["streamner"][INPUT] = Bookmark(2, identity)
    rig.serve()
    assert rig.texts() == tweets(1, start=2)


def test_markers_are_committed_past(rig, delivery):
    rig.send("hello")
    rig.script("idle", lambda: rig.logs[INPUT].extend([None, None]))
    rig.serve(delivery=delivery)
    assert rig.offset() == 3


def test_a_loss_is_counted_once_even_with_a_retry_and_no_record_after_it(rig, delivery):
    rig.send(*tweets(9))
    rig.committed["streamner"][INPUT], rig.firsts[INPUT] = Bookmark(2), 9
    rig.script("commit", BrokerError("not the coordinator"))
    rig.serve(delivery=delivery)

    assert (rig.metric("lost_records_total"), rig.offset()) == (7, 9)
    assert [(event["offset"], event["earliest"]) for event in rig.events("offset lost")] == [(2, 9)]


def test_nothing_is_read_until_the_offsets_are_known(rig):
    rig.send(*tweets(3))
    rig.committed["streamner"][INPUT] = Bookmark(1)
    rig.script("bookmarks", *[TransientError("a transaction is open")] * 3)
    rig.serve()
    assert (rig.texts(), rig.delays()) == (tweets(2, start=1), [])


def test_expired_transactions_are_aborted_first_if_the_brokers_allow_that(rig):
    calls = []
    rig.send("hello")
    rig.script("abort_expired", UsageError("too old a broker"), lambda: calls.append("abort"))
    rig.script("bookmarks", TransientError("still open"), lambda: calls.append("ask"))
    rig.serve(delivery="exactly-once")
    assert (calls, rig.texts()) == (["abort", "ask"], ["hello"])


def test_latest_skips_what_is_waiting_only_for_a_group_with_no_offsets(rig):
    rig.send("old")
    rig.serve(start_from="latest")
    rig.send("while stopped")
    rig.serve(start_from="latest")
    assert rig.texts() == ["while stopped"]


@pytest.mark.parametrize(
    ("settings", "repeated"),
    [
        ({}, 1),
        ({"delivery": "exactly-once", "start_from": "earliest"}, 1),
        ({"delivery": "exactly-once", "start_from": "latest"}, 0),
    ],
)
def test_exactly_once_must_be_told_where_to_start_after_its_offsets_expire(rig, settings, repeated):
    rig.send("hello")
    rig.append(OUTPUT, Outgoing(b'{"text": "hello"}', None, []))
    with pytest.raises(UsageError, match="set start_from"):
        rig.serve(delivery="exactly-once")
    assert (rig.texts(), rig.committed["streamner"]) == (["hello"], {})

    rig.serve(**settings)
    assert rig.texts() == ["hello"] * (1 + repeated)


def test_an_output_with_only_markers_needs_no_such_choice(rig):
    rig.send("hello")
    rig.logs[OUTPUT].append(None)
    rig.serve(delivery="exactly-once")
    assert rig.offset() == 1


class Letters:
    def __init__(self, rig):
        self._rig = rig
        self._settings = Settings(bootstrap_servers=("memory",))
        rig.send("refused")
        rig.committed["streamner"][INPUT] = Bookmark(1)

    def write(self, seconds_ago, partition=DEAD):
        letter = dead_letter(self._rig.logs[INPUT][0], "no_text", "why", KAFKAS_LIMIT)
        letter.timestamp = int(1000 * (time.time() - seconds_ago))
        self._rig.append(partition, letter)

    def replay(self, which="new"):
        return replay_dead_letters(MemoryBroker(self._rig, self._settings), self._settings, which)


def test_replay_asks_before_it_sends_a_letter_that_is_older_than_its_memory(rig):
    letters = Letters(rig)
    letters.write(WEEK + 60)
    letters.write(WEEK - 60)
    with pytest.raises(UsageError, match=r"--again.*--recent"):
        letters.replay()
    assert len(rig.logs[INPUT]) == 1

    assert letters.replay("recent") == {DOUBTFUL: 1, REPLAYED: 1}
    assert letters.replay() == {}
    assert letters.replay("again") == {REPLAYED: 2}


def test_replay_trusts_offsets_that_it_has_and_renews_them_all(rig):
    rig.create_topics(DEAD.topic, partitions=2)
    letters = Letters(rig)
    assert letters.replay() == {}
    letters.write(2 * WEEK, Partition(DEAD.topic, 1))
    assert letters.replay() == {REPLAYED: 1}


def test_a_letter_that_is_refused_does_not_make_replay_repeat_those_before_it(rig):
    letters = Letters(rig)
    letters.write(60)
    rig.logs[INPUT][0].value *= 1000
    letters.write(60)
    rig.limits[INPUT.topic] = 2000
    for _ in range(2):
        with pytest.raises(TooLargeError):
            letters.replay()
    assert len(rig.logs[INPUT]) == 2


def test_replay_doubts_every_letter_if_even_the_daemons_offsets_are_gone(rig):
    letters = Letters(rig)
    letters.write(60)
    assert letters.replay() == {REPLAYED: 1}
    rig.committed.clear()
    with pytest.raises(UsageError, match="may have forgotten"):
        letters.replay()
