"""Every metric. Work is counted once committed, so the totals agree with the topics."""

import time
from collections import Counter as Tally
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    ProcessCollector,
    disable_created_metrics,
)
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from streamner.daemon.batch import OUTCOMES, Batch
from streamner.messages.message import Message
from streamner.tagging.tagger import Tagger

STAGES = ("decode", "tag", "encode", "publish", "commit")
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
DELAYS = (*SECONDS[2:], 60, 300, 1800, 3600, 21600, 86400)
CONFIDENCES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)
MAX_TYPES = 100  # a list of names may hold any number of types
OTHER_TYPES = "(others)"


class Histogram(Collector):
    """Takes a batch of values at once; the library's own costs a microsecond for each."""

    def __init__(self, name: str, documentation: str, bounds: Sequence[float]) -> None:
        self._name = name
        self._documentation = documentation
        self._bounds = np.array([*bounds, np.inf])
        self._totals = np.zeros(len(self._bounds)), 0.0  # replaced whole, as a scrape may be on

    def observe(self, values: Sequence[float] | np.ndarray) -> None:
        values = np.asarray(values, dtype=float)
        counts, total = self._totals
        buckets = np.bincount(self._bounds.searchsorted(values), minlength=len(counts))
        self._totals = counts + buckets, total + float(values.sum())

    def collect(self) -> Iterator[HistogramMetricFamily]:
        counts, total = self._totals
        buckets = list(zip(map(floatToGoString, self._bounds), counts.cumsum(), strict=True))
        yield HistogramMetricFamily(self._name, self._documentation, buckets, total)


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector("streamner", registry=self.registry)
        counter, gauge, histogram = self._counter, self._gauge, self._histogram

        self.records = counter("records", "Input records, by how they ended.", "outcome", "reason")
        self.tweets = counter("tweets", "Posts published.")
        self.deletions = counter("deletions", "Deletions published.")
        self.skipped = counter("skipped_tweets", "Posts that the model skipped for their language.")
        self.tokens = counter("tokens", "Tokens tagged.")
        self.words = counter("words", "Tokens that are words.")
        self.unknown_words = counter("unknown_words", "Words that the model has never seen.")
        self.entities = counter("entities", "Entities published.", "type")
        self.watched = counter("watched_entities", "Entities published with a watched id.", "id")
        self.confidence = histogram("entity_confidence", "Confidence of entities.", CONFIDENCES)

        self.batch_seconds = histogram("batch_seconds", "Time from a poll to its commit.", SECONDS)
        self.stage_seconds = counter("stage_seconds", "Time spent on each stage.", "stage")
        self.delay = histogram("delay_seconds", "From a record's timestamp to its commit.", DELAYS)
        self.last_commit = gauge("last_commit_timestamp_seconds", "When a batch last committed.")
        self.lag = gauge("consumer_lag_records", "Records not yet read.", "topic", "partition")

        self.ready = gauge("ready", "1 while /readyz passes.")
        self.rebalances = counter("rebalances", "Assignments received from the group.")
        self.reconnects = counter("reconnects", "Connections to Kafka that failed.")
        self.lost_records = counter("lost_records", "Records deleted before they were read.")

        self.model = gauge("model_info", "1 for the model in service.", "model")
        self.reloads = counter("model_reloads", "Reloads on SIGHUP.", "result")
        self.reload_successful = gauge("model_reload_successful", "0 if the last reload failed.")

        for outcome in OUTCOMES:
            self.records.labels(*outcome)
        for stage in STAGES:
            self.stage_seconds.labels(stage)
        for result in "succeeded", "failed":
            self.reloads.labels(result)
        self._types: set[str] = set()
        self._watched: set[str] = set()

    def serving(self, tagger: Tagger) -> None:
        self.model.clear()
        self.model.labels(tagger.model.id).set(1)
        self.reload_successful.set(1)
        for name in tagger.types:
            if len(self._types) < MAX_TYPES:
                self._types.add(name)
                self.entities.labels(name)
        watched = set(tagger.names.watched if tagger.names else ())
        for gone in self._watched - watched:
            self.watched.remove(gone)
        for name in watched:  # from zero, so that a rate sees the first use
            self.watched.labels(name)
        self._watched = watched

    def reloaded(self, tagger: Tagger) -> None:
        self.serving(tagger)
        self.reloads.labels("succeeded").inc()

    def reload_failed(self) -> None:
        self.reload_successful.set(0)
        self.reloads.labels("failed").inc()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.stage_seconds.labels(name).inc(time.perf_counter() - started)

    def committed(self, batch: Batch) -> None:
        now = time.time()
        self.last_commit.set(now)
        self.batch_seconds.observe([time.monotonic() - batch.started])
        stamps = np.array([record.timestamp for record in batch.records])
        self.delay.observe(np.maximum(0, now - stamps[stamps >= 0] / 1000))

        posts = [message for message in batch.messages if isinstance(message, Message)]
        entities = [entity for message in posts for entity in message.entities]
        self.confidence.observe([entity.confidence for entity in entities])
        for name, count in Tally([entity.type for entity in entities]).items():
            self.entities.labels(name if name in self._types else OTHER_TYPES).inc(count)
        if self._watched:
            for name, count in Tally([x.id for x in entities if x.id in self._watched]).items():
                self.watched.labels(name).inc(count)
        self.tokens.inc(batch.tokens)
        self.words.inc(batch.words)
        self.unknown_words.inc(batch.unknown_words)
        self.skipped.inc(len([message for message in posts if message.skipped]))
        self.tweets.inc(len(posts))
        self.deletions.inc(len(batch.messages) - len(posts))
        for outcome, count in batch.outcomes.items():
            self.records.labels(*outcome).inc(count)

    def _counter(self, name: str, documentation: str, *labels: str) -> Counter:
        return Counter(name, documentation, labels, "streamner", registry=self.registry)

    def _gauge(self, name: str, documentation: str, *labels: str) -> Gauge:
        return Gauge(name, documentation, labels, "streamner", registry=self.registry)

    def _histogram(self, name: str, documentation: str, bounds: Sequence[float]) -> Histogram:
        histogram = Histogram(f"streamner_{name}", documentation, bounds)
        self.registry.register(histogram)
        return histogram
