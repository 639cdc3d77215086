"""One evaluation of fitness against the plain way, on the paper's ten-type task and split."""

import time
from dataclasses import replace
from itertools import compress

import numpy as np
from scipy.stats import spearmanr

from devkit.oracle import trained_by_crfsuite
from offline.corpus import read_corpus
from offline.mode.evolution import random_masks
from offline.presets import iitp
from offline.public import public_file
from offline.scoring import score
from offline.selection.fitness import Fitness, Split, Task
from offline.selection.search import QUICK, Settings

MASKS = 8


def plain_f1(split, recipe, mask):
    """Feature dicts, L-BFGS and CRFsuite's tagger. Our compiled attributes fill the dicts, which
    flatters it."""
    masked = replace(recipe, features=tuple(compress(recipe.features, mask)))
    with trained_by_crfsuite(split.train, masked) as (crf, _, tagger, items):
        found = [[crf.labels[int(n)] for n in tagger.tag(tweet)] for tweet in items(split.held_out)]
    return score([sentence.labels for sentence in split.held_out], found).typed.f1


def timed(function, *args):
    started = time.process_time()
    return function(*args), time.process_time() - started


def main():
    split = Split(*(read_corpus([public_file(f"wnut15/{x}.conll")]) for x in ("train", "dev")))
    recipe = iitp.recipe()
    fitness = Fitness([split], recipe)

    def quick_f1(mask):
        return fitness(Task(mask, QUICK))[0][0].typed.f1

    masks = random_masks(MASKS, len(recipe.features), np.random.default_rng(0))
    quick_f1(masks[0])
    runs = np.array([(*timed(quick_f1, m), *timed(plain_f1, split, recipe, m)) for m in masks])
    _, quick, _, plain = runs.mean(axis=0)
    paper = Settings()
    search = paper.population * (paper.generations + 1) * quick + (paper.finalists + 2) * plain
    rows = [
        ("Our evaluation, CPU seconds", f"{quick:.3f}", ""),
        ("The plain way, CPU seconds", f"{plain:.2f}", ""),
        ("Times as fast", f"{plain / quick:.0f}", "at least 8"),
        ("Rank agreement on F1 (Spearman)", f"{spearmanr(runs[:, 0], runs[:, 2])[0]:.2f}", ""),
        ("The paper's search on two cores, derived, minutes", f"{search / 120:.1f}", "at most 45"),
    ]
    for row in ("Feature selection", "Measured", "Target"), *rows:
        print("{:<52}{:>9}  {}".format(*row))


if __name__ == "__main__":
    main()
