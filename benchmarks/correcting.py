"""What `train --from` learns and what it keeps. The argument `test` adds W-NUT's test set."""

import gc
import sys
import time
from statistics import fmean

import numpy as np

from benchmarks.api import microseconds
from benchmarks.texts import recent_posts
from offline.corpus import read_corpus
from offline.evaluation import evaluate
from offline.public import public_file
from offline.shipped.recipe import HELD_OUT
from offline.training.continuing import continued
from streamner import Tagger
from streamner.model.directory import load_model

ROUND = 100  # posts
OTHER_SENTENCES = (
    "I keep thinking about {} today",
    "{} is all over my feed again",
    "have you seen what happened with {}?",
    "Big news for {} this week, apparently",
    "my friend told me about {} and now I'm hooked",
)


def f1(model, sentences, from_text=True):
    scores = evaluate(Tagger(model), sentences, from_text).scores
    return np.array([scores.typed.f1, scores.untyped.f1])


def found_elsewhere(parent, model, corrections):
    """The share of the corrected names that are found, with their types, in other sentences."""
    errors = evaluate(Tagger(parent), corrections, from_text=True).errors()
    names, tagger = {(e.text[e.start : e.end], e.gold) for e in errors if e.gold}, Tagger(model)
    return fmean(
        (name, kind) in [(e.text, e.type) for e in tagger.tag(sentence.format(name))]
        for name, kind in names
        for sentence in OTHER_SENTENCES
    )


def main():
    parent, dev = load_model(), read_corpus([public_file("recent/dev.jsonl")])
    print("Targets: 90 F1 on the corrections, 80% found elsewhere, 0.5 lost, or 1 in ten rounds")
    for first in range(0, len(dev), ROUND):
        own, rest = dev[first : first + ROUND], dev[:first] + dev[first + ROUND :]
        started = time.process_time()
        model = continued(parent, own)
        print(
            f"{time.process_time() - started:.1f} s; F1 on them {f1(model, own)[0]:.1f};",
            f"found elsewhere {found_elsewhere(parent, model, own):.0%};",
            f"change on the rest {(f1(model, rest) - f1(parent, rest)).round(2)}",
        )
    once, model = model, parent
    held_out = read_corpus([public_file("recent/train.jsonl.xz")])[:HELD_OUT]
    for first in range(0, 10 * ROUND, ROUND):
        model = continued(model, held_out[first : first + ROUND])
    print(f"Ten rounds: change on dev {(f1(model, dev) - f1(parent, dev)).round(2)}")
    if sys.argv[1:] == ["test"]:
        test = read_corpus([public_file("wnut15/test.conll")])
        print(
            "W-NUT test, none, one and ten:", *(f1(x, test, False) for x in (parent, once, model))
        )

    posts, taggers = recent_posts(), [Tagger(x) for x in (parent, once, model)]
    for tagger in taggers:
        tagger.tag_batch(posts[-5000:])
    gc.freeze()
    times = [
        [microseconds(x.tag_batch, posts[first : first + 10_000], 1000) for x in taggers]
        for first in range(0, 140_000, 10_000)
    ]
    print("Microseconds a post after no round, one and ten:", np.mean(times, axis=0).round(2))


if __name__ == "__main__":
    main()
