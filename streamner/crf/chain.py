"""The two passes over one linear chain: Viterbi, and forward-backward."""

from typing import Any, NamedTuple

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
    spare: Floats  # a row for each direction to work in

    @classmethod
    def room_for(cls, tokens: int, labels: int) -> "Odds":
        return cls(*(zeros(rows, labels) for rows in (tokens, tokens, tokens, 2)))


@kernel
def viterbi(
    scores: Floats, bounds: Ints, transitions: Transitions, paths: Floats, labels: Ints
) -> None:
    """Fill in the best label of each token. `paths` is scratch, with a row for each of a chain."""
    scores_from, scores_to, width = transitions.scores_from, transitions.scores_to, scores.shape[1]
    for chain in range(len(bounds) - 1):
        first, length = bounds[chain], bounds[chain + 1] - bounds[chain]
        for step in range(length):
            # Counting from one label of the last token keeps float32 exact over long texts.
            base = paths[step - 1, 0] if step else np.float32(0)
            for column in range(0, width, BLOCK):
                best = _best_step(paths[step - 1], scores_from, column) if step else filled(0.0)
                store(paths, step, column, best + (load(scores, first + step, column) - base))
        label = 0
        for step in range(length - 1, -1, -1):
            onward = step < length - 1
            # Trying the next token's label first lets the processor run ahead on that guess.
            top = paths[step, label] + (scores_to[label, label] if onward else np.float32(0))
            following = label
            for column in range(0, width, BLOCK):
                best = load(paths, step, column)
                if onward:
                    best = best + load(scores_to, following, column)
                if largest(best) > top:
                    top = largest(best)
                    label = column + position(best, top)
            labels[first + step] = label


@inner
def _best_step(paths: Floats, scores_from: Floats, column: int) -> Any:
    """For a block of labels, the best of the paths so far with one more step."""
    # Two running maxima, since each comparison must wait for the one before it.
    last = len(scores_from) - 1
    even = odd = load(scores_from, last, column) + paths[last]
    for label in range(0, last, 2):
        even = maximum(even, load(scores_from, label, column) + paths[label])
        odd = maximum(odd, load(scores_from, label + 1, column) + paths[label + 1])
    return maximum(even, odd)


@inner
def forward_backward(
    scores: Floats,
    first: int,
    length: int,
    wanted: tuple[int, int],
    transitions: Transitions,
    odds: Odds,
) -> None:
    """Fill in the odds of the chain that starts at row `first`, for a range of its steps."""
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
    forward, backward = wanted[1] - 1, length - 1 - wanted[0]
    for step in range(max(forward, backward)):
        if step < forward:
            _carry(odds.own, odds.before, step, step + 1, transitions.odds_from, odds.spare)
        if step < backward:
            source = length - 1 - step
            _carry(odds.own, odds.after, source, source - 1, transitions.odds_to, odds.spare[1:])


@inner
def _carry(
    own: Floats, side: Floats, source: int, target: int, steps: Floats, shares: Floats
) -> None:
    """Pass one token's odds to its neighbour, rescaled so that they never underflow."""
    mass = np.float32(0)
    for column in range(0, own.shape[1], BLOCK):
        product = load(own, source, column) * load(side, source, column)
        store(shares, 0, column, product)
        mass += total(product)
    scale, count = np.float32(1) / mass, len(steps)
    for column in range(0, own.shape[1], BLOCK):
        even = odd = filled(0.0)
        for label in range(0, count - 1, 2):
            even = even + load(steps, label, column) * shares[0, label]
            odd = odd + load(steps, label + 1, column) * shares[0, label + 1]
        if count % 2:
            even = even + load(steps, count - 1, column) * shares[0, count - 1]
        store(side, target, column, (even + odd) * scale)
