"""The real loop and tagger, on a broker in memory and a clock that only sleeping moves."""

import json
import signal
import time

from prometheus_client.parser import text_string_to_metric_families

from devkit.pipeline import fetch
from streamner.daemon import service
from streamner.daemon.broker.contract import Bookmark, Partition
from streamner.daemon.records import Outgoing
from streamner.daemon.settings import Settings
from streamner.messages.settings import TaggingSettings
from tests.memory_broker import MemoryBroker, MemoryCluster

INPUT, OUTPUT, DEAD = (Partition(t, 0) for t in ("tweets", "tweets.tagged", "tweets.dead-letters"))


class Clock:
    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def stop():
    signal.raise_signal(signal.SIGTERM)


class Rig(MemoryCluster):
    def __init__(self, logs):
        super().__init__()
        self.clock = Clock()
        self._logs = logs
        self.create_topics(INPUT.topic, OUTPUT.topic, DEAD.topic, partitions=1)

    def send(self, *values):
        for value in values:
            self.append(INPUT, Outgoing(value.encode("latin-1"), None, []))

    def serve(self, reread=TaggingSettings, **settings):
        """Until the input and any script for `idle` have run out."""
        self.script("idle", self._scrape_and_stop)
        settings = Settings(bootstrap_servers=("memory",), metrics_port=0, **settings)
        service.Daemon(MemoryBroker(self, settings), settings, reread).run()

    def reload(self):
        """As a step of `idle`: the daemon stays idle until the reload has ended."""

        def ended():
            return len(self.events("reloaded") + self.events("reload failed"))

        def wait(before=ended()):  # noqa: B008
            if ended() == before:
                time.sleep(0.01)
                self._scripts["idle"].appendleft(wait)

        signal.raise_signal(signal.SIGHUP)
        wait()

    def events(self, name):
        return [entry for entry in self._logs if entry["event"] == name]

    def delays(self):
        return [event["retry_seconds"] for event in self.events("connection failed")]

    def get(self, path):
        return fetch(f"http://127.0.0.1:{self.events('started')[0]['port']}{path}")

    def metric(self, name):
        return sum(sample.value for sample in self._samples if sample.name == f"streamner_{name}")

    def watched(self):
        name = "streamner_watched_entities_total"
        return {x.labels["id"]: x.value for x in self._samples if x.name == name}

    def messages(self):
        return [json.loads(record.value) for record in self.logs[OUTPUT]]

    def texts(self):
        return [message["text"] for message in self.messages()]

    def offset(self):
        return self.committed["streamner"].get(INPUT, Bookmark(0)).offset

    def _scrape_and_stop(self):
        families = text_string_to_metric_families(self.get("/metrics")[1])
        self._samples = [sample for family in families for sample in family.samples]
        stop()
