"""Our search against chance and pymoo's NSGA-II, by their fronts on posts that none of them saw.

All have the same objectives, and their finalists are chosen, refitted and biased alike. Scores are
kept under build/fronts, so a stopped run goes on from where it was.
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.operators.crossover.pntx import TwoPointCrossover
from pymoo.operators.mutation.bitflip import BitflipMutation
from pymoo.operators.sampling.rnd import BinaryRandomSampling
from pymoo.optimize import minimize

from benchmarks.api import microseconds
from benchmarks.texts import recent_posts
from offline.corpus import read_corpus
from offline.mode.evolution import random_masks
from offline.presets import preset
from offline.presets.fairness import known_to
from offline.public import public_file
from offline.selection.fitness import Split
from offline.selection.front import Preference
from offline.selection.search import Settings, evolve, first_population, open_judge, shortlist
from offline.shipped.recipe import HELD_OUT
from offline.training import train
from streamner import Tagger

WORK = Path("build/fronts")
SETTINGS = Settings(population=30, generations=19, with_cost=True, finalists=16, as_in_paper=False)
BUDGET = SETTINGS.population * (SETTINGS.generations + 1)
SEEDS = range(5)
TRAINED_ON, SEARCHED_ON = 1000, 600  # posts
TIMES_AS_FAST = 1.5  # the target is to lose at most 0.5 F1 for it
TIMED_POSTS = 20_000


def corpora(recipe):
    """Each in a fixed random order, less the posts that the shipped model learned."""

    def read(*names):
        return read_corpus(map(public_file, names))

    found = {
        "recent": read("recent/train.jsonl.xz")[:HELD_OUT] + read("recent/dev.jsonl"),
        "tweebank": read("other-ner/tweebank/train.bio", "other-ner/tweebank/dev.bio"),
        "btc": read("other-ner/btc/f.conll", "other-ner/btc/h.conll"),
    }
    for name, sentences in found.items():
        unseen = known_to(recipe, sentences).unseen
        yield name, [unseen[n] for n in np.random.default_rng(0).permutation(len(unseen))]


def mode(judge, settings):
    return evolve(judge, settings, first_population(judge, settings))[-1]


def random_search(judge, settings):
    masks = random_masks(2 * BUDGET, len(judge.features), np.random.default_rng(settings.seed))
    return list(judge.points(masks, settings.screen))


def nsga2(judge, settings):
    """With the operators that pymoo's manual gives for strings of bits."""

    def points(masks):
        return list(judge.points(masks.astype(bool), settings.screen))

    class Selection(Problem):
        def _evaluate(self, masks, out):
            out["F"] = -settings.objectives(points(masks))

    problem = Selection(n_var=len(judge.features), n_obj=2, xl=0, xu=1, vtype=bool)
    operators = {"crossover": TwoPointCrossover(), "mutation": BitflipMutation()}
    algorithm = NSGA2(settings.population, BinaryRandomSampling(), **operators)
    result = minimize(problem, algorithm, ("n_eval", BUDGET), seed=settings.seed)
    return points(result.pop.get("X"))


METHODS = {"MODE": mode, "Random, twice the budget": random_search, "NSGA-II": nsga2}


def hypervolume(points, most_cost):
    """In percent of the box of precision, recall, and cost from 1 to that of all features."""
    table = [(-x.precision / 100, -x.recall / 100, (x.cost - 1) / (most_cost - 1)) for x in points]
    return 100 * HV(ref_point=[0, 0, 1])(np.array(table))


def speed_up(models, texts):
    """Of the first model over the second, each at its best of three turns."""
    turns = [[microseconds(Tagger(x).tag_batch, texts, 1000) for x in models] for _ in range(3)]
    first, second = np.min(turns, axis=0)
    return second / first


def compare(name, posts, recipe, texts):
    own, searched, held_out = np.split(
        np.arange(len(posts)), [TRAINED_ON, TRAINED_ON + SEARCHED_ON]
    )
    own, searched, held_out = ([posts[n] for n in part] for part in (own, searched, held_out))
    everything, plain = np.ones((1, len(recipe.features)), bool), train(own, recipe)
    rows = {}
    with (
        open_judge([Split(own, searched)], recipe, WORK / name, SETTINGS, jobs=1) as judge,
        open_judge([Split(own, held_out)], recipe, WORK / name / "held", SETTINGS, jobs=1) as fair,
    ):

        def refit(by, masks):
            return list(by.points(masks, recipe.trainer, SETTINGS.biases))

        def held_out_f1(point):
            curve = refit(fair, np.isin(fair.features, point.features)[None])
            return next(x.f1 for x in curve if x.bias == point.bias)

        full = Preference().choose(refit(judge, everything))
        for settings in (replace(SETTINGS, seed=seed) for seed in SEEDS):
            finalists = {
                method: shortlist(judge, search(judge, settings), settings, recipe.trainer)
                for method, search in METHODS.items()
            }
            for method, masks in finalists.items():
                volume = hypervolume(refit(fair, masks), full.cost)
                rows.setdefault(f"Hypervolume: {method}", []).append(volume)
            front = refit(judge, finalists["MODE"])
            quick = Preference(max_cost=full.cost / TIMES_AS_FAST).choose(front)
            times = speed_up([train(own, quick.applied_to(recipe)), plain], texts)
            loss = held_out_f1(quick) - held_out_f1(full)
            rows.setdefault("With --max-cost: F1 minus all features'", []).append(loss)
            rows.setdefault("With --max-cost: times as fast", []).append(times)
    print(f"{name}: {len(held_out):,} held-out posts; all features score {held_out_f1(full):.1f}")
    for row, figures in rows.items():
        seeds = " ".join(f"{figure:5.2f}" for figure in figures)
        print(f"  {row:<44}{fmean(figures):6.2f}   by seed: {seeds}", flush=True)


def main(names):
    recipe, texts = preset("tweets"), recent_posts()[:TIMED_POSTS]
    for name, posts in corpora(recipe):
        if name in names or not names:
            compare(name, posts, recipe, texts)


if __name__ == "__main__":
    main(sys.argv[1:])
