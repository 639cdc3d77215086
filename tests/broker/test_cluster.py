"""Three brokers, and daemons so patient that waiting out any timeout would fail the test."""

import contextlib

import pytest

from devkit.apache_kafka import Kafka
from devkit.chaos import Audit, audit
from devkit.kafka_node import KafkaUnavailableError
from devkit.pipeline import LIBRARIES, Pipeline
from devkit.stalls import Trickle

PATIENT = {"broker_timeout": 600, "client": None, "delivery": "exactly-once"}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    try:
        quick = {"broker.session.timeout.ms": 4000}
        brokers = Kafka(tmp_path_factory.mktemp("cluster"), properties=quick, brokers=3)
    except KafkaUnavailableError as error:
        pytest.skip(str(error))
    with brokers:
        yield brokers


def test_both_clients_ride_out_a_frozen_broker_a_rolling_restart_and_a_kill(cluster, tmp_path):
    def catch_up():
        for trickle in trickles:
            trickle.catch_up()

    with contextlib.ExitStack() as stack:
        pipelines = [Pipeline(cluster, tmp_path, library) for library in LIBRARIES]
        daemons = [stack.enter_context(each).create(3).serve(**PATIENT) for each in pipelines]
        trickles = [stack.enter_context(Trickle(pipeline)) for pipeline in pipelines]
        catch_up()

        cluster.group_coordinator(pipelines[0].group).freeze()
        catch_up()
        for pipeline, daemon in zip(pipelines, daemons, strict=True):
            daemon.process.kill()
            pipeline.serve(**PATIENT)  # one of its bootstrap addresses is still silent
        catch_up()
        cluster.start()

        for broker in cluster.brokers:
            broker.stop()
            cluster.start()
        for pipeline, trickle in zip(pipelines, trickles, strict=True):
            assert audit(pipeline, 0, trickled=trickle.finish()) == Audit(0, 0, 0)
