"""`streamner serve` in its own process, on librdkafka's mock cluster, which needs no Java."""

import os
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition

from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError, UsageError
from streamner.formats.posts import Post
from streamner.messages.message import Message

# The mock keeps about 5 MB of each partition, and an output can be many times its input.
BYTES_IN_FLIGHT = 400_000
PATIENCE_SECONDS = 180
# It speaks an old protocol, and answers a waiting fetch only when the wait is over.
MOCK_CLIENT = "api_version=2.3,fetch_max_wait_ms=5"


class Pipeline:
    def __init__(self, resources: ExitStack, flags: Sequence[str]) -> None:
        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 0})
        [broker] = self._producer.list_topics().brokers.values()
        address = f"{broker.host}:{broker.port}"
        self._settings = Settings(bootstrap_servers=(address,))
        topics = {t: self._producer.list_topics(t).topics[t] for t in self._settings.topics}

        reader = {"bootstrap.servers": address, "group.id": "demo", "enable.auto.commit": False}
        consumer = Consumer(reader | {"fetch.wait.max.ms": 5, "log_level": 0})
        self._consumer = resources.enter_context(closing(consumer))
        written = [(t, n) for t in self._settings.written_topics for n in topics[t].partitions]
        consumer.assign([TopicPartition(topic, n, OFFSET_BEGINNING) for topic, n in written])

        serve = ["serve", "--bootstrap-servers", address, "--metrics-port", "0", *flags]
        self._log = resources.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        self._daemon = subprocess.Popen(
            [sys.executable, "-P", "-m", "streamner", *serve, "--client", MOCK_CLIENT],
            stderr=self._log,
            # Settings that are meant for a real broker must not reach this one.
            env={name: text for name, text in os.environ.items() if "STREAMNER_" not in name},
        )
        resources.enter_context(self._daemon)
        resources.callback(self._daemon.terminate)

    def tag(self, posts: Iterable[Post]) -> Iterator[Message]:
        """Each post's message, in order. Fails if one does not come out."""
        in_flight: deque[tuple[bytes, int]] = deque()
        arrived: dict[bytes, Message] = {}
        numbered, size = enumerate(posts), 0
        while True:
            for number, post in numbered:
                key = b"%d" % number
                value = msgspec.json.encode({"text": post.text, "lang": post.lang})
                self._producer.produce(self._settings.input_topic[0], value, key)
                in_flight.append((key, len(value)))
                if (size := size + len(value)) > BYTES_IN_FLIGHT:
                    break
            if not in_flight:
                return
            self._receive(arrived)
            while in_flight and in_flight[0][0] in arrived:
                key, length = in_flight.popleft()
                size -= length
                yield arrived.pop(key)

    def _receive(self, arrived: dict[bytes, Message]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (records := self._consumer.consume(10_000, timeout=0.01)):
            if self._daemon.poll() is not None:
                self._log.seek(0)
                last_line = self._log.read().strip().rpartition("\n")[2]
                error = UsageError if self._daemon.returncode == 2 else StreamnerError
                raise error(last_line.removeprefix("Error: ") or "The daemon was killed.")
            if time.monotonic() > deadline:
                raise StreamnerError("Some tweets never came out: run the demo again.")
        for record in records:
            if record.error() or record.topic() != self._settings.output_topic:
                problem = record.error() or "its output is over a megabyte; shorten it"
                raise StreamnerError(f"A tweet did not come out: {problem}.")
            arrived[record.key() or b""] = _decode(record.value() or b"")


@contextmanager
def open_pipeline(flags: Sequence[str]) -> Iterator[Pipeline]:
    """Takes further flags for `streamner serve`, and returns once a tweet has come through."""
    with ExitStack() as resources:
        pipeline = Pipeline(resources, flags)
        list(pipeline.tag([Post("Is anybody there?")]))
        yield pipeline


_decode = msgspec.json.Decoder(Message).decode
