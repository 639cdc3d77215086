import json
import signal
import time
from collections import defaultdict

import pytest

from devkit.pipeline import tweets

pytestmark = pytest.mark.both_clients

LONG_POST = "A long post about nothing much. " * 200


def page(*texts):
    """Twitter's API v2 sends several tweets in one payload."""
    return json.dumps({"data": [{"id": str(n), "text": text} for n, text in enumerate(texts)]})


def test_every_record_is_published_ignored_or_dead_lettered(pipeline, delivery):
    notice = '{"delete": {"status": {"id_str": "1"}}}'
    refused = {"value": b"\xff secret", "key": b"k", "headers": [("trace", b"7")], "partition": 1}
    pipeline.send([refused])
    pipeline.send(["secret one", page("two", "three"), {"value": None}, "", notice])
    daemon = pipeline.serve(delivery=delivery).handled(6)

    assert pipeline.texts() == ["secret one", "three", "two"]
    [letter] = pipeline.read(pipeline.dead)
    assert (letter.key(), letter.value()) == (b"k", b"\xff secret")
    assert {
        ("trace", b"7"),
        ("streamner.topic", pipeline.input.encode()),
        ("streamner.partition", b"1"),
        ("streamner.offset", b"0"),
        ("streamner.reason", b"not_utf8"),
    } <= set(letter.headers())
    assert pipeline.committed() == 6
    counted = {
        tuple(s.labels.values()): s.value for s in daemon.samples("records_total") if s.value
    }
    assert counted == {
        ("published", ""): 2,
        ("ignored", "empty"): 2,
        ("ignored", "notice"): 1,
        ("dead_lettered", "not_utf8"): 1,
    }
    assert daemon.metric("tweets_total") == 3
    assert daemon.metric("tokens_total") == 4
    assert "secret" not in daemon.log


def test_keys_headers_partitions_and_order_are_kept(bare_pipeline):
    pipeline = bare_pipeline.create(partitions=7)
    headers = [("trace", b"\x00\xff"), ("trace", b"again"), ("clé", b"")]
    keys = [b"", *(("é" * n + str(n)).encode() for n in range(40))]
    pipeline.send(
        {"value": text, "key": keys[n % len(keys)], "headers": headers, "timestamp": 1000}
        for n, text in enumerate(tweets(2000))
    )
    started_ms = time.time() * 1000
    pipeline.serve(batch_size=300).handled(2000)

    def by_partition(records, text_of):
        found = [(r.partition(), r.key(), text_of(r.value()), r.headers()) for r in records]
        return sorted(found, key=lambda record: record[0])

    outputs = pipeline.read(pipeline.output)
    assert by_partition(outputs, lambda value: json.loads(value)["text"]) == by_partition(
        pipeline.read(pipeline.input), bytes.decode
    )
    assert min(record.timestamp()[1] for record in outputs) >= started_ms


def test_a_deletion_follows_its_post_in_one_partition(bare_pipeline):
    pipeline, ids = bare_pipeline.create(partitions=3), [str(n) for n in range(20)]
    posts = [{"id_str": n, "text": "a post", "user": {"screen_name": "ann"}} for n in ids]
    notices = [{"delete": {"status": {"id_str": n}}} for n in ids]
    pipeline.send({"value": json.dumps(payload), "partition": 0} for payload in posts + notices)
    pipeline.serve(batch_size=7, publish_deletions=True, keep="author").handled(40)

    histories = defaultdict(list)
    for record in pipeline.read(pipeline.output):
        message = json.loads(record.value())
        histories[record.partition(), message["id"]].append(message.get("author", message))
    assert len({partition for partition, _ in histories}) == 3
    assert {n: history for (_, n), history in histories.items()} == {
        n: ["ann", {"id": n, "deleted": True}] for n in ids
    }


def test_reads_several_topics_in_every_codec_and_can_keep_timestamps(pipeline):
    second = f"{pipeline.group}.second"
    pipeline.kafka.create_topics(second)
    texts = iter(tweets(400))
    for codec, topic in zip(["gzip", "snappy", "lz4", "zstd"], [None, second] * 2, strict=True):
        records = [
            {"value": next(texts), "timestamp": 1234, "headers": [("null", None)]}
            for _ in range(100)
        ]
        pipeline.send(records, topic, compression_type=codec)
    both = f"{pipeline.input},{second}"
    pipeline.serve(input_topic=both, keep_timestamps=True, client="compression_type=zstd").handled(
        400
    )

    assert pipeline.texts() == tweets(400)
    null = None if pipeline.client_library == "librdkafka" else b""
    outputs = pipeline.read(pipeline.output)
    assert {(record.timestamp()[1], *record.headers()) for record in outputs} == {
        (1234, ("null", null))
    }


