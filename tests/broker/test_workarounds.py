"""Each test shows a fault in bare kafka-python, and then that our workaround mends it.

If the first half of one fails, upstream has mended that fault: delete the workaround.
"""

import contextlib
import inspect
import random
import socket
import time
import tracemalloc
import uuid
from unittest.mock import MagicMock, patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata, TopicPartition, errors
from kafka.consumer.fetcher import Fetcher
from kafka.net.compat import KafkaNetClient
from kafka.net.sasl.scram import ScramClient
from kafka.producer.sender import Sender
from kafka.producer.transaction_manager import TransactionManager
from kafka.protocol.consumer import HeartbeatRequest, IsolationLevel
from kafka.protocol.metadata import MetadataRequest
from kafka.record import MemoryRecords

from devkit import kafka_probe as probe
from devkit.apache_kafka import free_port, wait_until
from streamner.daemon.broker.contract import POLL_BYTES
from streamner.daemon.broker.kafka_python import workarounds
from streamner.daemon.broker.kafka_python.clients import ConsumerClient
from streamner.daemon.broker.kafka_python.workarounds import (
    Network,
    SendersNetwork,
    inflation,
    scram_names,
    stale_poll,
)
from streamner.daemon.records import MAX_HEADERS
from tests.broker.batches import CODECS, MARKER, MEGABYTE, batch, record

SILENT_ID = 99


def take(fetcher, *batches):
    found = MemoryRecords(b"".join(batches))
    committed = IsolationLevel.READ_COMMITTED
    return fetcher.PartitionRecords(
        0, TopicPartition("t", 0), found, isolation_level=committed
    ).take()


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_header_names():
    latin = batch([record(b"a", headers=[(b"caf\xe9", b"1")]), record(b"b", b"k")])
    with pytest.raises(errors.CorruptRecordError):
        take(Fetcher, latin)
    found = [(r.key, r.value, r.headers) for r in take(workarounds.Fetcher, latin)]
    assert found == [(None, b"a", [("caf\ufffd", b"1")]), (b"k", b"b", [])]


def test_scram_names():
    """Once upstream has mended this, we would escape a name twice."""

    def sent(name):
        return ScramClient(name, "password", "SCRAM-SHA-512").first_message()

    assert b"n=CN=a,O=b," in sent("CN=a,O=b")
    assert b"n=CN=3Da=2CO=3Db," in sent(scram_names.escaped("CN=a,O=b"))


def test_last_words():
    def heard(kind):
        with socket.create_server(("127.0.0.1", 0)) as server, contextlib.closing(kind()) as client:
            node = MagicMock(host="127.0.0.1", port=server.getsockname()[1])
            transport = client._net.run(client._manager._build_transport, node)
            with server.accept()[0] as peer:
                peer.sendall(b"no")
            transport.set_protocol(listener := MagicMock())
            transport.resume_reading()
            wait_until(lambda: client._net.poll(10) or listener.connection_lost.called, "the end")
        return b"".join(call.args[0] for call in listener.data_received.call_args_list)

    assert heard(KafkaNetClient) == b""
    assert heard(Network) == b"no"


def test_empty_markers():
    batches = batch([], flags=MARKER, producer_id=7), batch([record(b"a")])
    with pytest.raises(RuntimeError, match="StopIteration"):
        take(Fetcher, *batches)
    assert [r.value for r in take(workarounds.Fetcher, *batches)] == [b"a"]


def test_poll_size():
    large = [record(b"", key=MEGABYTE), record(b"", headers=[(b"h", MEGABYTE)]), record(MEGABYTE)]
    assert len(take(Fetcher, batch(large * 4))) == 12
    assert len(take(workarounds.Fetcher, batch(large * 4))) == POLL_BYTES // len(MEGABYTE) + 1


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_inflation(codec):
    bomb = batch([record(b"before"), record([MEGABYTE] * 40)], codec)
    assert peak_bytes(lambda: take(Fetcher, bomb))[1] > 40e6
    (before, unread), peak = peak_bytes(lambda: take(workarounds.Fetcher, bomb))
    assert (before.value, unread.offset, unread.value, unread.value.size) == (
        b"before",
        1,
        b"",
        40_000_009,
    )
    assert peak < 10e6


