"""What every `Broker` must do. The one in memory stands in for Kafka in the loop's quick tests."""

import functools
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from unittest.mock import Mock

import pytest

from devkit.apache_kafka import free_port, wait_until
from devkit.pipeline import LIBRARIES
from streamner.daemon.background import in_background
from streamner.daemon.broker.contract import (
    Bookmark,
    BrokerError,
    FencedError,
    Listener,
    OffsetGoneError,
    Partition,
    Sizes,
    TooLargeError,
)
from streamner.daemon.broker.kafka_python import topics as kafka_python_topics
from streamner.daemon.broker.libraries import broker_for
from streamner.daemon.delivery.backlog import browse
from streamner.daemon.delivery.sink import Sink, TransactionalSink
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError
from tests.memory_broker import KAFKAS_LIMIT, WEEK, MemoryBroker, MemoryCluster

SMALL_LIMIT = 2000
LARGEST = Sizes(KAFKAS_LIMIT, SMALL_LIMIT)
PATIENT = {"transaction_timeout_ms": 30_000}


class Rig:
    """A broker, with an input of two partitions, an output of three, and a small third topic."""

    def __init__(self, cluster, address, make_broker, **settings):
        self.name = uuid.uuid4().hex[:8]
        self.input, self.output, self.small = (f"{self.name}.{t}" for t in ("in", "out", "small"))
        self.first, self.second = Partition(self.input, 0), Partition(self.input, 1)
        cluster.create_topics(self.input, partitions=2)
        cluster.create_topics(self.output, partitions=3)
        cluster.create_topics(self.small, partitions=1, config={"max.message.bytes": SMALL_LIMIT})
        where = {"bootstrap_servers": (address,), "input_topic": (self.input,)}
        self.broker = make_broker(Settings(group_id=self.name, client=PATIENT, **where, **settings))
        with self.broker.topics() as topics:
            self.seen = topics.describe(
                dict.fromkeys([self.input, self.output, self.small], "READ")
            )

    @contextmanager
    def member(self):
        listener = Mock(Listener)
        with self.broker.member(listener) as member:
            while not listener.assigned.called:
                assert member.poll(100) == ([], {})
            assert sorted(listener.assigned.call_args.args[0]) == [self.first, self.second]
            yield member

    @contextmanager
    def sink(self, member=None, transactional_id=None):
        if transactional_id:
            with self.broker.transactional_producer(LARGEST, transactional_id) as producer:
                yield TransactionalSink(producer, member, self.seen, 15)
        else:
            with self.broker.producer(LARGEST) as producer:
                yield Sink(producer, member, self.seen, 15)

    def send(self, *values):
        """With no key, they all go to partition 0."""
        with self.sink() as sink:
            sink.publish(self.input, outgoing(*values))

    def records(self, topic):
        return list(browse(self.broker, topic, 15))

    def values(self, topic):
        return [record.value for record in self.records(topic)]


@pytest.fixture(params=["memory", *LIBRARIES])
def rig(request):
    if request.param == "memory":
        cluster = MemoryCluster()
        return Rig(cluster, "memory", functools.partial(MemoryBroker, cluster))
    kafka = request.getfixturevalue("kafka")
    return Rig(kafka, kafka.address, broker_for, client_library=request.param)


@pytest.fixture
def transactional_id(rig, delivery):
    return rig.name if delivery == "exactly-once" else None


def outgoing(*values):
    return [Outgoing(value, None, []) for value in values]


def read(reader, max_records=100):
    """The next batch that has any records."""
    return wait_until(
        lambda: (found := reader.poll(max_records)).records and found, "it", interval=0
    )


def deliver(sink, offsets, batches):
    sink.begin(offsets)
    for topic, records in batches.items():
        sink.publish(topic, records)
    sink.commit()


def test_topics_tell_their_partitions_and_limits_and_a_missing_one_is_incurable(rig):
    assert [topic.partitions for topic in rig.seen.values()] == [2, 3, 1]
    assert len({topic.identity for topic in rig.seen.values()}) == 3
    with rig.broker.topics() as topics:
        assert list(map(topics.size_limit, [rig.input, rig.small])) == [KAFKAS_LIMIT, SMALL_LIMIT]
        assert topics.offsets_retention() == WEEK
        with pytest.raises(StreamnerError, match="Topic absent does not exist"):
            topics.describe({"absent": "READ"})


