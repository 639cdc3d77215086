import contextlib

import psutil
import pytest

from devkit.pipeline import DELIVERIES, Pipeline, tweets


@contextlib.contextmanager
def stopped(kafka):
    kafka.kill()
    try:
        yield
    finally:
        kafka.start()


def wait_for_reconnects(daemon, count):
    daemon.wait_until(lambda: len(daemon.events("connection failed")) >= count, "reconnects")


def test_an_outage_means_backing_off_unready_and_then_resuming(pipeline, kafka, cli):
    running = pipeline.serve(broker_timeout=3).ready()
    process = psutil.Process(running.process.pid)
    with stopped(kafka):
        running.wait_for_status("/readyz", 503)
        wait_for_reconnects(running, 1)
        cpu_seconds, threads = sum(process.cpu_times()), process.num_threads()
        started_meanwhile = pipeline.serve(broker_timeout=3)
        assert "No answer from Kafka" in cli("check", *pipeline.flags(broker_timeout=3)).stderr
        wait_for_reconnects(running, 5)

        delays = [event["retry_seconds"] for event in running.events("connection failed")]
        assert delays[:5] == [0.25, 0.5, 1, 2, 2]
        assert sum(process.cpu_times()) - cpu_seconds < 1, "it is spinning"
        assert process.num_threads() <= threads + 1, "each attempt leaves a thread behind"
        assert running.get("/healthz")[0] == 200
        assert started_meanwhile.get("/readyz")[0] == 503
        assert started_meanwhile.stop() == 0
    pipeline.send(tweets(10))
    running.ready().handled(10)
    assert pipeline.texts() == tweets(10)


@pytest.mark.both_clients
def test_a_broker_that_hangs_mid_batch_costs_no_records_and_no_memory(
    kafka, tmp_path, client_library
):
    count, where = 40_000, (kafka, tmp_path, client_library)
    with Pipeline(*where).create() as once, Pipeline(*where).create() as exact:
        daemons = [
            pipeline.serve(delivery=mode, broker_timeout=3, batch_size=500)
            for pipeline, mode in zip((once, exact), DELIVERIES, strict=True)
        ]
        for daemon in daemons:
            daemon.ready()
        for pipeline in once, exact:
            pipeline.send(tweets(count))
        daemons[1].handled(1)
        with kafka.frozen():
            before = [daemon.metric("process_resident_memory_bytes") for daemon in daemons]
            for daemon, memory in zip(daemons, before, strict=True):
                wait_for_reconnects(daemon, 2)
                assert daemon.get("/readyz")[0] == 503
                assert daemon.metric("tweets_total") < count
                assert daemon.metric("process_resident_memory_bytes") < memory + 30e6
        for daemon, pipeline in zip(daemons, (once, exact), strict=True):
            daemon.wait_until(lambda p=pipeline: p.committed() == count, "the backlog")
        assert sorted(set(once.texts())) == tweets(count)
        assert exact.texts() == tweets(count)