def test_sigterm_finishes_the_batch_and_leaves_the_group(pipeline):
    pipeline.send(tweets(40_000))
    daemon = pipeline.serve(batch_size=200, client=None).handled(1)

    assert daemon.stop() == 0
    assert pipeline.members() == []
    assert len(pipeline.read(pipeline.output)) == pipeline.committed() > 0
    pipeline.serve().handled(40_000 - pipeline.committed())
    assert pipeline.texts() == tweets(40_000)


def with_small_outputs(pipeline, dead_letter_limit=2000):
    pipeline.kafka.create_topics(pipeline.input, partitions=1)
    for topic, limit in (pipeline.output, 2000), (pipeline.dead, dead_letter_limit):
        pipeline.kafka.create_topics(topic, partitions=1, config={"max.message.bytes": limit})
    return pipeline


def assert_long_post_was_dead_lettered(pipeline):
    letter = pipeline.read(pipeline.dead)[-1]
    headers = dict(letter.headers())
    assert headers["streamner.reason"] == b"output_too_large"
    assert int(headers["streamner.cut"]) == len(LONG_POST)
    assert len(letter.value()) > 500
    assert LONG_POST.encode().startswith(letter.value())


def test_an_output_too_large_is_dead_lettered_and_cut_to_fit(bare_pipeline):
    pipeline = with_small_outputs(bare_pipeline)
    pipeline.send([*tweets(50), page("lost with its page", LONG_POST), LONG_POST, *tweets(50, 50)])
    daemon = pipeline.serve().handled(102)

    assert pipeline.texts() == tweets(100)
    assert_long_post_was_dead_lettered(pipeline)
    assert daemon.metric("reconnects_total") == 0


def test_limits_that_cannot_be_looked_up_are_learnt(bare_pipeline, kafka, delivery):
    pipeline = with_small_outputs(bare_pipeline, dead_letter_limit=4000)
    for topic in pipeline.output, pipeline.dead:
        kafka.allow("TOPIC", topic, "WRITE")
    pipeline.send([*tweets(30), LONG_POST, *tweets(30, 30)])
    pipeline.serve(delivery=delivery, **kafka.login()).handled(61)

    texts = pipeline.texts()
    assert (texts if delivery == "exactly-once" else sorted(set(texts))) == tweets(60)
    assert_long_post_was_dead_lettered(pipeline)


def test_a_dead_letter_that_cannot_be_written_is_never_committed_past(bare_pipeline):
    pipeline = with_small_outputs(bare_pipeline, dead_letter_limit=100)
    pipeline.send([b"\xff", "after"])

    assert "raise max.message.bytes" in pipeline.serve().last_words()
    assert pipeline.committed() == 0


def test_a_refused_write_ends_the_process_with_nothing_committed(bare_pipeline, delivery):
    pipeline = bare_pipeline.create(1, output_config={"cleanup.policy": "compact"})
    pipeline.send([b"\xff", {"key": "k", "value": "fine"}, "a compacted topic needs a key"])

    assert "compacted" in pipeline.serve(delivery=delivery).last_words()
    assert pipeline.committed() == 0
    assert len(pipeline.read(pipeline.dead)) == (delivery == "at-least-once")


def test_a_topic_that_goes_missing_ends_the_process(pipeline, cli):
    daemon = pipeline.serve(broker_timeout=3).ready()
    pipeline.kafka.admin.delete_topics([pipeline.output])[pipeline.output].result()

    message = f"Error: Topic {pipeline.output} does not exist: create it, or name another."
    assert daemon.last_words() == message
    checked = cli("check", *pipeline.flags())
    assert (checked.returncode, checked.stderr) == (1, message + "\n")


def test_an_instance_whose_id_is_taken_is_fenced(pipeline):
    stale = pipeline.serve(delivery="exactly-once", transactional_id=pipeline.group).ready()
    pipeline.producer(transactional_id=pipeline.group).init_transactions()
    pipeline.send(tweets(10))

    assert "Another instance has taken the transactional id" in stale.last_words()
    assert pipeline.read(pipeline.output, isolation="read_uncommitted") == []
    assert pipeline.committed() == 0


def test_an_instance_that_wakes_up_expelled_commits_nothing(pipeline):
    def partitions(daemon):
        return [sample.labels["partition"] for sample in daemon.samples("consumer_lag_records")]

    stale = pipeline.serve(("-m", "devkit.sabotaged", "freeze"), delivery="exactly-once")
    other = pipeline.serve(delivery="exactly-once")
    stale.wait_until(
        lambda: sorted([partitions(stale), partitions(other)]) == [["0"], ["1"]],
        "each to report the lag of its own partition alone",
    )
    pipeline.send({"value": text, "partition": n % 2} for n, text in enumerate(tweets(100)))
    other.handled(100)
    stale.process.send_signal(signal.SIGCONT)
    assert other.stop() == 0
    pipeline.send({"value": text, "partition": n % 2} for n, text in enumerate(tweets(10, 100)))
    stale.wait_until(lambda: len(set(pipeline.texts())) == 110, "it to resume")

    assert pipeline.texts() == tweets(110)