def test_a_record_of_countless_headers_is_left_unread():
    many = batch([record(b"a", headers=[(b"name", b"a value")] * (MAX_HEADERS + 1))], "zstd")
    [unread] = take(workarounds.Fetcher, many)
    assert (unread.value, unread.headers) == (b"", [])


@given(
    st.lists(st.tuples(st.binary(max_size=300), st.none() | st.binary(max_size=30)), min_size=1),
    st.sampled_from(CODECS[1:]),
    st.integers(1, 100),
)
def test_gradual_inflation_gives_the_same_records_whatever_its_window(records, codec, window):
    whole = batch([record(*each, headers=[(b"h", b"v")]) for each in records], codec)
    with patch.multiple(inflation, WINDOW=window, MAX_RECORD_BYTES=max(window, 100)):
        ours = take(workarounds.Fetcher, whole)
    for found, expected in zip(ours, take(Fetcher, whole), strict=True):
        is_unread = getattr(found.value, "size", 0) > 100
        assert found.offset == expected.offset
        assert is_unread or found == expected


def test_auto_creation():
    def creates_topics(kind):
        with contextlib.closing(kind(allow_auto_create_topics=False)) as network:
            return network.cluster.metadata_request().allow_auto_topic_creation

    assert (creates_topics(KafkaNetClient), creates_topics(Network)) == (True, False)


def test_endless_waits():
    for call in KafkaProducer.commit_transaction, KafkaConsumer.partitions_for_topic:
        assert "timeout" not in str(inspect.signature(call))


@contextlib.contextmanager
def sender_with_its_broker_down(kind):
    with contextlib.closing(kind(bootstrap_servers=f"127.0.0.1:{free_port()}")) as network:
        transactions, accumulator = TransactionManager("id"), MagicMock(next_expiry_time_ms=1e18)
        accumulator.ready.return_value = {"bootstrap-0"}, 1000, False
        accumulator.drain.return_value, accumulator.expired_batches.return_value = {}, []
        yield Sender(network, network.cluster, accumulator, transaction_manager=transactions)


def test_dropped_request():
    def is_kept(kind):
        with sender_with_its_broker_down(kind) as sender:
            transactions = sender._transaction_manager
            result = transactions.initialize_transactions()
            transactions._transaction_coordinator = "bootstrap-0"
            sender._maybe_send_pending_request()
            return any(waiting.result is result for *_, waiting in transactions._pending_requests)

    assert (is_kept(KafkaNetClient), is_kept(SendersNetwork)) == (False, True)


def test_busy_sender():
    def rests(kind):
        with sender_with_its_broker_down(kind) as sender:
            return sender._send_producer_data() >= 1

    assert (rests(KafkaNetClient), rests(SendersNetwork)) == (False, True)


