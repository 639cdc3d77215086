"""Gradient descent that starts from a model's weights."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from offline.corpus import Marked
from offline.training.design import TWEETS_PER_PART, read_marked
from offline.training.examples import Examples, Shape
from offline.training.sgd import Sgd, Start
from streamner.features.feature import Feature
from streamner.features.keys import ABSENT, build_index, look_up
from streamner.model.model import Model
from streamner.tagging.scorer import extractor_of

LEAST_WEIGHT = 0.05  # a new row with no larger weight is dropped


class Adjustment(NamedTuple):
    """AdaGrad slows a row by the gradients that it has had. We guess those from the row's rank,
    since keys come commonest first: `stiffness` times the rows over its rank, and at least `floor`.
    """

    trainer: Sgd
    stiffness: float
    floor: float
    caution: float = 0.0  # added to the moving types' scores in training only, so they end lower


def adjusted(
    model: Model,
    marked: Sequence[Marked],
    how: Adjustment,
    only_types: Collection[str] | None = None,
    only_features: Collection[Feature] | None = None,
) -> Model:
    crf = model.crf
    extractor = extractor_of(crf, model.resources)
    free = np.array(
        [only_features is None or x in only_features for x in extractor.sparse_features]
    )
    read = [
        read_marked(marked[first : first + TWEETS_PER_PART], crf.splits_compounds)
        for first in range(0, len(marked), TWEETS_PER_PART)
    ]
    columns = [extractor.columns(tokens) for tokens, _ in read]
    met = np.unique(np.concatenate([np.unique(own.keys[:, free]) for own in columns]))
    new = met[(met != ABSENT) & (look_up(crf.index, met) == 0)]
    keys, known = np.concatenate([crf.keys, new]), crf.first_dense_row
    index = build_index(keys)

    weights = np.insert(crf.weights.astype(np.float32), [known] * len(new), 0, axis=0)
    ranks = np.ones(len(weights))
    ranks[: len(keys) + 1] = np.arange(len(keys) + 1).clip(1)
    squares = np.maximum(how.stiffness * known / ranks, how.floor)
    if only_features is not None:
        squares[look_up(index, met)] = how.floor
    moving = [only_types is None or label[2:] in only_types for label in crf.labels]
    for_entities = np.array([label != "O" for label in crf.labels])
    bias = for_entities * (model.about.calibration.entity_bias + how.caution * np.array(moving))

    numbers = {label: number for number, label in enumerate(crf.labels)}
    parts = [
        Examples(look_up(index, own.keys), own.words, own.vectors, tokens.lines, wanted)
        for own, (tokens, labels) in zip(columns, read, strict=True)
        for wanted in [np.array([numbers[label] for label in labels], np.int64)]
    ]
    shape = Shape(len(weights), len(crf.labels), extractor.dense(len(keys) + 1))
    start = Start(weights, crf.transitions, squares, np.array(moving), bias)
    weights, _ = how.trainer.fit(parts, shape, start)

    kept = np.ones(len(weights), bool)
    kept[known : len(keys) + 1] = np.abs(weights[known : len(keys) + 1]).max(axis=1) >= LEAST_WEIGHT
    weights = weights[kept].astype(crf.weights.dtype)
    return replace(model, crf=replace(crf, keys=keys[kept[1 : len(keys) + 1]], weights=weights))


def with_labels(model: Model, types: Sequence[str]) -> Model:
    """With B- and I- for each type. A new label starts as the mean of those with its prefix."""
    crf = model.crf
    added = [f"{x}-{kind}" for kind in types for x in "BI" if f"{x}-{kind}" not in crf.labels]
    if not added:
        return model
    prefixes = np.array([label[0] for label in crf.labels])
    like = np.array([prefixes == (x[0] if x[0] in prefixes else "B") for x in added], np.float32)
    mix = np.vstack([np.eye(len(prefixes), dtype=np.float32), like / like.sum(axis=1)[:, None]])
    labels, transitions = (*crf.labels, *added), mix @ crf.transitions @ mix.T
    # The mean of all steps into an I- label is mostly of forbidden ones, so take the allowed apart.
    inside = np.array([[b[0] == "I" and a[2:] == b[2:] for b in labels] for a in labels])
    old = np.pad(np.ones_like(crf.transitions, bool), (0, len(added)))
    transitions[inside & ~old] = transitions[inside & old].mean() if (inside & old).any() else 0
    weights = (crf.weights.astype(np.float32) @ mix.T).astype(crf.weights.dtype)
    return replace(model, crf=replace(crf, labels=labels, weights=weights, transitions=transitions))
