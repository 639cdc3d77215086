"""What administrators, and time, do to topics and groups."""

import contextlib
import signal
from functools import partial

import pytest
from confluent_kafka.admin import NewPartitions

from devkit import kafka_probe as probe
from devkit.apache_kafka import wait_until
from devkit.pipeline import DELIVERIES, IMPATIENT, LIBRARIES, Pipeline, tweets
from tests.broker.batches import batch, record


@pytest.mark.both_clients
def test_a_topic_made_anew_during_a_pause_is_read_whole(bare_pipeline, kafka, delivery):
    pipeline = bare_pipeline.create(partitions=1)
    pipeline.send(tweets(100))
    daemon = pipeline.serve(delivery=delivery).handled(100)
    daemon.process.send_signal(signal.SIGSTOP)
    kafka.admin.delete_topics([pipeline.input])[pipeline.input].result()
    kafka.create_topics(pipeline.input, partitions=1)
    pipeline.send(tweets(300, start=100))
    daemon.process.send_signal(signal.SIGCONT)

    daemon.handled(400)
    assert pipeline.texts() == tweets(400)


def test_two_daemons_share_each_partition_that_is_added(pipeline, kafka):
    """kafka-python leads the group at first, and librdkafka in the end."""

    def serve(library, refresh):
        client = f"heartbeat_interval_ms=50,{refresh}=100"
        return pipeline.serve(
            client_library=library, client=client, delivery="exactly-once"
        ).ready()

    def add_partitions(daemons, counts):
        def handled():
            return sum(daemon.metric("records_total") for daemon in daemons)

        for count in counts:
            grown = kafka.admin.create_partitions([NewPartitions(pipeline.input, count)])
            grown[pipeline.input].result()
            before, post = handled(), batch([record(tweets(1, count)[0].encode())])
            wait_until(
                partial(probe.append, kafka.brokers[0], pipeline.input, count - 1, post), "it"
            )
            daemons[0].wait_until(lambda n=before: handled() > n, f"partition {count} to be read")

    first = serve("kafka-python", "metadata_max_age_ms")
    second = serve("librdkafka", "topic_metadata_refresh_interval_ms")
    add_partitions([first, second], range(3, 20))
    assert (first.ready().metric("reconnects_total"), first.stop()) == (0, 0)
    add_partitions([second], range(20, 23))

    assert pipeline.texts() == tweets(20, start=3)
    assert second.ready().metric("reconnects_total") == 0


def test_a_quota_slows_the_daemon_and_nothing_is_repeated(kafka, tmp_path):
    """The broker's pauses are longer than `broker_timeout`. Each client and mode has its own."""
    count, long = 300, " " + "and so on " * 200
    posts = [text + long for text in tweets(count)]
    with contextlib.ExitStack() as stack:
        running = []
        for library in LIBRARIES:
            for delivery in DELIVERIES:
                pipeline = stack.enter_context(Pipeline(kafka, tmp_path, library)).create()
                kafka.limit_writes(pipeline.group, bytes_per_second=30_000)
                pipeline.send(posts)
                client = f"{IMPATIENT},client_id={pipeline.group}"
                daemon = pipeline.serve(client=client, delivery=delivery, broker_timeout=4)
                running.append((pipeline, daemon))
        for pipeline, daemon in running:
            daemon.handled(count)
            stamps = [record.timestamp()[1] for record in pipeline.stream(pipeline.output)]
            assert pipeline.texts() == posts
            assert max(stamps) - min(stamps) > 4000, "the quota had no effect"


@pytest.mark.both_clients
def test_after_the_offsets_expire_nothing_is_repeated_unasked(pipeline, kafka, cli):
    def replay(*flags):
        return cli("dead-letters", "replay", *flags, *pipeline.flags())

    pipeline.send(["hello", b"\xff"])
    assert pipeline.serve(delivery="exactly-once").handled(2).stop() == 0
    assert replay().stdout == "1 replayed\n"
    for deleted in kafka.admin.delete_consumer_groups(
        [pipeline.group, f"{pipeline.group}.replay"]
    ).values():
        deleted.result()

    refusal = replay()
    assert (refusal.returncode, len(pipeline.read(pipeline.input))) == (2, 3)
    assert "--again" in refusal.stderr
    refused = pipeline.serve(delivery="exactly-once")
    assert refused.exit_status() == 2
    assert "set start_from" in refused.log.splitlines()[-1]

    daemon = pipeline.serve(delivery="exactly-once", start_from="latest").ready()
    pipeline.send(["later"])
    daemon.handled(1)
    assert pipeline.texts() == ["hello", "later"]


@pytest.mark.both_clients
def test_event_hubs_limits_can_be_set_and_no_request_passes_its_size(bare_pipeline):
    pipeline = bare_pipeline.create(output_config={"max.message.bytes": 5 << 20})
    limits = "max_request_size=1046528,connections_max_idle_ms=180000,request_timeout_ms=60000"
    sizes = 1_040_000, 1_046_400
    pipeline.send({"value": str(size), "headers": [("h", bytes(size))]} for size in sizes)
    limits += ",socket_timeout_ms=60000" * (pipeline.client_library == "librdkafka")
    pipeline.serve(client=limits, delivery="exactly-once").handled(2)

    [letter] = pipeline.read(pipeline.dead)
    assert pipeline.texts() == ["1040000"]
    assert dict(letter.headers())["streamner.reason"] == b"output_too_large"
