"""The Python API against its peers, in CPU time on one core. No text is tagged twice there."""

import gc
import random
import time

import streamner
from benchmarks import peers, release
from benchmarks.texts import joined, nonsense, real_tweets, recent_posts, unfamiliar_tweets

PEER_SECONDS = 2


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


def main():
    posts, tweets = recent_posts(), real_tweets(1_000_000)
    cases = [
        ("Recent posts, 1,000 at a time", posts, 1000, "100 times spaCy"),
        ("Recent posts, 10 at a time", posts, 10, ""),
        ("Recent posts, one at a time", posts[:50_000], 1, "30 times spaCy"),
        ("A million older tweets at once", tweets, len(tweets), "100 times spaCy"),
        ("Other sources, from a cold start", unfamiliar_tweets(), 1000, ""),
        ("Posts of 20,000 characters", joined(tweets[:200_000], 200), 10, ""),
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
    for name, texts, size, target in cases:
        own = ours(texts, size)
        theirs = [microseconds(rival, texts, min(size, 1000), PEER_SECONDS) for rival in rivals]
        cells = [cell for cost in theirs for cell in (f"{cost:,.0f}", f"{cost / own:.0f}")]
        print(row(name, f"{own:,.1f}", *cells, target), flush=True)
    release.compare(posts)


if __name__ == "__main__":
    main()
