"""Turns masks into points, and never trains the same CRF twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from offline.mode.evolution import Masks
from offline.selection.checkpoint import Checkpoint
from offline.selection.cost import TaggingCost
from offline.selection.fitness import Task
from offline.selection.front import Point
from offline.selection.workers import Workers
from offline.training import Trainer


@dataclass(frozen=True)
class Judge:
    features: Sequence[str]
    cost: TaggingCost
    checkpoint: Checkpoint
    workers: Workers

    def points(
        self, masks: Masks, trainer: Trainer, biases: Sequence[float] = (0,)
    ) -> Iterator[Point]:
        """One for each mask and entity bias, in order, each as soon as it is known."""
        keys = [tuple(_key(mask, trainer, bias) for bias in biases) for mask in masks]
        known = self.checkpoint.scores
        new = {own: x for own, x in zip(keys, masks, strict=True) if not known.keys() >= {*own}}
        results = self.workers.map([Task(mask, trainer, biases) for mask in new.values()])
        for own, mask in zip(keys, masks, strict=True):
            if new.pop(own, None) is not None:
                for key, scores in zip(own, next(results)[0], strict=True):
                    if key not in known:
                        self.checkpoint.add(key, scores)
            features, cost = tuple(compress(self.features, mask)), self.cost(mask)
            for key, bias in zip(own, biases, strict=True):
                yield Point(features, known[key], cost, bias)

    def has_scored(self, mask: Masks, trainer: Trainer) -> bool:
        return _key(mask, trainer) in self.checkpoint.scores

    def seconds_each(self, trainer: Trainer) -> float:
        """For half of the features, with every worker busy. First calls load compiled code."""
        probe = Task(np.arange(len(self.features)) % 2 == 0, trainer)
        results = self.workers.map([probe] * 3 * self.workers.size)
        return float(min(seconds for _, seconds in results)) / self.workers.size


def _key(mask: Masks, trainer: Trainer, bias: float = 0) -> str:
    return f"{np.packbits(mask).tobytes().hex()} {trainer}" + (f" {bias:+}" if bias else "")
