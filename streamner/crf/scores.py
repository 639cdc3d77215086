"""From weights to each token's scores: the sums that training, tagging and `explain` share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, IMPOSSIBLE, Weights, filled, load, store
from streamner.jit import Floats, Ints, Records, Rows, inner, kernel, record_type

Vectors = NDArray[np.int8]  # each number counts steps of VECTOR_SCALE
VECTOR_SCALE = 1 / 64
# A dense feature reads some dimensions of the vector at an offset, with a row of weights for each.
DENSE_FEATURE = record_type("offset first_dimension dimensions first_row")


def no_scores(labels: int) -> Floats:
    """The row that a sum starts from."""
    return blocks.padded(np.zeros((1, labels), np.float32), IMPOSSIBLE)


def score_tokens(
    weights: Floats,
    labels: int,
    rows: Rows,
    dense: Records,
    words: Rows,
    vectors: Vectors,
    bounds: Ints,
) -> Floats:
    """[token, label], padded as the weights are. Each token has `rows`, and a word in `vectors`."""
    scores = blocks.zeros(len(words), labels)
    _score(weights, rows, dense, words, vectors, bounds, no_scores(labels), scores)
    return scores


@kernel
def _score(
    weights: Floats,
    rows: Rows,
    dense: Records,
    words: Rows,
    vectors: Vectors,
    bounds: Ints,
    start: Floats,
    scores: Floats,
) -> None:
    for chain in range(len(bounds) - 1):
        own = slice(bounds[chain], bounds[chain + 1])
        score_chain(weights, rows[own], dense, words[own], vectors, start, scores[own])


@inner
def score_chain(
    weights: Floats,
    rows: Rows,
    dense: Records,
    words: Rows,
    vectors: Vectors,
    start: Floats,
    scores: Floats,
) -> None:
    for token in range(len(words)):
        for column in range(0, weights.shape[1], BLOCK):
            score = plus_rows(load(start, 0, column), weights, rows[token], column)
            for feature in dense:
                other = token + feature["offset"]
                if 0 <= other < len(words):
                    score = plus_vector(score, weights, feature, vectors[words[other]], column)
            store(scores, token, column, score)


@inner
def plus_rows(score: Any, weights: Weights, rows: Rows, column: int) -> Any:
    """A block of scores, plus that block of each of these rows."""
    for at in range(len(rows)):
        score = score + load(weights, rows[at], column)
    return score


@inner
def plus_vector(score: Any, weights: Floats, feature: Any, vector: np.ndarray, column: int) -> Any:
    """A block of scores, plus what a dense feature makes of this vector."""
    row, first, size = feature["first_row"], feature["first_dimension"], feature["dimensions"]
    part = vector[first : first + size]
    # Two running sums, since each addition must wait for the one before it.
    even = odd = filled(0.0)
    for at in range(0, size - 1, 2):
        even = even + load(weights, row + at, column) * part[at]
        odd = odd + load(weights, row + at + 1, column) * part[at + 1]
    if size % 2:
        even = even + load(weights, row + size - 1, column) * part[-1]
    return score + (even + odd) * VECTOR_SCALE
