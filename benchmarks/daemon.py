"""The daemon on Apache Kafka, against its targets. Needs STREAMNER_DATA and the `bench` extra."""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click
import msgspec
import numpy as np
import psutil

from devkit.apache_kafka import temporary_kafka, wait_until
from devkit.pipeline import LIBRARIES, Pipeline
from offline.tweets import read_tweets
from streamner.formats.posts import STANDARD_FIELDS

PARTITIONS = 4
FIRST_ID = 1394735776701816833
RATE = 6000  # tweets a second: about the whole of Twitter in 2015


class Cost(NamedTuple):
    """Microseconds for each message."""

    cpu: float
    wall: float


class Bench:
    def __init__(self, kafka, folder, data, client_library):
        self._where = kafka, folder, client_library
        files = sorted((data / "tweets").iterdir())
        firsts = (itertools.islice(read_tweets([file]), 80_000) for file in files)
        self.tweets = list(dict.fromkeys(itertools.chain(*firsts)))
        random.Random(1).shuffle(self.tweets)
        with (data / "wire/twitter_v1_1/tweets.jsonl").open() as file:
            plain = [p for p in map(json.loads, file) if "quoted_status" not in p]
        self._api_payload = min(
            (payload for payload in plain if "full_text" in payload),
            key=lambda payload: abs(len(msgspec.json.encode(payload)) - 4000),
        )

    def small(self, number, text):
        identifier = str(FIRST_ID + number)
        post = {"id": identifier, "text": text, "created_at": "2021-05-18T19:24:00Z", "lang": "en"}
        return {"key": identifier, "value": msgspec.json.encode(post)}

    def large(self, number, text):
        """A real payload of Twitter's API v1.1, with another id and text."""
        identifier = str(FIRST_ID + number)
        post = self._api_payload | {"id_str": identifier, "full_text": text, "lang": "en"}
        return {"key": identifier, "value": msgspec.json.encode(post)}

    def records(self, shape, count):
        assert count <= len(self.tweets)
        return itertools.starmap(shape, enumerate(self.tweets[:count]))

    def pipeline(self, output_config=None):
        return Pipeline(*self._where).create(PARTITIONS, output_config)

    def cost(self, contestant, shape, count, **settings):
        """Of working off a backlog, after a tenth as much to warm up."""
        with self.pipeline() as pipeline:
            if contestant in ("at-least-once", "exactly-once"):
                running = pipeline.serve(delivery=contestant, client=None, **settings)
            else:
                where = pipeline.kafka.address, pipeline.group, pipeline.input, pipeline.output
                peers = [sys.executable, "-m", "benchmarks.daemon_peers"]
                running = pipeline.run([*peers, contestant, *where])
            process, warm_up = psutil.Process(running.process.pid), count // 10
            records = self.records(shape, warm_up + count)
            pipeline.send(itertools.islice(records, warm_up))
            wait_for_commit(pipeline, running, warm_up)
            process.send_signal(signal.SIGSTOP)
            pipeline.send(records)
            cpu, wall = cpu_seconds(process), time.perf_counter()
            process.send_signal(signal.SIGCONT)
            wait_for_commit(pipeline, running, warm_up + count)
            cpu, wall = cpu_seconds(process) - cpu, time.perf_counter() - wall
        return Cost(cpu / count * 1e6, wall / count * 1e6)


def cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def wait_for_commit(pipeline, running, count):
    def committed():
        assert running.process.poll() is None, running.log
        return pipeline.committed() == count

    wait_until(committed, "the commit", timeout=300, interval=0.05)


def report(measure, value, unit="", *, most=None, least=None):
    verdict = ""
    if most is not None or least is not None:
        met = (most is None or value <= most) and (least is None or value >= least)
        target = f"at most {most:,}" if least is None else f"at least {least:,}"
        target = f"exactly {most:,}" if most == least else target
        verdict = f"{target}: {'met' if met else 'MISSED'}"
    shown = f"{value:,}" if isinstance(value, int) else f"{value:,.2f}"
    print(f"{measure:58}{shown:>11} {unit:6}{verdict}".rstrip(), flush=True)


def count(bench):
    """200,000 real tweets in, read back by kcat, and counted by /metrics."""
    total = 200_000
    with bench.pipeline() as pipeline:
        pipeline.send(bench.records(bench.small, total))
        daemon = pipeline.serve(client=None).handled(total)
        kcat = ["kcat", "-C", "-e", "-q", "-b", pipeline.kafka.address, "-t", pipeline.output]
        messages = list(map(json.loads, subprocess.check_output(kcat).splitlines()))
        annotated = {
            int(message["id"]) - FIRST_ID
            for message in messages
            if all(message["text"][e["start"] : e["end"]] == e["text"] for e in message["entities"])
        }
        entities = sum(len(message["entities"]) for message in messages)
        for measure, value, expected in (
            ("Messages read by kcat", len(messages), total),
            ("Tweets sent that came back annotated", len(annotated & set(range(total))), total),
            ("Tweets in /metrics", daemon.metric("tweets_total"), len(messages)),
            ("Entities in /metrics, against kcat's", daemon.metric("entities_total"), entities),
        ):
            report(measure, int(value), most=expected, least=expected)
        report("Peak memory", daemon.peak_megabytes(), "MB", most=500)


