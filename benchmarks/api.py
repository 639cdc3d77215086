"""The Python API against its peers, in CPU time on one core. No text is tagged twice there."""

import gc
import random
import string
import time
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
from matplotlib.figure import Figure

import streamner
from benchmarks import peers
from offline.corpus import read_corpus
from offline.public import public_file
from offline.tweets import read_tweets

PEER_SECONDS = 2


def real_tweets(count):
    """Distinct tweets from every source, mixed, and laid out in memory as if just read."""
    files = sorted(public_file("tweets").iterdir())
    tweets = list(dict.fromkeys(read_tweets(files)))
    random.Random(0).shuffle(tweets)
    return "\n".join(tweets[:count]).split("\n")


def recent_posts():
    """Distinct posts, mostly from Bluesky, mixed."""
    posts = list(dict.fromkeys(read_tweets(sorted(public_file("recent/unlabelled").iterdir()))))
    random.Random(0).shuffle(posts)
    return "\0".join(posts).split("\0")


def unfamiliar_tweets():
    """From corpora that played no part in the model or its vocabulary."""
    files = [*public_file("other-ner/btc").glob("*.conll")]
    return list(dict.fromkeys(" ".join(sentence.tokens) for sentence in read_corpus(files)))


def nonsense(count, rng):
    """Eighteen words each, every one of them new."""

    def word():
        return "".join(rng.choices(string.ascii_lowercase, k=7))

    return [" ".join(word() for _ in range(18)) for _ in range(count)]


def microseconds(tag, texts, size, limit=None):
    """For each text, in batches of this size. A slow peer stops at the time limit."""
    started, done = time.process_time(), 0
    for first in range(0, len(texts), size):
        done += len(tag(texts[first : first + size]))
        if limit and time.process_time() - started > limit:
            break
    return (time.process_time() - started) / done * 1e6


def ours(texts, size, **options):
    """A newly loaded tagger each time, so that every word is new to it once."""
    tagger = streamner.load(**options)
    tagger.tag("Warming up in London")
    if size == 1:
        return microseconds(lambda one: [tagger.tag(one[0])], texts, 1)
    return microseconds(tagger.tag_batch, texts, size)


def tables(texts, size):
    """`tag_table` on each kind of column against `tag_batch` on a list, taking turns.

    One text in fifty is null, or for `tag_batch` empty.
    """
    tagger = streamner.load()
    texts = [text if row % 50 else None for row, text in enumerate(texts)]
    batches = [texts[first : first + size] for first in range(0, len(texts), size)]
    kinds = {"a list": list, "Arrow": pa.array, "pandas": pd.Series, "Polars": pl.Series}
    filled = [[text or "" for text in batch] for batch in batches]
    cases = {"tag_batch": (tagger.tag_batch, filled)} | {
        f"tag_table of {name}": (tagger.tag_table, list(map(make, batches)))
        for name, make in kinds.items()
    }
    costs = {name: [] for name in cases}
    for _ in range(11):
        for name, (tag, columns) in cases.items():
            started = time.process_time()
            for column in columns:
                tag(column)
            costs[name].append((time.process_time() - started) / len(texts) * 1e6)
    print(f"\nKnown words, {size:,} posts at a time (target: tag_table is no slower)")
    for name, runs in costs.items():
        print(f"{name:<34}{min(runs):>10.2f}")


def plot(costs):
    figure = Figure((7.5, 3.4), layout="constrained")
    axes = figure.subplots()
    systems = "streamner", "spaCy", "python-crfsuite"
    for system, marker, column in zip(
        systems, "osx", zip(*costs.values(), strict=True), strict=True
    ):
        axes.scatter(column, list(costs), label=system, marker=marker)
    axes.set(xscale="log", xlabel="CPU microseconds a post (less is better)")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    axes.legend(loc="upper right")
    Path("build").mkdir(exist_ok=True)
    figure.savefig("build/speed.png", dpi=110)


def main():
    tweets = real_tweets(1_000_000)
    long_posts = [" ".join(tweets[n : n + 200]) for n in range(0, 200_000, 200)]
    cases = [
        ("tag_batch, a million tweets", tweets, len(tweets), "100 times spaCy"),
        ("tag_batch, 1,000 at a time", tweets[:300_000], 1000, ""),
        ("Recent posts, 1,000 at a time", recent_posts(), 1000, ""),
        ("tag_batch, 10 at a time", tweets[:100_000], 10, ""),
        ("tag, one at a time", tweets[:50_000], 1, "30 times spaCy"),
        ("Other sources, from a cold start", unfamiliar_tweets(), 1000, ""),
        ("Posts of 20,000 characters", long_posts, 10, ""),
        ("Only unseen words", nonsense(30_000, random.Random(0)), 1000, ""),
    ]
    rivals = [peers.spacy_ner(), peers.plain_crfsuite()]
    for rival in rivals:
        rival(tweets[-20:])
    row = "{:<34}{:>10}{:>11}{:>7}{:>11}{:>7}  {}".format
    print(
        row("CPU microseconds a post", "streamner", "spaCy", "ratio", "CRFsuite", "ratio", "Target")
    )
    gc.freeze()  # or whoever sets off a collection would pay for walking all these texts
    costs = {}
    for name, texts, size, target in cases:
        own = ours(texts, size)
        theirs = [microseconds(rival, texts, min(size, 1000), PEER_SECONDS) for rival in rivals]
        cells = [cell for cost in theirs for cell in (f"{cost:,.0f}", f"{cost / own:.0f}")]
        print(row(name, f"{own:,.1f}", *cells, target), flush=True)
        costs[name] = own, *theirs
    plot(costs)
    for size in 100_000, 1000:
        tables(tweets[:100_000], size)

    people = public_file("names").glob("wikidata-*.txt")
    listed = sorted({name for name in read_tweets(people) if 8 <= len(name) <= 100})
    names = dict.fromkeys(random.Random(0).sample(listed, 100_000), "listed")
    runs = [
        (ours(tweets[:200_000], 1000), ours(tweets[:200_000], 1000, names=names)) for _ in "abc"
    ]
    without, with_names = map(min, zip(*runs, strict=True))
    print(f"\n100,000 names cost {1 - without / with_names:.0%} of the speed (target: at most 20%)")


if __name__ == "__main__":
    main()
