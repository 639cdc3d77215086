"""How long a fault holds up the daemons' output, measured with a trickle of posts.

    with Trickle(pipeline) as trickle:
        stall = trickle.measure(kafka.leader(pipeline.input).freeze)

Posts are written and timed over new connections, as the cluster's recovery is, so no
client's timeouts and no stale metadata are charged to the daemon.
"""

import bisect
import contextlib
import itertools
import json
import math
import random
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from devkit import kafka_probe as probe
from devkit.apache_kafka import wait_until

INTERVAL = 0.2  # seconds between two posts to a partition, and between two looks at the cluster
SLOW_TO_END = 1  # seconds; it takes milliseconds in a healthy cluster
FIRST_ID = 10**9  # clear of the numbers of any other posts in the topic
KEY_PREFIX = b"trickle"
KEYS_PER_PARTITION = 8  # so that the outputs spread over every partition too
WATCHER = {
    "group.id": "watcher",
    "enable.auto.commit": False,
    "isolation.level": "read_committed",
    "fetch.wait.max.ms": 50,
    "reconnect.backoff.max.ms": 500,
    "socket.connection.setup.timeout.ms": 1000,
    "socket.timeout.ms": 1500,
    "topic.metadata.refresh.interval.ms": 1000,
    "log_level": 0,
}


class Stall(NamedTuple):
    longest: float  # seconds for which some partition gave no output, even if the cluster was down
    after_recovery: float  # the longest part of such a wait in which the cluster was serving


@dataclass
class Post:
    key: bytes
    offered: float
    stored: float = math.inf
    arrived: float = math.inf


def stall_of(posts, serving):
    """`serving` has the start and end of each period in which the cluster served."""

    def served(start, end):
        return [max(0, min(end, until) - max(start, since)) for since, until in serving]

    longest = after_recovery = 0
    for post in posts:
        feeders_delay = sum(served(post.offered, post.stored))
        longest = max(longest, post.arrived - post.offered - feeders_delay)
        after_recovery = max([after_recovery, *served(post.stored, post.arrived)])
    return Stall(longest, after_recovery)


class Trickle(contextlib.AbstractContextManager):
    """While it is open, numbered posts go into every input partition of a pipeline."""

    def __init__(self, pipeline):
        self._pipeline, self._kafka = pipeline, pipeline.kafka
        self._posts = {}  # by id
        self._last_out = defaultdict(int)  # the highest id to have arrived, by key
        self._readable = defaultdict(list)  # by output partition: each stable offset, and when
        self._serving = []
        self._finishing, self._closing = threading.Event(), threading.Event()

    def __enter__(self):
        self._partitions = len(wait_until(self._input_leaders, "the input topic"))
        self._threads = ThreadPoolExecutor(self._partitions + 3)
        self._feeders = [self._threads.submit(self._feed, n) for n in range(self._partitions)]
        watches = self._watch_cluster, self._watch_offsets, self._watch_output
        self._watchers = [self._threads.submit(watch) for watch in watches]
        return self

    def __exit__(self, *_):
        self._finishing.set()
        self._closing.set()
        self._threads.shutdown()

    def measure(self, fault, linger=1):
        """Call `fault` once output flows, and watch until `linger` seconds after it flows again."""
        self.catch_up()
        start = time.monotonic()
        fault()
        self.catch_up()
        time.sleep(linger)
        self.catch_up()
        posts = [post for post in list(self._posts.values()) if start < post.arrived < math.inf]
        return stall_of(posts, self._serving)

    def catch_up(self):
        """Wait until every partition has taken a further post, and all posts so far are out."""
        asked = time.monotonic()

        def fed():
            posts = dict(self._posts)
            fresh = {n % self._partitions for n, post in posts.items() if post.offered > asked}
            return len(fresh) == self._partitions and posts

        self._wait_for_output(self._wait_until(fed, "the input partitions to take posts"))

    def finish(self):
        """Stop feeding, wait for the last outputs, and return the ids of all the posts."""
        self._finishing.set()
        self._wait_until(lambda: all(feeder.done() for feeder in self._feeders), "the last posts")
        self._wait_for_output(self._posts)
        return sorted(self._posts)

    def _wait_for_output(self, posts):
        """A lost post is the audit's to report, so a later one with its key stands in for it."""
        last_in = {post.key: number for number, post in posts.items()}
        self._wait_until(
            lambda: all(self._last_out[key] >= number for key, number in last_in.items()),
            "output from every partition",
        )

    def _wait_until(self, condition, what):
        def met():
            for thread in *self._feeders, *self._watchers:
                if thread.done():
                    thread.result()  # raises what ended it
            return condition()

        return wait_until(met, what, timeout=180)

    def _input_leaders(self):
        return self._kafka.leaders(self._pipeline.input)

    def _feed(self, partition):
        producer_id = random.SystemRandom().getrandbits(62)
        for sequence in itertools.count():
            if self._finishing.wait(INTERVAL):
                return
            number = FIRST_ID + sequence * self._partitions + partition
            key = b"%s-%d-%d" % (KEY_PREFIX, partition, sequence % KEYS_PER_PARTITION)
            value = json.dumps({"id": str(number), "text": f"Post {number} comes from London"})
            batch = probe.batch_of_one(key, value.encode(), producer_id, sequence)
            post = self._posts[number] = Post(key, offered=time.monotonic())
            while not self._append(partition, batch):
                if self._closing.wait(INTERVAL):
                    return
            post.stored = time.monotonic()

    def _append(self, partition, batch):
        leader = self._input_leaders().get(partition)
        return leader and probe.append(leader, self._pipeline.input, partition, batch)

    def _watch_cluster(self):
        """A transaction that the brokers are slow to end blocks readers, whatever clients do."""
        pipeline, was_serving, ending = self._pipeline, False, {}
        topics = pipeline.input, pipeline.output, pipeline.dead
        while not self._closing.wait(INTERVAL):
            asked = time.monotonic()
            ending = {each: ending.get(each, asked) for each in self._kafka.ending_transactions()}
            is_stuck = asked - min(ending.values(), default=asked) > SLOW_TO_END
            is_serving = not is_stuck and self._kafka.is_serving(topics, pipeline.group)
            if is_serving and not was_serving:
                self._serving.append([asked, math.inf])
            elif was_serving and not is_serving:
                self._serving[-1][1] = asked
            was_serving = is_serving

    def _watch_offsets(self):
        while not self._closing.wait(INTERVAL):
            for partition, offset in self._kafka.stable_offsets(self._pipeline.output).items():
                history = self._readable[partition]
                if not history or offset > history[-1][0]:
                    history.append((offset, time.monotonic()))

    def _watch_output(self):
        topic = self._pipeline.output
        partitions = wait_until(lambda: self._kafka.leaders(topic), "the output topic")
        config = WATCHER | {"bootstrap.servers": self._kafka.address}
        with contextlib.closing(Consumer(config)) as consumer:
            consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for n in partitions])
            while not self._closing.is_set():
                for record in consumer.consume(10_000, timeout=0.05):
                    if not record.error() and (record.key() or b"").startswith(KEY_PREFIX):
                        self._note_arrival(record)

    def _note_arrival(self, record):
        """It arrived when it became readable, however late our own consumer has come to it."""
        history = self._readable[record.partition()]
        first_past = bisect.bisect(history, (record.offset(), math.inf))
        readable = history[first_past][1] if first_past < len(history) else time.monotonic()
        number = int(json.loads(record.value())["id"])
        post = self._posts[number]
        post.arrived = min(post.arrived, readable)
        self._last_out[post.key] = max(self._last_out[post.key], number)
