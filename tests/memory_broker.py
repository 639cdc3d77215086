"""The broker contract in memory, for one member at a time, with failures to order."""

import time
import uuid
from collections import defaultdict, deque
from contextlib import nullcontext
from types import SimpleNamespace

import msgspec

from streamner.daemon.broker.contract import (
    FencedError,
    Fetched,
    MissingTopicError,
    OffsetGoneError,
    Partition,
    TooLargeError,
    Topic,
)
from streamner.daemon.broker.timings import MAX_POLL_INTERVAL

KAFKAS_LIMIT = 1_048_588
WEEK = 7 * 24 * 3600


class MemoryCluster:
    def __init__(self):
        self.logs = {}  # None stands for a transaction's marker
        self.firsts = {}  # the first offsets that retention has left
        self.limits = {}
        self.identities = {}
        self.committed = defaultdict(dict)  # by group
        self.holders = {}  # of transactional ids
        self.evicted = []
        self.tells_limits = True
        self.paused_until = 0
        self._scripts = defaultdict(deque)

    def create_topics(self, *names, partitions=2, config=None):
        """One that exists is made anew, and keeps the groups' offsets."""
        for name in names:
            self.limits[name] = (config or {}).get("max.message.bytes", KAFKAS_LIMIT)
            self.identities[name] = f"memory/{uuid.uuid4()}"
            for number in range(partitions):
                self.logs[Partition(name, number)], self.firsts[Partition(name, number)] = [], 0

    def append(self, partition, record):
        log, fields = self.logs[partition], msgspec.structs.asdict(record)
        fields["timestamp"] = record.timestamp or int(time.time() * 1000)
        where = {"topic": partition.topic, "partition": partition.number, "offset": len(log)}
        log.append(SimpleNamespace(**fields, **where))

    def script(self, call, *steps):
        """Each coming call of this name first takes a step: an error, a function, or None."""
        self._scripts[call].extend(steps)

    def reached(self, call):
        step = self._scripts[call].popleft() if self._scripts[call] else None
        if isinstance(step, Exception):
            raise step
        return step() if step else None


class MemoryBroker:
    request_limit = None
    max_poll_interval = MAX_POLL_INTERVAL

    def __init__(self, cluster, settings):
        self._cluster = cluster
        self._settings = settings

    def topics(self):
        self._cluster.reached("connect")
        return nullcontext(MemoryTopics(self._cluster))

    def reader(self, group=None):
        return nullcontext(MemoryReader(self._cluster, group))

    def member(self, listener):
        return nullcontext(MemoryMember(self._cluster, self._settings, listener))

    def producer(self, largest):
        return nullcontext(MemoryProducer(self._cluster))

    def transactional_producer(self, largest, transactional_id, least_timeout=0):
        return nullcontext(MemoryProducer(self._cluster, transactional_id, max(4, least_timeout)))


class MemoryTopics:
    def __init__(self, cluster):
        self._cluster = cluster

    def describe(self, needs):
        cluster = self._cluster
        cluster.reached("describe")
        if missing := set(needs) - set(cluster.limits):
            raise MissingTopicError(f"Topic {min(missing)} does not exist.")
        names = [partition.topic for partition in cluster.logs]
        return {name: Topic(names.count(name), cluster.identities[name]) for name in needs}

    def size_limit(self, topic):
        return self._cluster.limits[topic] if self._cluster.tells_limits else KAFKAS_LIMIT

    def offsets_retention(self):
        return WEEK

    def evict(self, group, member_id):
        self._cluster.evicted.append(member_id)

    def abort_expired(self, id_prefix, topic):
        self._cluster.reached("abort_expired")


class MemoryReader:
    def __init__(self, cluster, group):
        self._cluster = cluster
        self._bookmarks = cluster.committed[group]
        self._positions = {}

    def bookmarks(self, partitions):
        self._cluster.reached("bookmarks")
        return {p: self._bookmarks[p] for p in partitions if p in self._bookmarks}

    def extents(self, partitions):
        return {p: range(self._cluster.firsts[p], len(self._cluster.logs[p])) for p in partitions}

    def read_from(self, offsets):
        self._positions = dict(offsets)

    def poll(self, max_records):
        records = []
        for partition, extent in self.extents(self._positions).items():
            if not extent.start <= self._positions[partition] <= extent.stop:
                raise OffsetGoneError(partition)
            for record in self._cluster.logs[partition][self._positions[partition] :]:
                if len(records) < max_records:
                    records += [record] if record else []
                    self._positions[partition] += 1
        return Fetched(records, dict(self._positions))

    def commit(self, bookmarks):
        self._cluster.reached("commit")
        self._bookmarks |= bookmarks


class MemoryMember(MemoryReader):
    def __init__(self, cluster, settings, listener):
        super().__init__(cluster, settings.group_id)
        self._share = [p for p in cluster.logs if p.topic in settings.input_topic]
        self._unaware = listener
        self._id = uuid.uuid4().hex

    def member_id(self):
        return self._id

    def generation(self):
        return self._bookmarks

    def ends(self):
        return {p: extent.stop for p, extent in self.extents(self._positions).items()}

    def poll(self, max_records):
        if self._unaware and not self._cluster.reached("join"):
            self._unaware.assigned(self._share)
            self._unaware = None
        if not self._positions:
            self._cluster.reached("unplaced")
            return Fetched([], {})
        self._cluster.reached("read")
        before, fetched = dict(self._positions), super().poll(max_records)
        if before == fetched.offsets == {p: at.offset for p, at in self._bookmarks.items()}:
            self._cluster.reached("idle")
        return fetched


class MemoryProducer:
    def __init__(self, cluster, transactional_id=None, timeout=None):
        self.timeout = timeout
        self._cluster = cluster
        self._id = transactional_id
        self._unwritten = []
        cluster.holders[transactional_id] = self

    def begin(self, bookmarks, generation):
        if self._cluster.holders[self._id] is not self:
            raise FencedError
        self._commit_offsets = lambda: generation.update(bookmarks)

    def send(self, topic, records, partitions):
        self._cluster.reached("publish")
        for record, place in zip(records, partitions, strict=True):
            if record.size > self._cluster.limits[topic]:
                raise TooLargeError(topic, record.size)
            self._unwritten.append((Partition(topic, place), record))
            if not self._id:
                self._write()

    def confirm(self, seconds):
        return not self._cluster.reached("confirm")

    def paused_until(self):
        return self._cluster.paused_until

    def commit(self):
        self._cluster.reached("commit")
        self._write()
        self._commit_offsets()

    def _write(self):
        for partition, record in self._unwritten:
            self._cluster.append(partition, record)
        self._unwritten.clear()
