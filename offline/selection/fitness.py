"""What a worker does: train on some of the features, and score tweets that were held out."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from offline.corpus import Sentence, has_entities, without_copies
from offline.mode.evolution import Masks
from offline.scoring import Scores, score
from offline.training import Recipe, Trainer, Trial
from offline.training.design import by_fold
from streamner.errors import UsageError


class Split(NamedTuple):
    train: Sequence[Sentence]
    held_out: Sequence[Sentence]


@dataclass(frozen=True, eq=False)
class Task:
    mask: Masks
    trainer: Trainer
    biases: Sequence[float] = (0,)  # towards entities; one training serves them all


def cross_validation(sentences: Sequence[Sentence], folds: int) -> list[Split]:
    splits = [Split(*parts) for parts in by_fold(sentences, folds)]
    if not all(has_entities(split.train) for split in splits):
        raise UsageError(
            f"The corpus is too small for {folds} folds, since one holds all its entities: label "
            "more tweets, or give --dev."
        )
    return [split for split in splits if split.held_out]


def with_extra(split: Split, extra: Sequence[Sentence]) -> Split:
    """More tweets to train on. Copies of held-out tweets would give their labels away."""
    return split._replace(train=[*split.train, *without_copies(extra, split.held_out)])


class Fitness:
    """Scores are pooled over the splits."""

    def __init__(self, splits: Sequence[Split], recipe: Recipe) -> None:
        self._trials = [Trial(*split, recipe) for split in splits]

    def __call__(self, task: Task) -> tuple[list[Scores], float]:
        """The scores at each bias, and the seconds that they took."""
        started = time.perf_counter()
        gold = [labels for trial in self._trials for labels in trial.gold]
        if task.mask.any():
            by_trial = (x.predict(task.mask, task.trainer, task.biases) for x in self._trials)
            found = [list(chain(*parts)) for parts in zip(*by_trial, strict=True)]
        else:
            found = [[["O"] * len(labels) for labels in gold]] * len(task.biases)
        return [score(gold, labels) for labels in found], time.perf_counter() - started
