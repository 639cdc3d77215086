"""The two passes over one linear chain: Viterbi, and forward-backward."""

import numpy as np

from streamner.crf.blocks import (
    BLOCK,
    IMPOSSIBLE,
    exp,
    filled,
    largest,
    load,
    maximum,
    padded,
    position,
    store,
    total,
    zeros,
)
from streamner.jit import Floats, Ints, inner, kernel

# Rows of a workspace, for each token of a tweet.
EMISSION, FORWARD, BACKWARD, ROWS_PER_TOKEN = range(4)
# The parts of `transition_tables`, each with a row for each label.
SCORE_FROM, SCORE_TO, ODDS_FROM, ODDS_TO, TABLES = range(5)


def transition_tables(transitions: Floats) -> Floats:
    """Scores [from, to] laid out for decoding: both ways round, as scores and as odds."""
    odds = np.exp(np.maximum(transitions - transitions.max(), -30))
    return padded(np.concatenate([transitions, transitions.T, odds, odds.T]))


def workspace(tokens: int, labels: int) -> Floats:
    return zeros(ROWS_PER_TOKEN * tokens, labels)


@kernel
def viterbi(scores: Floats, bounds: Ints, tables: Floats, work: Floats, labels: Ints) -> None:
    """Fill in the best label of each token. `work` needs a row for each token of a tweet."""
    count, width = len(tables) // TABLES, scores.shape[1]
    for tweet in range(len(bounds) - 1):
        first, length = bounds[tweet], bounds[tweet + 1] - bounds[tweet]
        for step in range(length):
            # Counting from one label of the last token keeps float32 exact over long texts.
            base = work[step - 1, 0] if step else np.float32(0)
            for column in range(0, width, BLOCK):
                best = filled(IMPOSSIBLE if step else 0.0)
                for before in range(count if step else 0):
                    best = maximum(best, load(tables, before, column) + work[step - 1, before])
                store(work, step, column, best + (load(scores, first + step, column) - base))
        for step in range(length - 1, -1, -1):
            top = np.float32(IMPOSSIBLE)
            labels[first + step] = 0
            for column in range(0, width, BLOCK):
                paths = load(work, step, column)
                if step < length - 1:
                    paths = paths + load(
                        tables, SCORE_TO * count + labels[first + step + 1], column
                    )
                if largest(paths) > top:
                    top = largest(paths)
                    labels[first + step] = column + position(paths, top)


@inner
def forward_backward(scores: Floats, first: int, length: int, tables: Floats, work: Floats) -> None:
    """Fill `work` with each token's odds: its own, those of all before it, those of all after.

    Their product, over its sum across labels, is the probability of a label at a token.
    """
    count, width = len(tables) // TABLES, scores.shape[1]
    for step in range(length):
        peak = np.float32(IMPOSSIBLE)
        for column in range(0, width, BLOCK):
            peak = max(peak, largest(load(scores, first + step, column)))
        for column in range(0, width, BLOCK):
            odds = exp(load(scores, first + step, column) - peak)
            store(work, ROWS_PER_TOKEN * step + EMISSION, column, odds)
    for column in range(0, width, BLOCK):
        store(work, FORWARD, column, filled(1.0))
        store(work, ROWS_PER_TOKEN * (length - 1) + BACKWARD, column, filled(1.0))
    # The two directions are independent, so the processor overlaps them.
    for step in range(length - 1):
        _carry(work, step, step + 1, FORWARD, tables, ODDS_FROM * count)
        _carry(work, length - 1 - step, length - 2 - step, BACKWARD, tables, ODDS_TO * count)


@inner
def _carry(work: Floats, source: int, target: int, side: int, tables: Floats, table: int) -> None:
    """Pass one token's odds to its neighbour, rescaled so that they never underflow."""
    width = work.shape[1]
    emission, known = ROWS_PER_TOKEN * source + EMISSION, ROWS_PER_TOKEN * source + side
    mass = np.float32(0)
    for column in range(0, width, BLOCK):
        mass += total(load(work, emission, column) * load(work, known, column))
    scale = np.float32(1) / mass
    for column in range(0, width, BLOCK):
        odds = filled(0.0)
        for label in range(len(tables) // TABLES):
            share = work[emission, label] * work[known, label] * scale
            odds = odds + load(tables, table + label, column) * share
        store(work, ROWS_PER_TOKEN * target + side, column, odds)
