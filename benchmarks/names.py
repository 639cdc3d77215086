"""Lists of names: the cost of loading a million, and what twenty ordinary words match."""

import argparse
import multiprocessing
import random
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import streamner
from offline.public import public_file
from offline.tweets import read_tweets
from streamner.errors import UsageError
from streamner.formats.names import MOST_NAMES
from streamner.text.safe import for_terminal

BRANDS = [
    "Apple",
    "Target",
    "Shell",
    "Visa",
    "Gap",
    "Delta",
    "Zoom",
    "Slack",
    "Meta",
    "Oracle",
    "Subway",
    "Discord",
    "Signal",
    "Dove",
    "Tide",
    "Sprint",
    "Steam",
    "Twitch",
    "Threads",
    "WHO",
]
CONTEXT = 40  # characters


def write_names(path, count):
    """Distinct names of real people's words, each with an id of its own."""
    people = read_tweets(sorted(public_file("names").glob("wikidata-*.txt")))
    words = sorted({word for name in people for word in name.split() if word.isalpha()})
    rng, names = random.Random(0), {}
    while len(names) < count:
        name = " ".join(rng.choices(words, k=rng.choice([2, 2, 3])))[:100]
        names[name.lower()] = name
    rows = (f"{name},person,Q{number}\n" for number, name in enumerate(names.values()))
    path.write_text("name,type,id\n" + "".join(rows), encoding="utf-8")


def load(names):
    """Seconds until the first post is tagged or the list refused, and the process's peak MB."""
    load_tagger = streamner.load  # which imports it
    started = time.perf_counter()
    try:
        load_tagger(names=names).tag("Warming up in London")
    except UsageError as refusal:
        print(refusal)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def in_new_process(function, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *args).result()


def loading():
    with tempfile.TemporaryDirectory() as folder:
        million, too_many = Path(folder, "million.csv"), Path(folder, "too-many.csv")
        in_new_process(write_names, million, 1_000_000)
        with too_many.open("w") as file:
            file.writelines(f"name {number},person\n" for number in range(2 * MOST_NAMES))
        in_new_process(load, {"Zorblax": "planet"})  # compiles
        _, bare = in_new_process(load, None)
        seconds, peak = in_new_process(load, million)
        print(f"A million names and the model load in {seconds:.1f} s (target: under 5)")
        print(f"They add {peak - bare:.0f} MB to a peak of {bare:.0f} MB (target: under 300)")
        print(f"Too many are refused in {in_new_process(load, too_many)[0]:.1f} s")


def brands(shown):
    """Precision needs a reader, so this prints a sample of the matches to judge."""
    posts = list(dict.fromkeys(read_tweets(sorted(public_file("recent/unlabelled").iterdir()))))
    hits = {}
    for match in "always", "auto":
        tagger = streamner.load(names=dict.fromkeys(BRANDS, "brand"), types=["brand"], match=match)
        tagged = zip(posts, tagger.tag_batch(posts), strict=True)
        hits[match] = [(post, entity) for post, found in tagged for entity in found]
        print(f"{match}: {len(hits[match]):,} matches in {len(posts):,} posts")
    for post, entity in random.Random(shown).sample(hits["auto"], shown):
        before, after = post[: entity.start][-CONTEXT:], post[entity.end :][:CONTEXT]
        print(for_terminal(f"{before}[[{entity.text}]]{after}"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--brands", type=int, metavar="N", help="show N matches instead")
    if shown := parser.parse_args().brands:
        brands(shown)
    else:
        loading()
