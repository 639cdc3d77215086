"""The experiments. Searches see only train and dev; the test set scores finished models."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline.corpus import Sentence, read_corpus, untyped
from offline.mode.evolution import Masks, random_masks
from offline.presets import hallym, iitp
from offline.presets.syntax import ARK_TEST, pos_accuracy
from offline.public import public_file
from offline.reproduction.readings import readings
from offline.scoring import Scores, score
from offline.selection.fitness import Split
from offline.selection.front import Point, Preference
from offline.selection.search import Settings, choose_families, evolve, open_judge, select
from offline.training import Recipe, train
from offline.tweets import read_tweets
from streamner.tagging.tagger import Tagger

Corpora = Mapping[str, Sequence[Sentence]]

FILES = ("train", "dev", "dev2015", "test")
SEEDS = (1, 2, 3)


class Run(NamedTuple):
    features: int
    scores: dict[str, Scores]  # by file


class System(NamedTuple):
    on_train: Run
    on_all: Run  # trained on train, dev and dev2015


class Task(NamedTuple):
    systems: dict[str, System]
    selected: tuple[str, ...]
    without_representations: Run
    readings: dict[tuple[str, str], Run]  # by their features and their gazetteer


class Method(NamedTuple):
    evaluations: int
    runs: list[Run]  # one for each seed, if it has any


@dataclass(frozen=True)
class Results:
    search: Settings
    tasks: dict[str, Task]
    reduced: Settings
    methods: dict[str, Method]
    pos_accuracy: float
    gazetteers: int
    unlabelled_tweets: int


def reproduce(
    directory: Path,
    search: Settings,
    reduced: Settings,
    jobs: int | None,
    say: Callable[[str], None],
) -> Results:
    """The searches keep checkpoints in the directory."""
    typed = {name: read_corpus([public_file(f"wnut15/{name}.conll")]) for name in FILES}
    coarse = {name: untyped(sentences) for name, sentences in typed.items()}
    akhtar, yang, baseline = iitp.recipe(), hallym.recipe(), hallym.baseline()
    plain = replace(yang, features=baseline.features + hallym.SYNTAX)

    tasks = {}
    for task, corpora in (("typed", typed), ("untyped", coarse)):
        outcome = select(
            corpora["train"],
            akhtar,
            directory / task,
            search,
            dev=corpora["dev"],
            jobs=jobs,
            say=say,
        )
        chosen = Preference().choose(outcome.front)
        say(f"Training the {task} systems.")
        recipes = {
            "baseline": baseline,
            "all": akhtar,
            "mode": chosen.applied_to(akhtar),
            "hallym": yang,
        }
        systems = {
            name: System(_run(recipe, corpora, FILES[:1]), _run(recipe, corpora, FILES[:3]))
            for name, recipe in recipes.items()
        }
        others = readings(akhtar, corpora["train"], [*corpora["dev"], *corpora["dev2015"]])
        read = {name: _run(recipe, corpora, FILES[:1]) for name, recipe in others.items()}
        tasks[task] = Task(systems, chosen.features, _run(plain, corpora, FILES[:1]), read)

    say("Comparing ways to search.")
    without_test = {name: typed[name] for name in FILES[:3]}
    return Results(
        search,
        tasks,
        reduced,
        _compare(akhtar, without_test, directory / "comparison", reduced, jobs),
        pos_accuracy(akhtar.resources, ARK_TEST),
        len(baseline.resources),
        sum(1 for _ in read_tweets(hallym.tweet_files())),
    )


def _compare(
    recipe: Recipe, corpora: Corpora, directory: Path, settings: Settings, jobs: int | None
) -> dict[str, Method]:
    """Each method's best by the screening trainer. Chance gets as many tries as both steps."""
    splits, genes = [Split(corpora["train"], corpora["dev"])], len(recipe.features)
    with open_judge(splits, recipe, directory, settings, jobs) as judge:

        def points(masks: Masks) -> list[Point]:
            return list(judge.points(masks, settings.screen))

        greedy, tried = choose_families(judge, settings)
        budget = tried + settings.population * (settings.generations + 1)
        found = {
            "All features": (1, [points(np.ones((1, genes), bool))]),
            "Greedy selection": (tried, [points(greedy[None])]),
            "Random search": (
                budget,
                [points(random_masks(budget, genes, np.random.default_rng(s))) for s in SEEDS],
            ),
            "MODE": (
                budget,
                [evolve(judge, replace(settings, seed=s), [greedy])[-1] for s in SEEDS],
            ),
        }
    return {
        name: Method(
            evaluations,
            [_run(Preference().choose(x).applied_to(recipe), corpora, FILES[:1]) for x in searches],
        )
        for name, (evaluations, searches) in found.items()
    }


def _run(recipe: Recipe, corpora: Corpora, trained_on: Sequence[str]) -> Run:
    """Train on some files, and score the others through the compiled tagger."""
    tagger = Tagger(train([sentence for name in trained_on for sentence in corpora[name]], recipe))
    scores = {
        name: score([s.labels for s in sentences], tagger.tag_tokens([s.tokens for s in sentences]))
        for name, sentences in corpora.items()
        if name not in trained_on
    }
    return Run(len(recipe.features), scores)
