"""Labelled tweets as arrays of weight rows, which is what a trainer reads."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from streamner.crf import blocks
from streamner.crf.chain import Transitions, viterbi
from streamner.crf.scores import Vectors, score_tokens
from streamner.features.keys import ABSENT, Keys
from streamner.jit import Floats, Ints, Records, Rows


class Examples(NamedTuple):
    rows: Rows  # [token, sparse feature]: a row of weights, or 0
    words: Rows  # each token's row in `vectors`
    vectors: Vectors
    bounds: Ints
    labels: Ints


class Shape(NamedTuple):
    """Of the weights to be learned."""

    rows: int
    labels: int
    dense: Records  # of DENSE_FEATURE


class Trainer(Protocol):
    def fit(self, parts: Sequence[Examples], shape: Shape) -> tuple[Floats, Floats]:
        """The weights [row, label] and the transitions [from, to]."""


def frequent_keys(batches: Iterable[Keys], min_count: int) -> Keys:
    """The keys that occur often enough, the commonest first so that they share cache lines."""
    keys, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for batch in batches:
        new, new_counts = np.unique(batch, return_counts=True)
        keys, counts = np.concatenate([keys, new]), np.concatenate([counts, new_counts])
        order = np.argsort(keys, kind="stable")  # merges the two sorted runs
        keys = keys[order]
        firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))[: len(keys)]
        keys, counts = keys[firsts], np.add.reduceat(counts[order], firsts)
    kept = (counts >= min_count) & (keys != ABSENT)
    return keys.compress(kept).take(np.argsort(-counts[kept], kind="stable"))


def predict(
    examples: Examples, shape: Shape, weights: Floats, transitions: Floats, biases: Floats
) -> Ints:
    """The best labels [bias, token]. Each of the biases is added to the labels' scores in turn."""
    rows, words, vectors, bounds, _ = examples
    weights, labels = blocks.padded(weights), np.empty((len(biases), len(words)), np.int64)
    scores = score_tokens(weights, shape.labels, rows, shape.dense, words, vectors, bounds)
    for bias, best in zip(blocks.padded(biases), labels, strict=True):
        viterbi(scores + bias, bounds, Transitions.of(transitions), np.empty_like(scores), best)
    return labels
