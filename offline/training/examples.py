"""Labelled tweets as arrays of weight rows, which is what a trainer reads."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, IMPOSSIBLE, load, store
from streamner.crf.chain import transition_tables, viterbi
from streamner.crf.dense import weigh
from streamner.features.attributes import VECTOR_SCALE
from streamner.features.extractor import DIMENSIONS, FIRST_DIMENSION, FIRST_WEIGHT, OFFSET
from streamner.features.keys import ABSENT, Keys, Rows
from streamner.jit import Floats, Ints, inner, kernel


class Examples(NamedTuple):
    rows: Rows  # [token, sparse feature]: a row of weights, or 0
    words: Rows  # each token's row in `vectors`
    vectors: NDArray[np.int8]
    bounds: Ints
    labels: Ints


class Shape(NamedTuple):
    """Of the weights to be learned."""

    rows: int
    labels: int
    dense: Ints  # as `Extractor.dense`, but with rows counted from the very first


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


def predict(examples: Examples, shape: Shape, weights: Floats, transitions: Floats) -> Ints:
    """The best label of each token."""
    tokens = len(examples.words)
    scores, labels = blocks.zeros(tokens, shape.labels), np.empty(tokens, np.int64)
    _score_all(*examples[:4], shape.dense, blocks.padded(weights), padding(shape), scores)
    viterbi(scores, examples.bounds, transition_tables(transitions), np.empty_like(scores), labels)
    return labels


def padding(shape: Shape) -> Floats:
    return blocks.padded(np.zeros((1, shape.labels), np.float32), IMPOSSIBLE)


@inner
def score_tweet(
    rows: Rows,
    words: Rows,
    vectors: NDArray[np.int8],
    dense: Ints,
    weights: Floats,
    start: Floats,
    scores: Floats,
) -> None:
    for token in range(len(words)):
        for column in range(0, weights.shape[1], BLOCK):
            score = load(start, 0, column)
            for feature in range(rows.shape[1]):
                score = score + load(weights, rows[token, feature], column)
            for feature in range(len(dense)):
                other, first = token + dense[feature, OFFSET], dense[feature, FIRST_DIMENSION]
                if 0 <= other < len(words):
                    vector = vectors[words[other], first : first + dense[feature, DIMENSIONS]]
                    row = dense[feature, FIRST_WEIGHT]
                    score = score + weigh(vector, weights, row, column) * VECTOR_SCALE
            store(scores, token, column, score)


@kernel
def _score_all(
    rows: Rows,
    words: Rows,
    vectors: NDArray[np.int8],
    bounds: Ints,
    dense: Ints,
    weights: Floats,
    start: Floats,
    scores: Floats,
) -> None:
    for tweet in range(len(bounds) - 1):
        own = slice(bounds[tweet], bounds[tweet + 1])
        score_tweet(rows[own], words[own], vectors, dense, weights, start, scores[own])
