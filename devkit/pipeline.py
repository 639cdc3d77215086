"""Real daemons on topics of their own, watched through an independent client, librdkafka."""

import contextlib
import json
import os
import re
import subprocess
import sys
import urllib.error
import urllib.request
import uuid
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from prometheus_client.parser import text_string_to_metric_families

from devkit.apache_kafka import wait_until
from streamner.model.directory import load_model, save_model

LIBRARIES = "kafka-python", "librdkafka"
DELIVERIES = "at-least-once", "exactly-once"
# A dead member is noticed sooner than by default, and a busy machine's transactions get longer.
IMPATIENT = "session_timeout_ms=4000,heartbeat_interval_ms=500,transaction_timeout_ms=8000"
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def fetch(url):
    """The status and body of an answer; status 0 if there is none."""
    try:
        with DIRECT.open(url, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, ""
    except OSError:
        return 0, ""


def tweets(count, start=0):
    """Numbered, and in sorted order."""
    return [f"Tweet {number:07} comes from London" for number in range(start, start + count)]


def renamed_model(name, folder):
    """Save the shipped model under another name, and return its id."""
    return save_model(load_model().with_about(name=name), folder).id


class Daemon:
    def __init__(self, command, log_file, env=None):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | (env or {}))

    @property
    def log(self):
        return self._log_file.read_text()

    def events(self, name):
        whole_lines = self.log.split("\n")[:-1]
        entries = [json.loads(line) for line in whole_lines if line.startswith("{")]
        return [entry for entry in entries if entry["event"] == name]

    def wait_until(self, condition, what, timeout=90):
        def met():
            result = condition()
            assert result or self.process.poll() is None, f"the daemon has exited:\n{self.log}"
            return result

        try:
            return wait_until(met, what, timeout, interval=0.2)
        except TimeoutError as error:
            raise TimeoutError(f"{error}:\n{self.log}") from None

    @property
    def port(self):
        return self.wait_until(lambda: self.events("started"), "a start")[0]["port"]

    def get(self, path):
        return fetch(f"http://127.0.0.1:{self.port}{path}")

    def wait_for_status(self, path, status):
        self.wait_until(lambda: self.get(path)[0] == status, f"{path} to give {status}")

    def ready(self):
        self.wait_for_status("/readyz", 200)
        return self

    def samples(self, name):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        return [s for family in families for s in family.samples if s.name == f"streamner_{name}"]

    def metric(self, name, **labels):
        """The sum of the series with these labels."""
        return sum(s.value for s in self.samples(name) if labels.items() <= s.labels.items())

    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6

    def handled(self, count, timeout=90):
        self.wait_until(lambda: self.metric("records_total") >= count, f"{count} records", timeout)
        return self

    def exit_status(self):
        return self.process.wait(90)

    def last_words(self):
        """The message of a daemon that must fail cleanly."""
        assert self.exit_status() == 1
        assert "Traceback" not in self.log
        return self.log.splitlines()[-1]

    def stop(self):
        self.process.terminate()
        return self.exit_status()


class Pipeline(contextlib.AbstractContextManager):
    def __init__(self, kafka, folder, client_library="kafka-python"):
        self.kafka = kafka
        self.client_library = client_library
        self.group = uuid.uuid4().hex[:8]
        self.input, self.output, self.dead = (f"{self.group}.{t}" for t in ("in", "out", "dead"))
        self._folder = folder
        self._daemons = []
        self._partitions = 1
        # Never a member. The admin client can crash if asked about a group as the broker restarts.
        config = {"bootstrap.servers": kafka.address, "group.id": self.group, "log_level": 0}
        self._onlooker = Consumer(
            config | {"reconnect.backoff.max.ms": 500, "retry.backoff.ms": 20}
        )

    def __exit__(self, *_):
        for daemon in self._daemons:
            daemon.process.kill()
            daemon.process.wait()
        self._onlooker.close()

    def create(self, partitions=2, output_config=None):
        self._partitions = partitions
        self.kafka.create_topics(self.input, self.dead, partitions=partitions)
        self.kafka.create_topics(self.output, partitions=partitions, config=output_config)
        return self

    def flags(self, **settings):
        """The flags for these topics. A setting of None is left out."""
        defaults = {
            "bootstrap_servers": self.kafka.address,
            "input_topic": self.input,
            "output_topic": self.output,
            "dead_letter_topic": self.dead,
            "group_id": self.group,
            "metrics_port": 0,
            "client": IMPATIENT,
            "client_library": self.client_library,
        }
        return [
            f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
            for name, value in (defaults | settings).items()
            if value is not None
        ]

    def serve(self, program=("-m", "streamner"), env=None, **settings):
        return self.run([sys.executable, *program, "serve", *self.flags(**settings)], env)

    def run(self, command, env=None):
        log_file = self._folder / f"{self.group}-{len(self._daemons)}.log"
        self._daemons.append(Daemon(command, log_file, env))
        return self._daemons[-1]

    def producer(self, **config):
        defaults = {
            "bootstrap.servers": self.kafka.address,
            "enable.idempotence": True,
            "partitioner": "murmur2_random",
            "message.max.bytes": 8 << 20,
            "log_level": 0,
        }
        return Producer(defaults | {key.replace("_", "."): value for key, value in config.items()})

    def send(self, records, topic=None, **config):
        """Each record is a value, or the arguments of librdkafka's `produce`."""
        failures = []

        def report(error, _):
            if error:
                failures.append(error)

        producer = self.producer(**config)
        for record in records:
            arguments = record if isinstance(record, dict) else {"value": record}
            while True:
                with contextlib.suppress(BufferError):
                    producer.produce(topic or self.input, on_delivery=report, **arguments)
                    break
                producer.poll(0.1)
        assert producer.flush(120) == 0
        assert not failures

    def stream(self, topic, isolation="read_committed"):
        """Every record that is in a topic now."""
        config = {"bootstrap.servers": self.kafka.address, "group.id": "audit", "log_level": 0}
        config |= {"enable.auto.commit": False, "enable.partition.eof": True}
        config |= {"isolation.level": isolation, "fetch.wait.max.ms": 20}
        with contextlib.closing(Consumer(config | {"fetch.queue.backoff.ms": 20})) as consumer:
            unread = set(consumer.list_topics(topic).topics[topic].partitions)
            consumer.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unread])
            while unread:
                record = consumer.poll(60)
                if record.error() is None:
                    yield record
                else:
                    assert record.error().code() == KafkaError._PARTITION_EOF, record.error()
                    unread.discard(record.partition())

    def read(self, topic, **options):
        return list(self.stream(topic, **options))

    def messages(self):
        return [json.loads(record.value()) for record in self.stream(self.output)]

    def texts(self):
        return sorted(message["text"] for message in self.messages())

    def committed(self):
        """The sum of the group's offsets, which is -1 while the broker cannot say."""
        partitions = [TopicPartition(self.input, number) for number in range(self._partitions)]
        try:
            return sum(max(0, tp.offset) for tp in self._onlooker.committed(partitions, timeout=10))
        except KafkaException:
            return -1

    def members(self):
        return self.kafka.admin.describe_consumer_groups([self.group])[self.group].result().members