@pytest.fixture
def silent_port():
    """It accepts connections and never answers, as a frozen broker does."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_stale_poll(kafka, monkeypatch):
    def polled(kind):
        kafka.create_topics(topic := uuid.uuid4().hex, partitions=1)
        options = {"bootstrap_servers": kafka.address}
        with contextlib.closing(kind(**options)) as consumer:
            consumer.assign([partition := TopicPartition(topic, 0)])
            consumer.seek(partition, 0)
            assert probe.append(kafka.brokers[0], topic, 0, batch([record(b"old")]))
            fetcher = consumer._fetcher
            consumer.partitions_for_topic(topic)
            while not fetcher._completed_fetches:
                fetcher.send_fetches()
                time.sleep(0.01)
            assert probe.append(kafka.brokers[0], topic, 0, batch([record(b"new")]))
            return [found.value for found in consumer.poll(30_000)[partition]]

    monkeypatch.setattr(stale_poll, "GATHER_SECONDS", 30)
    assert (polled(KafkaConsumer), polled(ConsumerClient)) == ([b"old"], [b"old", b"new"])


def test_an_error_in_a_later_fetch_loses_no_record_that_is_in_hand():
    fetcher, runs = workarounds.Fetcher.__new__(workarounds.Fetcher), {"partition": ["record"]}
    fetcher._fetch_futures = []
    with (
        patch.object(Fetcher, "fetch_records", return_value=(runs, False)),
        patch.object(Fetcher, "fetched_records", side_effect=errors.CorruptRecordError),
    ):
        assert fetcher.fetch_records(10, True, 0) == ({"partition": ["record"]}, False)
        with pytest.raises(errors.CorruptRecordError):
            fetcher.fetch_records(10, True, 0)


def test_silent_bootstrap(kafka, silent_port, monkeypatch):
    def connect(kind, timeout_ms):
        addresses = [f"127.0.0.1:{silent_port}", kafka.address]
        with contextlib.closing(kind(bootstrap_servers=addresses)) as network:
            network._manager.bootstrap(timeout_ms)
            return [broker.node_id for broker in network.cluster.brokers()]

    def unluckily(brokers):
        return max(brokers, key=lambda broker: broker.port == silent_port)

    monkeypatch.setattr(random, "choice", unluckily)
    with pytest.raises(errors.KafkaTimeoutError):
        connect(KafkaNetClient, 1000)
    assert connect(Network, 60_000) == [1]


@contextlib.contextmanager
def with_a_silent_broker(kind, kafka, port):
    with contextlib.closing(kind(bootstrap_servers=kafka.address)) as network:
        manager = network._manager
        manager.bootstrap(60_000)
        answer = manager.run(manager.send, MetadataRequest(topics=[]), 1)
        answer.brokers.append((SILENT_ID, "127.0.0.1", port, None))
        network.cluster.update_metadata(answer)
        manager.least_loaded_node = lambda: SILENT_ID
        yield network


def test_silent_broker(kafka, silent_port):
    def is_answered(kind, timeout_ms):
        with with_a_silent_broker(kind, kafka, silent_port) as network:
            question = network.send(SILENT_ID, MetadataRequest(topics=[]))
            network.poll(timeout_ms, question)
            return question.succeeded()

    assert (is_answered(KafkaNetClient, 1000), is_answered(Network, 9000)) == (False, True)


def test_departed_brokers(kafka, silent_port):
    def gives_up(kind):
        with with_a_silent_broker(kind, kafka, silent_port) as network:
            request = network.send(SILENT_ID, HeartbeatRequest())
            network._manager.run(network.cluster.refresh_metadata, 1)  # which now leaves it out
            network.poll(100, request)
            return request.failed() and network._manager.connection_delay(SILENT_ID) > 0

    assert (gives_up(KafkaNetClient), gives_up(Network)) == (False, True)


@pytest.mark.parametrize(("kind", "expected"), [(KafkaConsumer, 5), (ConsumerClient, 9)])
def test_stale_offsets(pipeline, kind, expected):
    first = TopicPartition(pipeline.input, 0)
    where = {"bootstrap_servers": pipeline.kafka.address, "group_id": pipeline.group}
    with contextlib.closing(kind(**where)) as consumer:
        consumer.commit({first: OffsetAndMetadata(5)})
        with pytest.raises(errors.KafkaTimeoutError):
            consumer.committed(first, timeout_ms=0)
        consumer.commit({first: OffsetAndMetadata(9)})
        assert consumer.committed(first) == expected


@pytest.mark.parametrize(("kind", "is_mended"), [(KafkaConsumer, False), (ConsumerClient, True)])
def test_unfinished_join(pipeline, kind, is_mended):
    where = {"bootstrap_servers": pipeline.kafka.address, "group_id": uuid.uuid4().hex}
    with contextlib.closing(kind(**where)) as consumer:
        consumer.subscribe([pipeline.input])
        coordinator = consumer._coordinator
        coordinator.ensure_coordinator_ready()
        for _ in range(4):  # each join ends between two polls
            consumer.poll(0)
            wait_until(lambda: not (task := coordinator._join_task) or task.is_done, "a join")
            time.sleep(0.05)
        consumer.poll(0)
        assert coordinator.stable() == is_mended

        coordinator.rejoin_needed, coordinator.rejoining = False, True
        coordinator._assignment_snapshot = coordinator._metadata_snapshot
        assert coordinator.need_rejoin() == is_mended
