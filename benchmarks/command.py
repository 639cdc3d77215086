"""`streamner tag` against `tag_batch` on the same tweets, and with two jobs against one."""

import csv
import filecmp
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.api import ours
from benchmarks.texts import real_tweets
from streamner.formats.posts import Decoder

USUAL_TWEETS = 100_000
ROUNDS = 3
CASES = [  # the input, the output, and the share of tag_batch's speed that it should have
    ("txt", "jsonl", "70%"),
    ("jsonl", "jsonl", "70%"),
    ("json", "jsonl", ""),
    ("csv", "jsonl", ""),
    ("parquet", "jsonl", ""),
    ("jsonl", "csv", ""),
    ("jsonl", "parquet", ""),
]


class Seconds(NamedTuple):
    cpu: float
    elapsed: float


def save(tweets, stem):
    """In each kind of file."""
    posts = [{"id": str(n), "text": text} for n, text in enumerate(tweets)]
    stem.with_suffix(".txt").write_text("\n".join(tweets), "utf-8")
    stem.with_suffix(".jsonl").write_text("\n".join(map(json.dumps, posts)))
    stem.with_suffix(".json").write_text(json.dumps(posts))
    with stem.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(tweets)])
    pq.write_table(pa.Table.from_pylist(posts), stem.with_suffix(".parquet"))


def run_tag(path, output_format="jsonl", jobs=1):
    """The output is left beside the input, under the number of jobs."""
    options = f"--format={output_format}", f"--jobs={jobs}"
    with path.with_name(str(jobs)).open("wb") as output:
        started = time.perf_counter()
        command = [sys.executable, "-m", "streamner", "tag", path, *options]
        process = subprocess.Popen(command, stdout=output)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0, command
        return Seconds(usage.ru_utime + usage.ru_stime, time.perf_counter() - started)


def best(rounds, *arguments):
    return Seconds(*map(min, zip(*(run_tag(*arguments) for _ in range(rounds)), strict=True)))


def first_answer(folder):
    save(["Just landed in London"], folder / "one")
    for jobs in 1, 2:
        cpu, elapsed = best(ROUNDS + 1, folder / "one.txt", "jsonl", jobs)
        print(f"First answer, --jobs {jobs}: {elapsed:.2f} s elapsed (target: 1), {cpu:.2f} of CPU")


def compare_files(folder, tweets):
    row = "{:<32}{:>10}{:>7}{:>11}{:>15}  {}".format
    headings = "CPU microseconds a post", "tag_batch", "tag", "its speed", "with start-up", "Target"
    print("\n" + row(*headings))
    start_ups = [best(2, folder / f"one.{kind}", output).cpu for kind, output, _ in CASES]
    for count, rounds in (USUAL_TWEETS, 2), (10 * USUAL_TWEETS, 1):
        save(tweets[:count], folder / "posts")
        batch = min(ours(tweets[:count], 5000) for _ in range(2))
        for (kind, output, target), start_up in zip(CASES, start_ups, strict=True):
            seconds = best(rounds, folder / f"posts.{kind}", output).cpu
            steady, whole = (seconds - start_up) / count * 1e6, seconds / count * 1e6
            cells = f"{batch:.1f}", f"{steady:.1f}", f"{batch / steady:.0%}", f"{batch / whole:.0%}"
            print(row(f"{kind} to {output}, {count:,}", *cells, target), flush=True)


def compare_jobs(folder):
    """On the largest files, with start-up. This needs two idle cores."""
    row = "{:<32}{:>10}{:>10}{:>15}{:>12}  {}".format
    headings = "Elapsed seconds", "one job", "two jobs", "times as fast", "CPU added", "Target"
    print("\n" + row(*headings))
    for kind, rounds, target in ("txt", ROUNDS, 1.7), ("jsonl", ROUNDS, 1.7), ("csv", 1, ""):
        path = folder / f"posts.{kind}"
        runs = [(*run_tag(path, jobs=1), *run_tag(path, jobs=2)) for _ in range(rounds)]
        assert filecmp.cmp(folder / "1", folder / "2", shallow=False), "the outputs differ"
        cpu_of_one, one, cpu_of_two, two = map(statistics.median, zip(*runs, strict=True))
        cells = f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}", f"{cpu_of_two / cpu_of_one - 1:.0%}"
        print(row(f"{kind}, {10 * USUAL_TWEETS:,}", *cells, target), flush=True)


def decoding_nanoseconds(payload):
    """For each byte."""
    decode, repeats, started = Decoder().decode, 10_000_000 // len(payload), time.process_time()
    for _ in range(repeats):
        decode(payload)
    return (time.process_time() - started) / repeats / len(payload) * 1e9


def compare_sizes(tweets):
    row = "{:<32}{:>10}{:>18}".format
    print("\n" + row("Decoding, nanoseconds a byte", "usual", "ten times that"))
    for name, usual, shape in [
        ("A long post", 80, lambda texts: {"id_str": "1", "full_text": " ".join(texts)}),
        ("A Mastodon status", 80, lambda texts: {"account": {}, "content": "<br>".join(texts)}),
        ("A page of tweets", 100, lambda texts: {"data": [{"text": text} for text in texts]}),
    ]:
        payloads = (json.dumps(shape(tweets[:size])).encode() for size in (usual, 10 * usual))
        print(row(name, *(f"{decoding_nanoseconds(payload):.1f}" for payload in payloads)))


def main():
    tweets = [tweet for tweet in real_tweets(11 * USUAL_TWEETS) if tweet[:1] not in "{["]
    with tempfile.TemporaryDirectory() as folder:
        first_answer(Path(folder))
        compare_files(Path(folder), [tweet for tweet in tweets if tweet[0].isprintable()])
        compare_jobs(Path(folder))
    compare_sizes(tweets)


if __name__ == "__main__":
    main()
