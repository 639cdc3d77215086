"""Ranking by several objectives at once. A row is a candidate; every objective is maximised."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Objectives = NDArray[np.float64]
Rows = NDArray[np.intp]


def fronts(objectives: Objectives) -> Iterator[Rows]:
    """Non-dominated sorting: the rows that nothing beats, then those that only they beat, ..."""
    no_worse = np.all(objectives[:, None] >= objectives[None, :], axis=2)
    dominates = no_worse & ~no_worse.T
    remaining = np.arange(len(objectives))
    while remaining.size:
        beaten = dominates[np.ix_(remaining, remaining)].any(axis=0)
        yield remaining[~beaten]
        remaining = remaining[beaten]


def crowding_distances(front: Objectives) -> NDArray[np.float64]:
    """The mean gap between each row's two neighbours, as a share of each objective's range."""
    distances = np.zeros(len(front))
    for values in front.T:
        order = np.argsort(values, kind="stable")
        if extent := np.ptp(values):
            distances[order[1:-1]] += (values[order[2:]] - values[order[:-2]]) / extent
            distances[order[[0, -1]]] = np.inf
    return distances / len(front.T)


def survivors(objectives: Objectives, count: int) -> Rows:
    """The best `count` rows: by front, and within a front the least crowded first."""
    ranked = [
        front[np.argsort(-crowding_distances(objectives[front]), kind="stable")]
        for front in fronts(objectives)
    ]
    return np.concatenate(ranked)[:count]
