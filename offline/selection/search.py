"""A first population, MODE, and a refit of the best that it finds."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from tqdm import tqdm

from offline.corpus import Sentence
from offline.mode.evolution import Masks, Mode, graded_masks
from offline.mode.greedy import select_greedily
from offline.mode.pareto import Objectives, survivors
from offline.selection.checkpoint import Checkpoint
from offline.selection.cost import TaggingCost
from offline.selection.fitness import Fitness, Split, Task, cross_validation, with_extra
from offline.selection.front import Point, objectives, pareto_front
from offline.selection.judge import Judge
from offline.selection.workers import start_workers
from offline.training import Recipe, Sgd, Trainer
from streamner.model.storage import Arrays, store
from streamner.model.weights import resources_for

CHECKPOINT = "checkpoint.jsonl"
QUICK = Sgd(epochs=3, rate=0.5)
LBFGS_IN_QUICK_FITS = 80  # roughly; only the expected time depends on it
BIASES = (-3, -2, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4)  # at which each finalist is scored


@dataclass(frozen=True)
class Settings:
    population: int = 100
    generations: int = 50
    seed: int = 0
    folds: int = 3  # when there is no dev set
    with_cost: bool = False  # tagging cost is an objective too
    screen: Trainer = QUICK  # scores the candidates
    finalists: int = 30  # how many of them the recipe's own trainer scores again
    sets_aside: bool = False  # the caller keeps some posts from the search
    as_in_paper: bool = True  # a greedy seed, precision and recall as objectives, and no bias

    @property
    def biases(self) -> Sequence[float]:
        return (0,) if self.as_in_paper else BIASES

    def objectives(self, points: Sequence[Point]) -> Objectives:
        """The bias trades precision for recall at no cost, so features need only serve F1."""
        if self.as_in_paper:
            return objectives(points, self.with_cost)
        return np.array([(point.f1, -point.cost) for point in points])[:, : 1 + self.with_cost]


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    generations: list[list[Point]]  # each population, by the screening trainer's scores
    # The rest are by the recipe's own trainer.
    front: list[Point]
    finalists: list[Point]
    greedy: Point | None
    everything: Point  # at its best bias


def select(
    sentences: Sequence[Sentence],
    recipe: Recipe,
    directory: Path,
    settings: Settings,
    *,
    dev: Sequence[Sentence] = (),
    extra: Sequence[Sentence] = (),
    jobs: int | None = None,
    scheduler: str | None = None,
    say: Callable[[str], object] = lambda line: None,
) -> Outcome:
    """Search among the recipe's features, or resume from the checkpoint in the directory.

    Candidates are scored on `dev`, or else by folds. `extra` is trained on and never scored.
    """
    splits = [Split(sentences, dev)] if dev else cross_validation(sentences, settings.folds)
    splits = [with_extra(split, extra) for split in splits]
    everything = np.ones(len(recipe.features), bool)
    with open_judge(splits, recipe, directory, settings, jobs, scheduler) as judge:
        if not judge.has_scored(everything, recipe.trainer):  # the last thing that a search does
            say(_forecast(judge, settings, recipe.trainer))
        greedy = [choose_families(judge, settings)[0]] if settings.as_in_paper else []
        generations = evolve(judge, settings, greedy or first_population(judge, settings))
        best = shortlist(judge, generations[-1], settings, recipe.trainer)
        masks, each = np.array([*best, *greedy, everything]), len(settings.biases)
        refits = judge.points(masks, recipe.trainer, settings.biases)
        points = list(tqdm(refits, "Refitting", len(masks) * each, disable=None, unit=" points"))
    return Outcome(
        settings,
        generations,
        pareto_front(points, settings.with_cost),
        points[: len(best) * each],
        points[len(best) * each] if greedy else None,
        max(points[-each:], key=lambda point: point.f1),
    )


@contextmanager
def open_judge(
    splits: Sequence[Split],
    recipe: Recipe,
    directory: Path,
    settings: Settings,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[Judge]:
    features = [str(feature) for feature in recipe.features]
    fitness = Fitness(splits, recipe)
    checkpoint = Checkpoint(directory / CHECKPOINT, _digest(splits, recipe), settings.sets_aside)
    with start_workers(fitness, jobs, scheduler) as workers:
        judge = Judge(features, TaggingCost(recipe, splits[0].train), checkpoint, workers)
        checkpoint.adopt(lambda: _scores_hold(judge, [QUICK, settings.screen, recipe.trainer]))
        yield judge


def _digest(splits: Sequence[Split], recipe: Recipe) -> str:
    """Of plain values and stored forms, so that it does not depend on our classes."""
    arrays: Arrays = {}
    read = resources_for(recipe.features, recipe.resources)
    resources = {name: store(x, f"{name}/", arrays) for name, x in read.items()}
    features = [str(feature) for feature in recipe.features]
    values = (splits, features, resources, list(recipe.from_labels), recipe.min_count)
    digest = hashlib.sha256(msgspec.json.encode(values))
    for array in arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()


def _scores_hold(judge: Judge, trainers: Sequence[Trainer]) -> bool:
    """Scores again all features, and each family alone. A search starts with one or the other."""
    masks = [*family_masks(judge.features), np.ones(len(judge.features), bool)]
    tasks = [Task(x, y) for y in dict.fromkeys(trainers) for x in masks if judge.has_scored(x, y)]
    if not tasks:
        return not judge.checkpoint.scores
    saved = (next(judge.points(task.mask[None], task.trainer)).scores for task in tasks)
    return all([old] == new for old, (new, _) in zip(saved, judge.workers.map(tasks), strict=True))


def family_masks(features: Sequence[str]) -> Masks:
    """A family is an attribute at all its offsets and sizes: `suffix2[0]` and `suffix3[-1]`."""
    names = [re.sub(r"\d+(?=\[)|\[.*?\]", "", feature) for feature in features]
    return np.array([[name == family for name in names] for family in dict.fromkeys(names)])


def choose_families(judge: Judge, settings: Settings) -> tuple[Masks, int]:
    """Greedy selection's mask, and how many it tried."""

    def f1(masks: Masks) -> list[float]:
        points = judge.points(masks, settings.screen)
        return [
            p.f1 for p in tqdm(points, "Adding a family", len(masks), leave=False, disable=None)
        ]

    return select_greedily(family_masks(judge.features), f1)


