"""What every `Broker` must do. The one in memory stands in for Kafka in the loop's quick tests."""

import functools
import time
import uuid
from contextlib import contextmanager
from unittest.mock import Mock

import pytest

from devkit.apache_kafka import free_port, wait_until
from streamner.daemon.broker.contract import BrokerError, Listener, Partition, TooLargeError
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.records import Limits, Outgoing
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError
from tests.memory_broker import KAFKAS_LIMIT, MemoryBroker, MemoryCluster

SMALL_LIMIT = 2000


class Rig:
    """A broker, with an input of two partitions, an output of three, and a small third topic."""

    def __init__(self, cluster, address, make_broker):
        self.name = uuid.uuid4().hex[:8]
        self.input, self.output, self.small = (f"{self.name}.{t}" for t in ("in", "out", "small"))
        cluster.create_topics(self.input, partitions=2)
        cluster.create_topics(self.output, partitions=3)
        cluster.create_topics(self.small, partitions=1, config={"max.message.bytes": SMALL_LIMIT})
        where = {"bootstrap_servers": (address,), "input_topic": (self.input,)}
        self.broker = make_broker(Settings(group_id=self.name, **where))
        self.listener = Mock(Listener)

    def join(self, transactional_id=None):
        return self.broker.join(self.listener, Limits(KAFKAS_LIMIT, SMALL_LIMIT), transactional_id)

    @contextmanager
    def writer(self):
        with self.broker.catch_up(self.input, f"{self.name}.writer", from_start=True) as (_, sink):
            yield sink

    def send(self, *values):
        """With no key, they all go to partition 0."""
        with self.writer() as sink:
            sink.publish(self.input, outgoing(*values))

    def values(self, topic):
        return [record.value for record in self.broker.browse(topic)]


@pytest.fixture(params=["memory", "kafka-python"])
def rig(request):
    if request.param == "memory":
        cluster = MemoryCluster()
        return Rig(cluster, "memory", functools.partial(MemoryBroker, cluster))
    kafka = request.getfixturevalue("kafka")
    return Rig(kafka, kafka.address, broker_for)


@pytest.fixture
def transactional_id(rig, delivery):
    return rig.name if delivery == "exactly-once" else None


def outgoing(*values):
    return [Outgoing(value, None, []) for value in values]


def read(source, max_records=100):
    """The values and offsets of the next batch that has any."""

    def attempt():
        records, offsets = source.read(max_records)
        return records and ([record.value for record in records], offsets)

    return wait_until(attempt, "records", interval=0)


def test_topics_tell_their_partitions_and_limits_and_a_missing_one_is_incurable(rig):
    with rig.broker.topics() as topics:
        needs = {rig.input: "READ", rig.output: "WRITE"}
        assert topics.partitions(needs) == {rig.input: 2, rig.output: 3}
        assert list(map(topics.size_limit, [rig.input, rig.small])) == [KAFKAS_LIMIT, SMALL_LIMIT]
        with pytest.raises(StreamnerError, match="Topic absent does not exist"):
            topics.partitions({"absent": "READ"})
    with pytest.raises(StreamnerError, match="Topic absent does not exist"):
        rig.values("absent")


def test_a_record_comes_back_whole_and_is_stamped_if_it_has_no_time(rig):
    started_ms = int(time.time() * 1000)
    headers = [("trace", b"\xff"), ("trace", b""), ("clé", b"2")]
    with rig.writer() as sink:
        sink.publish(rig.small, [Outgoing(b"\x00a", b"k", headers, 1234), *outgoing(b"")])
    first, second = rig.broker.browse(rig.small)

    assert (first.topic, first.partition, first.offset, first.timestamp) == (rig.small, 0, 0, 1234)
    assert (first.key, first.value, first.headers) == (b"k", b"\x00a", headers)
    assert (second.offset, second.key, second.value, second.headers) == (1, None, b"", [])
    assert second.timestamp >= started_ms


