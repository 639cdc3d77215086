"""What `sample` gains over a random choice, and what it costs.

The gain is measured on a model that an argument names. The posts of recent/train are the pool, and
their labels stand for a user's corrections, so it must be one that has not learnt those.
"""

import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import psutil

from benchmarks.texts import real_tweets
from offline.corpus import read_corpus
from offline.evaluation import evaluate
from offline.public import public_file
from offline.training.continuing import continued
from offline.tweets import read_tweets
from streamner import Tagger
from streamner.model.directory import load_model

COUNT = 500
SEEDS = (0, 1, 2)
POOL_SHARE = 0.8  # each seed has a pool of its own, or the sample would hardly vary
STREAMS = (100_000, 1_000_000)


def sample(texts, *options):
    """The chosen texts, and the command's seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        posts, chosen = Path(folder, "posts.jsonl"), Path(folder, "chosen.jsonl")
        posts.write_bytes(msgspec.json.Encoder().encode_lines({"text": text} for text in texts))
        command = [sys.executable, "-m", "streamner", "sample", posts, f"--count={COUNT}", *options]
        started, peak = time.perf_counter(), 0
        with chosen.open("wb") as output, psutil.Popen(command, stdout=output) as process:
            while process.poll() is None:
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        seconds = time.perf_counter() - started
        return list(read_tweets([chosen])), seconds, peak / 1e6


def gain(directory):
    parent = load_model(directory)
    answers = {s.original.text: s for s in read_corpus([public_file("recent/train.jsonl.xz")])}
    dev = read_corpus([public_file("recent/dev.jsonl")])

    def f1(model):
        return evaluate(Tagger(model), dev, from_text=True).scores.typed.f1

    print(f"F1 of {parent.id} on recent/dev: {f1(parent):.1f}. After {COUNT} posts:")
    print(f"{'seed':<8}{'random':>8}{'sampled':>8}")
    rows = []
    for seed in SEEDS:
        pool = random.Random(seed).sample(list(answers), round(POOL_SHARE * len(answers)))
        choices = pool[:COUNT], sample(pool, f"--model={directory}", f"--seed={seed}")[0]
        rows.append([f1(continued(parent, [answers[x] for x in texts])) for texts in choices])
        print(f"{seed:<8}{rows[-1][0]:>8.1f}{rows[-1][1]:>8.1f}", flush=True)
    by_chance, sampled = map(statistics.mean, zip(*rows, strict=True))
    print(f"{'mean':<8}{by_chance:>8.1f}{sampled:>8.1f}")


def cost():
    tweets = real_tweets(max(STREAMS))
    for size in STREAMS:
        _, seconds, megabytes = sample(tweets[:size])
        print(f"{len(tweets[:size]):>9,} posts: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        gain(sys.argv[1])
    cost()
