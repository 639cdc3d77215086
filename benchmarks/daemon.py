"""The daemon on Apache Kafka, against its targets. Needs STREAMNER_DATA and the `bench` extra."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import psutil

from benchmarks import payloads
from benchmarks.texts import recent_posts
from devkit.apache_kafka import temporary_kafka, wait_until
from devkit.pipeline import LIBRARIES, Pipeline
from streamner.formats.posts import STANDARD_FIELDS

PARTITIONS = 4
RATE = 6000  # posts a second: about the whole of Twitter in 2015
TIMES_THE_COPY_LOOP = {"kafka-python": 1.5, "librdkafka": 0.8}
MEGABYTES = 350
# Or glibc would give a small process's buffers back after each batch, which slows a copy loop.
STEADY_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(32 << 20)}


class Cost(NamedTuple):
    cpu: float  # microseconds for each message
    rate: int  # messages a second, elapsed
    megabytes: float  # at the peak


class Bench:
    def __init__(self, kafka, folder, sources):
        self.sources = sources
        self.posts = recent_posts()
        self._where = kafka, folder

    @contextmanager
    def pipeline(self, library="kafka-python", output_config=None):
        with Pipeline(*self._where, library).create(PARTITIONS, output_config) as pipeline:
            topics = [pipeline.input, pipeline.output, pipeline.dead]
            yield pipeline
        for deleted in pipeline.kafka.admin.delete_topics(topics).values():
            deleted.result()

    @contextmanager
    def backlog(self, source):
        """A topic that holds each post once."""
        with self.pipeline() as pipeline:
            pipeline.send(payloads.records(source, self.posts))
            yield pipeline.input

    def daemon_cost(self, backlog, library, count=None, **settings):
        with self.pipeline(library) as pipeline:
            pipeline.input = backlog
            daemon = pipeline.serve(client=None, **settings)
            return _cost(pipeline, daemon, count or len(self.posts))

    def peer_cost(self, backlog, name, count=None):
        with self.pipeline() as pipeline:
            pipeline.input = backlog
            where = pipeline.kafka.address, pipeline.group, backlog, pipeline.output
            command = [sys.executable, "-m", "benchmarks.daemon_peers", name, *where]
            peer = pipeline.run(command, STEADY_HEAP)
            return _cost(pipeline, peer, count or len(self.posts))


def _cost(pipeline, running, count):
    """Between two commits: one after a tenth of the messages, and one after all."""

    def reading_after(least):
        def committed():
            assert running.process.poll() is None, running.log
            return (done := pipeline.committed()) >= least and done

        done = wait_until(committed, "a commit", timeout=300, interval=0.01)
        return np.array([done, cpu_seconds(running), time.perf_counter()])

    first = reading_after(count // 10)
    messages, cpu, elapsed = reading_after(count) - first
    return Cost(cpu / messages * 1e6, int(messages / elapsed), running.peak_megabytes())


def cpu_seconds(running):
    return sum(psutil.Process(running.process.pid).cpu_times()[:2])


def at_once(*jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: job(), jobs))


def report(measure, value, unit="", *, most=None, least=None):
    verdict = ""
    if most is not None or least is not None:
        met = (most is None or value <= most) and (least is None or value >= least)
        target = f"at most {most:,}" if least is None else f"at least {least:,}"
        target = f"exactly {most:,}" if most == least else target
        verdict = f"{target}: {'met' if met else 'MISSED'}"
    shown = f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    print(f"{measure:64}{shown:>11} {unit:6}{verdict}".rstrip(), flush=True)


def count(bench):
    """Every post in, read back by kcat, and counted by /metrics."""
    total = len(bench.posts)
    with bench.backlog("Jetstream") as backlog:
        for library in LIBRARIES:
            with bench.pipeline(library) as pipeline:
                daemon = pipeline.serve(client=None, input_topic=backlog).handled(total)
                kcat = ["kcat", "-Ceq", "-b", pipeline.kafka.address, "-t", pipeline.output]
                messages = list(map(json.loads, subprocess.check_output(kcat).splitlines()))
                counted = {name: daemon.metric(f"{name}_total") for name in ("tweets", "entities")}
            annotated = {
                m["text"]
                for m in messages
                if all(m["text"][e["start"] : e["end"]] == e["text"] for e in m["entities"])
            }
            entities = sum(len(message["entities"]) for message in messages)
            for measure, value, expected in (
                (f"On {library}: messages read by kcat", len(messages), total),
                ("  Posts that came back annotated", len(annotated & set(bench.posts)), total),
                ("  Posts in /metrics", counted["tweets"], total),
                ("  Entities in /metrics, against kcat's", counted["entities"], entities),
            ):
                report(measure, int(value), most=expected, least=expected)


def cost(bench):
    """CPU for each message of a backlog, beside loops that only copy. Each runs alone."""
    for source in bench.sources:
        with bench.backlog(source) as backlog:
            limit = bench.peer_cost(backlog, "librdkafka_copy_loop")
            report(f"{source}: CPU of librdkafka's copy loop", limit.cpu, "µs")
            first = bench.daemon_cost(backlog, LIBRARIES[0])
            copy = bench.peer_cost(backlog, "kafka_python_copy_loop")  # in between, for fairness
            second = bench.daemon_cost(backlog, LIBRARIES[1])
        report("  CPU of kafka-python's copy loop", copy.cpu, "µs")
        for library, daemon in zip(LIBRARIES, (first, second), strict=True):
            most = TIMES_THE_COPY_LOOP[library]
            report(f"  CPU of the daemon on {library}", daemon.cpu, "µs")
            report("    Over kafka-python's copy loop", daemon.cpu / copy.cpu, "x", most=most)
            report("    Throughput, elapsed", daemon.rate, "/s")
            report("    Peak memory", daemon.megabytes, "MB", most=MEGABYTES)


def options(bench):
    """The price of exactly once, and of `keep`. The three daemons run at once, under one load."""
    choices = {}, {"delivery": "exactly-once"}, {"keep": ",".join(STANDARD_FIELDS)}
    for source in bench.sources:
        with bench.backlog(source) as backlog:
            for library in LIBRARIES:
                run = partial(bench.daemon_cost, backlog, library, 100_000)
                usual, *others = at_once(*(partial(run, **settings) for settings in choices))
                exact, kept = (100 * (other.cpu / usual.cpu - 1) for other in others)
                report(f"{source} on {library}: CPU added by exactly once", exact, "%", most=10)
                report("  By keep, with every standard field", kept, "%", most=20)


def peers(bench):
    """CPU against Quix Streams, which also runs on librdkafka, with each of the other taggers."""
    with bench.backlog("Smallest JSON") as backlog:
        daemons = {library: bench.daemon_cost(backlog, library).cpu for library in LIBRARIES}
        for name, total in ("plain_crfsuite", 20_000), ("spacy_ner", 3000):
            quix = bench.peer_cost(backlog, name, total).cpu
            report(f"Quix Streams with {name}: CPU", quix, "µs")
            for library, daemon in daemons.items():
                report(f"  Over the daemon's on {library}", quix / daemon, "x")


def delay(bench):
    """From the producer's clock to the broker's, as the output is appended. Then idleness."""
    seconds, warm_up, ticks, idle = 25, 5, 200, 10
    for library in LIBRARIES:
        records = iter(list(payloads.records("Jetstream", bench.posts[: RATE * seconds])))
        with bench.pipeline(library, {"message.timestamp.type": "LogAppendTime"}) as pipeline:
            daemon, producer = pipeline.serve(client=None).ready(), pipeline.producer()
            started = time.time()
            for tick in range(seconds * ticks):
                time.sleep(max(0, started + tick / ticks - time.time()))
                for record in itertools.islice(records, RATE // ticks):
                    producer.produce(pipeline.input, **record)
                producer.poll(0)
            producer.flush()
            busy = cpu_seconds(daemon.handled(RATE * seconds))
            time.sleep(idle)
            idling = (cpu_seconds(daemon) - busy) / idle
            sent = {x.key(): x.timestamp()[1] for x in pipeline.stream(pipeline.input)}
            delays = [
                record.timestamp()[1] - sent[record.key()]
                for record in pipeline.stream(pipeline.output)
                if int(record.key()) - payloads.FIRST_ID >= RATE * warm_up
            ]
        median, p99 = np.percentile(delays, [50, 99])
        report(f"On {library}: delay at {RATE:,} posts a second, p99", p99, "ms", most=40)
        report("  Median", median, "ms")
        report("  Idle, share of a core", 100 * idling, "%", most=2)


def memory(bench):
    """Two million posts, each with a word that no earlier one had. Both daemons run at once."""
    total, steps = 2_000_000, 8

    def readings(backlog, library):
        with bench.pipeline(library) as pipeline:
            daemon = pipeline.serve(input_topic=backlog, client="compression_type=lz4")
            for step in range(1, steps + 1):
                daemon.handled(total * step // steps, timeout=600)
                yield daemon.peak_megabytes()

    with bench.pipeline() as pipeline:
        numbered = zip(range(total), itertools.cycle(bench.posts))
        texts = (f"{text} Zq{number:x}" for number, text in numbered)
        pipeline.send(payloads.records("Smallest JSON", texts), compression_type="lz4")
        runs = at_once(*(partial(list, readings(pipeline.input, x)) for x in LIBRARIES))
    for library, peaks in zip(LIBRARIES, runs, strict=True):
        report(f"On {library}: peak memory over {total:,} posts", peaks[-1], "MB", most=MEGABYTES)
        growth = peaks[-1] / peaks[steps // 2 - 1] - 1
        report("  Its growth in the second half", 100 * growth, "%", most=5)


PARTS = {part.__name__: part for part in (count, cost, options, peers, delay, memory)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option(
    "--source",
    "sources",
    multiple=True,
    default=list(payloads.SOURCES),
    type=click.Choice(list(payloads.SOURCES)),
    help="Only these payloads, in `cost` and `options`.",
)
def main(parts, sources):
    """Run these parts, or all of them, on both client libraries."""
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with temporary_kafka() as kafka, tempfile.TemporaryDirectory() as folder:
        bench = Bench(kafka, Path(folder), sources)
        for name in parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
