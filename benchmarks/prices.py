"""Sets the cost that `select` reckons beside measured time, and fits its prices again.

Run it on a quiet machine after a change to the tagger, and copy the prices that it prints.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.optimize import nnls

from benchmarks.api import microseconds
from benchmarks.texts import recent_posts
from offline.corpus import read_corpus
from offline.mode.evolution import graded_masks
from offline.presets import preset
from offline.public import public_file
from offline.selection.cost import PRICES, Prices, TaggingCost
from offline.selection.search import QUICK
from offline.training import train
from streamner import Tagger

CORPORA = (
    "recent/dev.jsonl",
    "other-ner/tweebank/train.bio",
    "other-ner/btc/h.conll",
)  # 10, 4, 3 types
MODELS, SIMPLEST = 40, 3  # on each
TURNS = 3
TIMED_POSTS = 20_000


def measure(models, texts):
    """Each model's best turn, with a new tagger, so that every word is new to it once."""
    turns = [[microseconds(Tagger(x).tag_batch, texts, 1000) for x in models] for _ in range(TURNS)]
    return np.min(turns, axis=0)


def fit(work, times):
    """The prices with the least relative error, in multiples of the time for no work."""
    base, *prices = nnls(np.c_[np.ones(len(work)), work] / times[:, None], np.ones(len(work)))[0]
    return Prices(*(round(float(price / base), 4) for price in prices))


def errors(prices, work, times):
    """In percent. A cost has no unit, so it is scaled to the times by their median ratio."""
    ratios = (1 + work @ prices) / times
    return 100 * abs(ratios / np.median(ratios) - 1)


def models_of(corpus, seed):
    """Models with random features, each with how much it does of each kind of work."""
    recipe = replace(preset("tweets"), trainer=QUICK)
    sentences = read_corpus([public_file(corpus)])
    masks = graded_masks(MODELS, len(recipe.features), np.random.default_rng(seed))
    # The simplest models, of one feature each, show the time that costs are multiples of.
    masks[1 : SIMPLEST + 1] = np.eye(SIMPLEST, len(recipe.features), dtype=bool)
    # Cost is linear in the prices, so one price of 1 counts that kind of work.
    counters = [TaggingCost(recipe, sentences, Prices(*one)) for one in np.eye(len(PRICES))]
    for mask in masks:
        chosen = replace(recipe, features=tuple(compress(recipe.features, mask)))
        yield train(sentences, chosen), [count(mask) - 1 for count in counters]


def main():
    pairs = [pair for seed, corpus in enumerate(CORPORA) for pair in models_of(corpus, seed)]
    models, work = zip(*pairs, strict=True)
    work, times = np.array(work), measure(models, recent_posts()[:TIMED_POSTS])

    print(f"{len(models)} models take {times.min():.1f} to {times.max():.1f} µs a post.")
    print(f"{'Error of the reckoned cost, in percent':<44}{'Mean':>6}{'Worst':>7}  Within 15%")
    rows = {
        "Today's prices": errors(PRICES, work, times),
        "Fitted to half the models, on the others": errors(
            fit(work[::2], times[::2]), work[1::2], times[1::2]
        ),
    }
    for name, each in rows.items():
        print(f"{name:<44}{each.mean():6.1f}{each.max():7.1f}  {sum(each <= 15)} of {len(each)}")
    print(f"Fitted to all: {fit(work, times)}")


if __name__ == "__main__":
    main()