def test_keys_go_where_java_puts_them_and_keyless_batches_take_turns(rig):
    with rig.writer() as sink:
        for batch in outgoing(b"a", b"b"), outgoing(b"c"):
            sink.publish(rig.output, batch)
        sink.publish(rig.output, [Outgoing(key, key, []) for key in (b"21", b"foobar", b"abc")])

    places = {record.value: record.partition for record in rig.broker.browse(rig.output)}
    hashes = {b"21": -973932308, b"foobar": -790332482, b"abc": 479470107}  # Java's murmur2
    by_java = {key: (hashed & 0x7FFFFFFF) % 3 for key, hashed in hashes.items()}
    assert places == {b"a": 0, b"b": 0, b"c": 1} | by_java


def test_a_member_reads_in_order_and_the_next_starts_from_what_was_committed(rig, transactional_id):
    first, second = Partition(rig.input, 0), Partition(rig.input, 1)
    rig.send(b"a", b"b", b"c")
    with rig.join(transactional_id) as (source, sink):
        assert read(source, max_records=2) == ([b"a", b"b"], {first: 2})
        assert sorted(rig.listener.assigned.call_args.args[0]) == [first, second]
        assert source.lag()[first] == 1
        with sink.transaction():
            sink.publish(rig.output, outgoing(b"A", b"B"))
            sink.commit({first: 2})
        assert read(source) == ([b"c"], {first: 3})
        assert source.read(100) == ([], {})
    with rig.join(transactional_id) as (source, _):
        assert read(source) == ([b"c"], {first: 3})
    assert rig.values(rig.output) == [b"A", b"B"]


def test_too_large_a_record_is_named_and_undoes_only_a_transaction(rig, transactional_id):
    [large] = outgoing(bytes(2 * SMALL_LIMIT))

    def deliver(sink, offsets):
        with sink.transaction():
            sink.publish(rig.output, outgoing(b"A"))
            sink.publish(rig.small, [large])
            sink.commit(offsets)

    rig.send(b"a")
    with rig.join(transactional_id) as (source, sink), pytest.raises(TooLargeError) as refusal:
        deliver(sink, read(source)[1])

    assert (refusal.value.topic, refusal.value.size) == (rig.small, large.size())
    with rig.join(transactional_id) as (source, _):
        assert read(source)[0] == [b"a"]
    assert rig.values(rig.output) == ([] if transactional_id else [b"A"])


def test_taking_a_transactional_id_ends_its_last_holder(rig):
    with (
        rig.join(rig.name) as (_, stale),
        rig.join(rig.name),
        pytest.raises(StreamnerError, match="Another instance has taken"),
        stale.transaction(),
    ):
        stale.publish(rig.output, outgoing(b"A"))
    assert rig.values(rig.output) == []


def test_catching_up_resumes_from_its_group_and_stops_at_the_present_end(rig):
    def catch_up(from_start=False):
        seen = []
        with rig.broker.catch_up(rig.small, rig.name, from_start=from_start) as (backlog, sink):
            for records, offsets in backlog:
                seen += [record.value for record in records]
                with sink.transaction():
                    sink.publish(rig.small, outgoing(records[-1].value + b"+"))
                    sink.commit(offsets)
        return seen

    assert catch_up() == []
    with rig.writer() as sink:
        sink.publish(rig.small, outgoing(b"a"))
    assert catch_up() == [b"a"]
    assert catch_up() == [b"a+"]
    assert catch_up(from_start=True) == [b"a", b"a+", b"a++"]


@pytest.mark.parametrize(
    "connect",
    [
        lambda broker: broker.topics().__enter__(),
        lambda broker: broker.join(Mock(Listener), Limits(1000, 1000), None).__enter__(),
        lambda broker: list(broker.browse("t")),
        lambda broker: broker.catch_up("t", "g", from_start=False).__enter__(),
    ],
    ids=["topics", "join", "browse", "catch_up"],
)
def test_a_broker_that_is_down_gives_our_own_error(connect):
    settings = Settings(bootstrap_servers=(f"127.0.0.1:{free_port()}",), broker_timeout=2)
    with pytest.raises(BrokerError):
        connect(broker_for(settings))
