"""Records and logs that brokers accept, and that once stopped the daemon or swelled it."""

import json
import subprocess

import pytest
from confluent_kafka import TopicPartition

from devkit import kafka_probe as probe
from devkit.apache_kafka import wait_until
from devkit.kafka_node import JAVA, class_path
from devkit.pipeline import tweets
from streamner.daemon.dead_letters import PREFIX
from tests.broker.batches import MEGABYTE, batch, record

pytestmark = pytest.mark.both_clients

MOST_MEGABYTES = 600
COMPACT_AT_ONCE = {
    "cleanup.policy": "compact",
    "delete.retention.ms": 0,
    "min.cleanable.dirty.ratio": 0,
    "segment.ms": 1,
}


def append(pipeline, *records, codec="zstd"):
    assert probe.append(pipeline.kafka.brokers[0], pipeline.input, 0, batch(records, codec))


def diagnoses(pipeline):
    letters = pipeline.stream(pipeline.dead)
    return [{k.removeprefix(PREFIX): v.decode() for k, v in x.headers()} for x in letters]


def test_a_header_name_that_is_not_utf8_is_published_as_java_reads_it(pipeline):
    pipeline.send([{"value": "before", "partition": 0}])
    kcat = ["kcat", "-P", "-b", pipeline.kafka.address, "-t", pipeline.input, "-p", "0"]
    subprocess.run([*kcat, "-H", b"caf\xe9=1"], input=b"one\ntwo\n", check=True)
    daemon = pipeline.serve().handled(3)
    pipeline.send([{"value": "after", "partition": 0}])
    daemon.handled(4)

    found = {json.loads(x.value())["text"]: x.headers() for x in pipeline.stream(pipeline.output)}
    mended = [("caf\ufffd", b"1")]
    assert found == {"before": None, "one": mended, "two": mended, "after": None}
    assert len(pipeline.texts()) == 4


def test_a_compacted_topic_that_a_transactional_java_producer_wrote_is_read(bare_pipeline, kafka):
    pipeline = bare_pipeline.create(partitions=1)
    java = [*JAVA, "-cp", class_path(), "org.apache.kafka.tools.ProducerPerformance"]
    java += ["--topic", pipeline.input, "--transactional-id", pipeline.group, "--throughput", "-1"]
    java += ["--num-records", "1", "--record-size", "9"]
    subprocess.run([*java, "--producer-props", f"bootstrap.servers={kafka.address}"], check=True)
    kafka.configure(pipeline.input, COMPACT_AT_ONCE)  # which removes that record: it has no key

    def has_an_empty_marker():
        pipeline.send([{"key": "k", "value": "the last"}])
        found = probe.batches(kafka.brokers[0], pipeline.input)
        return any(each.is_control_batch and not each.records_count for each in found)

    wait_until(has_an_empty_marker, "compaction", interval=0.3)
    daemon = pipeline.serve()
    [end] = kafka.stable_offsets(pipeline.input).values()
    daemon.wait_until(lambda: pipeline.committed() == end, "the end")
    assert set(pipeline.texts()) == {"the last"}


def test_records_that_swell_are_handled_in_bounded_memory(bare_pipeline):
    pipeline, large = bare_pipeline.create(partitions=1), MEGABYTE[:960_000]
    posts = [{"id": str(number), "text": "hi"} for number in range(20_000)]
    pipeline.send(tweets(200))
    append(pipeline, record(b"before"), record([MEGABYTE] * 1000), record(b"after"))
    append(pipeline, record(json.dumps({"data": posts}).encode(), None, [(b"h", large[:100_000])]))
    for swollen in record(b" " * 960_000), record(b"", large), record(b"", None, [(b"h", large)]):
        for _ in range(300):
            append(pipeline, swollen)
    daemon = pipeline.serve().handled(1104)

    assert daemon.peak_megabytes() < MOST_MEGABYTES
    assert pipeline.texts() == [*tweets(200), "after", "before"]
    inflated, repeated = diagnoses(pipeline)
    assert (inflated["offset"], inflated["reason"], inflated["cut"]) == (
        "201",
        "too_large",
        "1000000010",
    )
    assert (repeated["offset"], repeated["reason"]) == ("203", "output_too_large")
    assert ("16 MiB" in inflated["message"], "32 MiB" in repeated["message"]) == (True, True)


def test_markers_and_aborted_records_are_committed_past_and_never_count_as_lost(pipeline):
    producer = pipeline.producer(transactional_id=pipeline.group)
    producer.init_transactions()
    for text, finish in ("yes", producer.commit_transaction), ("no", producer.abort_transaction):
        producer.begin_transaction()
        producer.produce(pipeline.input, text, partition=0)
        producer.flush()
        finish()
    daemon = pipeline.serve(delivery="exactly-once")
    daemon.wait_until(lambda: pipeline.committed() == 4, "other tools to see no lag")
    daemon.wait_until(lambda: daemon.samples("consumer_lag_records"), "its own lag")
    daemon.wait_until(lambda: daemon.metric("consumer_lag_records") == 0, "that to be none")
    assert daemon.stop() == 0

    pipeline.send({"value": text, "partition": 0} for text in tweets(10))
    [deleted] = pipeline.kafka.admin.delete_records(
        [TopicPartition(pipeline.input, 0, 11)]
    ).values()
    deleted.result()
    daemon = pipeline.serve().handled(3)
    assert pipeline.texts() == [*tweets(3, start=7), "yes"]
    assert daemon.metric("lost_records_total") == 7
    assert [event["lost"] for event in daemon.events("offset lost")] == [7]
