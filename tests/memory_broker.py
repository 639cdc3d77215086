"""The broker contract in memory, for one member at a time, with failures to order."""

import time
from collections import defaultdict, deque
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import msgspec

from streamner.daemon.broker.contract import Fetched, Partition, TooLargeError
from streamner.daemon.broker.partitioner import Partitioner
from streamner.errors import StreamnerError

KAFKAS_LIMIT = 1_048_588


class MemoryCluster:
    def __init__(self):
        self.logs = {}
        self.limits = {}
        self.committed = defaultdict(dict)  # by group
        self.holders = {}  # of transactional ids
        self.tells_limits = True
        self._scripts = defaultdict(deque)

    def create_topics(self, *names, partitions=2, config=None):
        for name in names:
            self.limits[name] = (config or {}).get("max.message.bytes", KAFKAS_LIMIT)
            self.logs |= {Partition(name, number): [] for number in range(partitions)}

    def partitions_of(self, *topics):
        if missing := set(topics) - set(self.limits):
            raise StreamnerError(f"Topic {min(missing)} does not exist.")
        return [partition for partition in self.logs if partition.topic in topics]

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
        if step:
            step()


class MemoryBroker:
    def __init__(self, cluster, settings):
        self._cluster = cluster
        self._settings = settings

    def topics(self):
        self._cluster.reached("connect")
        return nullcontext(MemoryTopics(self._cluster))

    def join(self, listener, limits, transactional_id):
        cluster, group = self._cluster, self._settings.group_id
        source = MemorySource(
            cluster, self._settings.input_topic, cluster.committed[group], listener
        )
        return nullcontext((source, MemorySink(cluster, group, transactional_id)))

    def browse(self, topic):
        return iter(MemorySource(self._cluster, [topic], {}).take().records)

    def catch_up(self, topic, group, *, from_start):
        offsets = {} if from_start else self._cluster.committed[group]
        backlog = MemorySource(self._cluster, [topic], offsets).take()
        sink = MemorySink(self._cluster, group, None)
        return nullcontext((iter([backlog] if backlog.records else []), sink))


class MemoryTopics:
    def __init__(self, cluster):
        self._cluster = cluster

    def partitions(self, needs):
        self._cluster.reached("partitions")
        return {topic: len(self._cluster.partitions_of(topic)) for topic in needs}

    def size_limit(self, topic):
        return self._cluster.limits[topic] if self._cluster.tells_limits else KAFKAS_LIMIT


class MemorySource:
    def __init__(self, cluster, topics, offsets, listener=None):
        self._cluster = cluster
        self._positions = {each: offsets.get(each, 0) for each in cluster.partitions_of(*topics)}
        self._unaware = listener

    def read(self, max_records):
        if self._unaware:
            self._unaware.assigned(list(self._positions))
            self._unaware = None
        self._cluster.reached("read")
        fetched = self.take(max_records)
        if not fetched.records:
            self._cluster.reached("idle")
        return fetched

    def take(self, max_records=None):
        logs = self._cluster.logs
        unread = [record for each, at in self._positions.items() for record in logs[each][at:]]
        records = unread[:max_records]
        offsets = {Partition(r.topic, r.partition): r.offset + 1 for r in records}
        self._positions |= offsets
        return Fetched(records, offsets)

    def lag(self):
        return {each: len(self._cluster.logs[each]) - at for each, at in self._positions.items()}


class MemorySink:
    def __init__(self, cluster, group, transactional_id):
        self._cluster = cluster
        self._group = group
        self._id = transactional_id
        self._partitioner = Partitioner()
        self._unwritten = []
        cluster.holders[transactional_id] = self

    @contextmanager
    def transaction(self):
        try:
            yield
        finally:
            self._unwritten.clear()

    def publish(self, topic, records):
        if not records:
            return
        self._cluster.reached("publish")
        if self._id and self._cluster.holders[self._id] is not self:
            raise StreamnerError("Another instance has taken the transactional id.")
        places = self._partitioner.place(topic, records, len(self._cluster.partitions_of(topic)))
        for record, place in zip(records, places, strict=True):
            if record.size() > self._cluster.limits[topic]:
                raise TooLargeError(topic, record.size())
            self._unwritten.append((Partition(topic, place), record))
            if not self._id:
                self._write()

    def commit(self, offsets):
        self._cluster.reached("commit")
        self._write()
        self._cluster.committed[self._group] |= offsets

    def _write(self):
        for partition, record in self._unwritten:
            self._cluster.append(partition, record)
        self._unwritten.clear()