def small(bench):
    """CPU against the copy loop, and the price of exactly once."""
    copy, daemon, exact = (
        bench.cost(contestant, bench.small, 400_000)
        for contestant in ("copy_loop", "at-least-once", "exactly-once")
    )
    compare("Small payloads", copy, daemon)
    report("  Throughput, at least once", int(1e6 / daemon.wall), "/s")
    report("  Throughput, exactly once", int(1e6 / exact.wall), "/s")
    report("  Throughput lost to exactly once", 100 * (1 - daemon.wall / exact.wall), "%", most=25)
    report("  CPU, exactly once", exact.cpu, "µs")


def large(bench):
    """CPU against the copy loop, on 4 KB payloads."""
    costs = (bench.cost(name, bench.large, 100_000) for name in ("copy_loop", "at-least-once"))
    compare("4 KB payloads", *costs)


def keep(bench):
    """The price of keeping every standard field. Both daemons run at once, under one load."""
    for name, shape, total in ("Small", bench.small, 200_000), ("4 KB", bench.large, 50_000):
        with ThreadPoolExecutor() as pool:
            runs = [
                pool.submit(bench.cost, "at-least-once", shape, total, keep=fields)
                for fields in (None, ",".join(STANDARD_FIELDS))
            ]
        usual, kept = (run.result().cpu for run in runs)
        report(f"{name} payloads: CPU added by keep", 100 * (kept / usual - 1), "%", most=20)


def compare(payloads, copy, daemon):
    report(
        f"{payloads}: CPU of the daemon over the copy loop's", daemon.cpu / copy.cpu, "x", most=2
    )
    report("  CPU, copy loop", copy.cpu, "µs")
    report("  CPU, daemon", daemon.cpu, "µs")


def peers(bench):
    """CPU against Quix Streams running each of the other taggers."""
    daemon = bench.cost("at-least-once", bench.small, 200_000).cpu
    for name, least in ("plain_crfsuite", 20), ("spacy_ner", None):
        quix = bench.cost(name, bench.small, 3000).cpu
        report(f"Quix Streams with {name}: CPU over the daemon's", quix / daemon, "x", least=least)
        report("  CPU, Quix Streams", quix, "µs")


def delay(bench):
    """From the producer's clock to the broker's, as the output is appended. Then idleness."""
    seconds, warm_up, ticks = 25, 5, 200
    with bench.pipeline({"message.timestamp.type": "LogAppendTime"}) as pipeline:
        daemon = pipeline.serve(client=None).ready()
        producer, records = pipeline.producer(), bench.records(bench.small, RATE * seconds)
        started = time.time()
        for tick in range(seconds * ticks):
            time.sleep(max(0, started + tick / ticks - time.time()))
            for record in itertools.islice(records, RATE // ticks):
                producer.produce(pipeline.input, **record)
            producer.poll(0)
        producer.flush()
        daemon.handled(RATE * seconds)
        sent = {record.key(): record.timestamp()[1] for record in pipeline.stream(pipeline.input)}
        delays = [
            record.timestamp()[1] - sent[record.key()]
            for record in pipeline.stream(pipeline.output)
            if int(record.key()) - FIRST_ID >= RATE * warm_up
        ]
        report(f"Delay at {RATE:,} tweets a second, p99", np.percentile(delays, 99), "ms", most=100)
        report("  Median", np.median(delays), "ms")

        process = psutil.Process(daemon.process.pid)
        cpu = cpu_seconds(process)
        time.sleep(15)
        report("Idle, share of a core", (cpu_seconds(process) - cpu) / 15 * 100, "%", most=2)


def memory(bench):
    """Ten million tweets, each with a word that no earlier one had."""
    tweets, step, readings = enumerate(itertools.cycle(bench.tweets)), 1_000_000, []
    with bench.pipeline() as pipeline:
        daemon = pipeline.serve(client="compression_type=lz4")
        for total in range(step, 11 * step, step):
            chunk = itertools.islice(tweets, step)
            records = (bench.small(number, f"{text} Zq{number:x}") for number, text in chunk)
            pipeline.send(records, compression_type="lz4")
            daemon.handled(total, timeout=600)
            readings.append(daemon.metric("process_resident_memory_bytes") / 1e6)
            report(f"  Memory after {total:,} tweets", readings[-1], "MB")
        growth = max(readings[7:]) / max(readings[1:4]) - 1
        report("Growth, from millions 2-4 to 8-10", 100 * growth, "%", most=5)
        report("Peak memory", daemon.peak_megabytes(), "MB", most=500)


PARTS = {part.__name__: part for part in (count, small, large, keep, peers, delay, memory)}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--data", envvar="STREAMNER_DATA", required=True, type=click.Path(path_type=Path))
@click.option("--client-library", default=LIBRARIES[0], type=click.Choice(LIBRARIES))
def main(parts, data, client_library):
    """Run these parts, or all but `memory`, which takes several minutes."""
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with temporary_kafka() as kafka, tempfile.TemporaryDirectory() as folder:
        bench = Bench(kafka, Path(folder), data, client_library)
        for name in parts or [name for name in PARTS if name != "memory"]:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
