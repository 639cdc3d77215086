"""The two passes over one linear chain: Viterbi, and forward-backward."""

from typing import NamedTuple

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


class Transitions(NamedTuple):
    """Laid out for decoding: a row for each label that a step leaves, or that it reaches."""

    scores_from: Floats
    scores_to: Floats
    odds_from: Floats
    odds_to: Floats

    @classmethod
    def of(cls, scores: Floats) -> "Transitions":
        """From scores [from, to]."""
        odds = np.exp(np.maximum(scores - scores.max(), -30))
        return cls(padded(scores), padded(scores.T), padded(odds), padded(odds.T))


class Odds(NamedTuple):
    """[token, label] for one chain. Their product, over its sum, is a label's probability."""

    own: Floats
    before: Floats  # from all the tokens before it
    after: Floats

    @classmethod
    def room_for(cls, tokens: int, labels: int) -> "Odds":
        return cls(zeros(tokens, labels), zeros(tokens, labels), zeros(tokens, labels))


@kernel
def viterbi(
    scores: Floats, bounds: Ints, transitions: Transitions, paths: Floats, labels: Ints
) -> None:
    """Fill in the best label of each token. `paths` is scratch, with a row for each of a chain."""
    scores_from, width = transitions.scores_from, scores.shape[1]
    for chain in range(len(bounds) - 1):
        first, length = bounds[chain], bounds[chain + 1] - bounds[chain]
        for step in range(length):
            # Counting from one label of the last token keeps float32 exact over long texts.
            base = paths[step - 1, 0] if step else np.float32(0)
            for column in range(0, width, BLOCK):
                best = filled(IMPOSSIBLE if step else 0.0)
                for last in range(len(scores_from) if step else 0):
                    best = maximum(best, load(scores_from, last, column) + paths[step - 1, last])
                store(paths, step, column, best + (load(scores, first + step, column) - base))
        for step in range(length - 1, -1, -1):
            top = np.float32(IMPOSSIBLE)
            labels[first + step] = 0
            for column in range(0, width, BLOCK):
                best = load(paths, step, column)
                if step < length - 1:
                    best = best + load(transitions.scores_to, labels[first + step + 1], column)
                if largest(best) > top:
                    top = largest(best)
                    labels[first + step] = column + position(best, top)


@inner
def forward_backward(
    scores: Floats, first: int, length: int, transitions: Transitions, odds: Odds
) -> None:
    """Fill in the odds of the chain that starts at row `first` of the scores."""
    width = scores.shape[1]
    for step in range(length):
        peak = np.float32(IMPOSSIBLE)
        for column in range(0, width, BLOCK):
            peak = max(peak, largest(load(scores, first + step, column)))
        for column in range(0, width, BLOCK):
            store(odds.own, step, column, exp(load(scores, first + step, column) - peak))
    for column in range(0, width, BLOCK):
        store(odds.before, 0, column, filled(1.0))
        store(odds.after, length - 1, column, filled(1.0))
    # The two directions are independent, so the processor overlaps them.
    for step in range(length - 1):
        _carry(odds.own, odds.before, step, step + 1, transitions.odds_from)
        _carry(odds.own, odds.after, length - 1 - step, length - 2 - step, transitions.odds_to)


@inner
def _carry(own: Floats, side: Floats, source: int, target: int, steps: Floats) -> None:
    """Pass one token's odds to its neighbour, rescaled so that they never underflow."""
    mass = np.float32(0)
    for column in range(0, own.shape[1], BLOCK):
        mass += total(load(own, source, column) * load(side, source, column))
    scale = np.float32(1) / mass
    for column in range(0, own.shape[1], BLOCK):
        odds = filled(0.0)
        for label in range(len(steps)):
            share = own[source, label] * side[source, label] * scale
            odds = odds + load(steps, label, column) * share
        store(side, target, column, odds)