def test_a_record_comes_back_whole_and_is_stamped_if_it_has_no_time(rig):
    started_ms = int(time.time() * 1000)
    headers = [("trace", b"\xff"), ("trace", b""), ("clé", b"2")]
    with rig.sink() as sink:
        sink.publish(rig.input, [Outgoing(b"\x00a", b"21", headers, 1234), *outgoing(b"")])
    with rig.member() as member:
        member.read_from({rig.first: 0})
        [first], [second] = read(member, 1).records, read(member, 1).records

    assert (first.topic, first.partition, first.offset, first.timestamp) == (rig.input, 0, 0, 1234)
    assert (first.key, first.value, first.headers) == (b"21", b"\x00a", headers)
    assert (second.offset, second.key, second.value, second.headers) == (1, None, b"", [])
    assert second.timestamp >= started_ms


def test_more_than_a_batch_is_written_whole_and_in_order(rig):
    values = [b"%0500d" % number for number in range(60)]
    with rig.broker.producer(Sizes(record=2000, batch=2000)) as producer:
        producer.send(rig.output, outgoing(*values), [0, 0, 1] * 20)
        wait_until(lambda: producer.confirm(1), "the confirmation", interval=0)
    records = sorted(rig.records(rig.output), key=lambda record: record.partition)
    assert [r.value for r in records] == sorted(values, key=lambda value: int(value) % 3 == 2)


def test_keys_go_where_java_puts_them_and_keyless_batches_take_turns(rig):
    with rig.sink() as sink:
        for batch in outgoing(b"a", b"b"), outgoing(b"c"):
            sink.publish(rig.output, batch)
        sink.publish(rig.output, [Outgoing(key, key, []) for key in (b"21", b"foobar", b"abc")])

    places = {record.value: record.partition for record in rig.records(rig.output)}
    hashes = {b"21": -973932308, b"foobar": -790332482, b"abc": 479470107}  # Java's murmur2
    by_java = {key: (hashed & 0x7FFFFFFF) % 3 for key, hashed in hashes.items()}
    assert places == {b"a": 0, b"b": 0, b"c": 1} | by_java


def test_a_member_reads_from_where_it_is_told_and_its_bookmarks_last(rig, transactional_id):
    both = [rig.first, rig.second]
    rig.send(b"a", b"b", b"c")
    with rig.member() as member, rig.sink(member, transactional_id) as sink:
        assert member.member_id()
        assert member.bookmarks(both) == {}
        assert member.extents(both) == {rig.first: range(3), rig.second: range(0)}
        assert member.poll(100) == ([], {})
        member.read_from({rig.first: 0})
        records, offsets = read(member, max_records=2)
        assert ([record.value for record in records], offsets) == ([b"a", b"b"], {rig.first: 2})
        assert member.ends() == {rig.first: 3}
        deliver(sink, offsets, {rig.output: outgoing(b"A", b"B")})

        member.read_from({rig.first: 1})
        assert [record.value for record in read(member).records] == [b"b", b"c"]
        expected = {rig.first: Bookmark(2, rig.seen[rig.input].identity)}
        assert member.bookmarks(both) == expected
    with rig.broker.reader(rig.name) as reader:
        assert reader.bookmarks(both) == expected
    assert rig.values(rig.output) == [b"A", b"B"]


def test_an_offset_that_a_partition_does_not_hold_is_reported(rig):
    with rig.member() as member:
        member.read_from({rig.second: 7})
        with pytest.raises(OffsetGoneError, match=str(rig.second)):
            read(member)


def test_too_large_a_record_is_named_and_undoes_only_a_transaction(rig, transactional_id):
    large = Outgoing(b"a", None, [("h", bytes(2 * SMALL_LIMIT))])
    with rig.member() as member:
        with rig.sink(member, transactional_id) as sink, pytest.raises(TooLargeError) as refusal:
            deliver(sink, {rig.first: 1}, {rig.output: outgoing(b"A"), rig.small: [large]})
        assert member.bookmarks([rig.first]) == {}

    assert (refusal.value.topic, refusal.value.size) == (rig.small, large.size)
    assert refusal.value.alone
    assert rig.values(rig.output) == ([] if transactional_id else [b"A"])