def first_population(judge: Judge, settings: Settings) -> list[Masks]:
    """Of every size. Masks of fair coins would all have about half the features, and one cost."""
    rng = np.random.default_rng([settings.seed, 1])
    return list(graded_masks(settings.population, len(judge.features), rng))


def evolve(judge: Judge, settings: Settings, seeds: Sequence[Masks]) -> list[list[Point]]:
    """The first population, which includes the seeds, and then that of each generation."""
    rng = np.random.default_rng(settings.seed)
    mode = Mode(len(judge.features), settings.population, rng, seeds)
    generations = []
    # Only the last generation foretells the time left: on resuming, the earlier take none.
    with tqdm(
        desc="Generation", total=settings.generations, disable=None, smoothing=1, mininterval=0
    ) as progress:
        for generation in range(settings.generations + 1):
            candidates = mode.ask()
            points = list(judge.points(candidates, settings.screen))
            mode.tell(candidates, settings.objectives(points))
            generations.append(list(judge.points(mode.population, settings.screen)))
            progress.set_postfix_str(f"best F1 {max(p.f1 for p in generations[-1]):.2f}")
            progress.update(generation > 0)
    return generations


def shortlist(judge: Judge, points: Sequence[Point], settings: Settings, trainer: Trainer) -> Masks:
    """The finalists: half for their F1, and the rest from along the front."""
    count = len(points) if trainer == settings.screen else settings.finalists
    by_f1 = sorted(points, key=lambda point: -point.f1)[: (count + 1) // 2]
    spread = [points[row] for row in survivors(settings.objectives(points), len(points))]
    chosen = list(dict.fromkeys(point.features for point in by_f1 + spread))[:count]
    return np.array([np.isin(judge.features, features) for features in chosen])


def _forecast(judge: Judge, settings: Settings, trainer: Trainer) -> str:
    done, families = len(judge.checkpoint.scores), len(family_masks(judge.features))
    greedy = families**2 // 3 if settings.as_in_paper else 0
    screenings = max(settings.population * (settings.generations + 1) + greedy - done, 0)
    refits = 1 if trainer == settings.screen else min(settings.finalists, settings.population) + 2
    quick_fits = sum(
        count * (fitter.epochs / QUICK.epochs if isinstance(fitter, Sgd) else LBFGS_IN_QUICK_FITS)
        for count, fitter in ((screenings, settings.screen), (refits, trainer))
    )
    minutes = max(round(quick_fits * judge.seconds_each(QUICK) / 60), 1)
    return (
        f"{f'Resuming after {done:,} evaluations' if done else 'Starting'} with "
        f"{len(judge.features)} features on {judge.workers.size} worker(s). "
        f"Expected time: about {minutes:,} min, for some {screenings + refits:,} evaluations."
    )
