"""What a search finds, and how one point of it is chosen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from offline.mode.pareto import Objectives, fronts
from offline.scoring import Scores
from offline.training import Recipe
from streamner.errors import UsageError
from streamner.features.feature import Feature

Goal = Literal["f1", "precision", "recall", "speed"]


@dataclass(frozen=True)
class Point:
    features: tuple[str, ...]
    scores: Scores
    cost: float
    bias: float = 0  # towards entities

    def applied_to(self, recipe: Recipe) -> Recipe:
        return replace(recipe, features=tuple(map(Feature.parse, self.features)))

    @property
    def precision(self) -> float:
        return self.scores.typed.precision

    @property
    def recall(self) -> float:
        return self.scores.typed.recall

    @property
    def f1(self) -> float:
        return self.scores.typed.f1

    @property
    def speed(self) -> float:
        return 1 / self.cost


def objectives(points: Sequence[Point], with_cost: bool) -> Objectives:
    table = np.array([(point.precision, point.recall, -point.cost) for point in points])
    return table if with_cost else table[:, :2]


def pareto_front(points: Sequence[Point], with_cost: bool) -> list[Point]:
    """The distinct points that no other beats, from the best F1 down; of equals, the cheapest."""
    distinct = list(
        {(point.features, point.bias): point for point in points if point.features}.values()
    )
    front = [distinct[row] for row in next(fronts(objectives(distinct, with_cost)))]
    return sorted(front, key=lambda point: (-point.f1, point.cost, abs(point.bias)))


@dataclass(frozen=True)
class Preference:
    """By default the paper's: the best F1."""

    maximise: Goal = "f1"
    min_precision: float = 0
    min_recall: float = 0
    min_f1: float = 0
    max_cost: float = math.inf

    def choose(self, front: Sequence[Point]) -> Point:
        """Limits apply to the figures as they are reported, so that one can be copied."""
        allowed = [
            point
            for point in front
            if round(point.precision, 2) >= self.min_precision
            and round(point.recall, 2) >= self.min_recall
            and round(point.f1, 2) >= self.min_f1
            and round(point.cost, 2) <= self.max_cost
        ]
        if not allowed:
            precision, recall, f1, speed = np.max(
                [(point.precision, point.recall, point.f1, point.speed) for point in front], axis=0
            )
            raise UsageError(
                f"No point on the front meets those limits (at best: precision {precision:.2f}, "
                f"recall {recall:.2f}, F1 {f1:.2f}, cost {1 / speed:.2f}): loosen them and run "
                "the command again, which repeats no search."
            )
        return max(allowed, key=lambda point: getattr(point, self.maximise))