@pytest.mark.parametrize("rig", ["kafka-python"], indirect=True)
def test_each_record_keeps_its_own_outcome_when_a_batch_is_split(rig):
    values = [b"%100d" % number for number in range(100)]
    large = Outgoing(bytes(2 * SMALL_LIMIT), None, [])
    with rig.broker.producer(Sizes(KAFKAS_LIMIT, KAFKAS_LIMIT)) as producer:
        sink = Sink(producer, None, rig.seen, 15)
        sink.publish(rig.small, outgoing(*values))
        assert rig.values(rig.small) == values
        with pytest.raises(TooLargeError) as refusal:
            sink.publish(rig.small, [*outgoing(b"a", b"b"), large])

    assert refusal.value.size == large.size
    assert rig.values(rig.small) == [*values, b"a", b"b"]


def test_taking_a_transactional_id_ends_its_last_holder(rig):
    with (
        rig.member() as member,
        rig.sink(member, rig.name) as stale,
        rig.sink(member, rig.name),
        pytest.raises(FencedError),
    ):
        deliver(stale, {rig.first: 1}, {rig.output: outgoing(b"A")})
    assert rig.values(rig.output) == []


@pytest.mark.parametrize("rig", LIBRARIES, indirect=True)
def test_a_producer_that_is_fenced_in_mid_transaction_gives_our_own_error(rig):
    with rig.member() as member, rig.sink(member, rig.name) as stale:
        stale.begin({rig.first: 1})
        with rig.sink(member, rig.name):
            stale.producer.send(rig.output, outgoing(b"A", b"B"), [0, 1])
            time.sleep(1)  # so that the refusal and the failed records are reported together
            with pytest.raises(BrokerError):
                stale.producer.confirm(30)


@pytest.mark.parametrize("rig", ["kafka-python"], indirect=True)
def test_only_our_own_expired_transactions_are_aborted(rig, kafka, monkeypatch):
    writers = {f"{rig.name}-1": rig.small, f"a{rig.name}": rig.output, f"b{rig.name}": rig.small}
    with rig.member() as member, rig.broker.topics() as topics, ExitStack() as sinks:
        for name, topic in writers.items():
            sink = sinks.enter_context(rig.sink(member, name))
            sink.begin({rig.first: 1})
            sink.publish(topic, outgoing(b"A"))
        topics.abort_expired(f"{rig.name}-", rig.output)
        assert list(map(kafka.is_in_transaction, writers)) == [True, True, True]

        monkeypatch.setattr(kafka_python_topics, "time", Mock(time=lambda: time.time() + 60))
        topics.abort_expired(f"{rig.name}-", rig.output)
        assert list(map(kafka.is_in_transaction, writers)) == [False, False, True]


@pytest.mark.parametrize("rig", LIBRARIES, indirect=True)
def test_an_evicted_member_commits_nothing(rig, transactional_id):
    with rig.member() as member, rig.sink(member, transactional_id) as sink:
        with rig.broker.topics() as topics:
            topics.evict(rig.name, member.member_id())
        time.sleep(1.5)  # its heartbeat finds out, and it forgets who it was
        with pytest.raises(BrokerError):
            deliver(sink, {rig.first: 1}, {})
    with rig.broker.reader(rig.name) as reader:
        assert reader.bookmarks([rig.first]) == {}


@pytest.mark.both_clients
def test_nothing_waits_behind_a_commit_that_a_frozen_broker_never_answers(kafka, client_library):
    rig = Rig(kafka, kafka.address, broker_for, client_library=client_library, broker_timeout=3)
    bookmarks = {rig.first: Bookmark(0, "")}
    with rig.member() as member:
        member.read_from({rig.first: 0})
        calls = member.member_id, member.ends, lambda: member.poll(1), lambda: member.read_from({})
        with kafka.frozen():
            with pytest.raises(BrokerError):
                member.commit(bookmarks)
            for call in calls:
                with suppress(BrokerError):
                    in_background(call).result(30)


@pytest.mark.both_clients
@pytest.mark.parametrize(
    "connect",
    [lambda broker: broker.topics(), lambda broker: broker.transactional_producer(LARGEST, "id")],
    ids=["topics", "producer"],
)
def test_a_broker_that_is_down_gives_our_own_error(connect, client_library):
    down = {"bootstrap_servers": (f"127.0.0.1:{free_port()}",), "broker_timeout": 2}
    broker = broker_for(Settings(client_library=client_library, **down))
    with pytest.raises(BrokerError), connect(broker):
        pass
