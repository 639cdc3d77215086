"""Training by stochastic gradient descent (AdaGrad) on the same likelihood as CRFsuite's.

It reads the columns as they are and shares the tagger's forward-backward pass, so it suits
the thousands of small trainings of a search, and corpora too large for CRFsuite's memory.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from offline.training.examples import Examples, Shape
from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, load, store, total
from streamner.crf.chain import Odds, Transitions, forward_backward
from streamner.crf.scores import VECTOR_SCALE, no_scores, score_chain
from streamner.features.keys import SEED, mix
from streamner.jit import Floats, Ints, Records, Rows, inner, kernel

TWEETS_PER_STEP = 50  # between updates of the transitions and of the learning rate
NEGLIGIBLE = 1e-4  # a token's squared gradient below which it is not worth an update


class Start(NamedTuple):
    """Where to go on from. The transitions stay as they are."""

    weights: Floats
    transitions: Floats
    squares: NDArray[np.floating]  # of the gradients that each row is taken to have had
    moving: NDArray[np.bool_]  # the labels whose weights may change
    bias: NDArray[np.floating]  # added to each label's score


class Step(NamedTuple):
    rate: float
    vector_rate: float
    dropout: float
    noise: np.uint64  # decides which features are hidden


@dataclass(frozen=True)
class Sgd:
    epochs: int = 4
    rate: float = 0.2
    vector_rate: float = 4.0  # as a multiple of `rate`
    dropout: float = 0.0  # the share of sparse features hidden from each token
    seed: int = 0

    def fit(
        self, parts: Sequence[Examples], shape: Shape, start: Start | None = None
    ) -> tuple[Floats, Floats]:
        rng = np.random.default_rng(self.seed)
        weights, bias = blocks.zeros(shape.rows, shape.labels), no_scores(shape.labels)
        transitions = np.zeros((shape.labels, shape.labels), np.float32)
        squares = np.ones(shape.rows, np.float32)
        transition_squares = np.ones_like(transitions)
        moving = blocks.padded(np.ones((1, shape.labels), np.float32))
        if start:
            weights[:, : shape.labels], transitions[:] = start.weights, start.transitions
            squares[:], transition_squares[:] = start.squares, np.inf
            moving[0, : shape.labels], bias[0, : shape.labels] = start.moving, start.bias
        turns = [n for _ in range(self.epochs) for n in rng.permutation(len(parts))]
        quiet = True if len(parts) < 20 else None
        for turn, number in enumerate(tqdm(turns, "Training", disable=quiet, leave=False)):
            part = parts[number]
            longest = int(np.diff(part.bounds).max(initial=0))
            shown = np.empty((longest, part.rows.shape[1]), np.int32)
            scores, odds = blocks.zeros(longest, shape.labels), Odds.room_for(longest, shape.labels)
            order = rng.permutation(len(part.bounds) - 1)
            for first in range(0, len(order), TWEETS_PER_STEP):
                rate = self.rate * (1 - (turn + first / len(order)) / len(turns))
                gradient = blocks.zeros(shape.labels, shape.labels)
                noise = np.uint64(rng.integers(1 << 62))
                _learn(
                    part,
                    order[first : first + TWEETS_PER_STEP],
                    shape.dense,
                    Step(rate, rate * self.vector_rate, self.dropout, noise),
                    Transitions.of(transitions),
                    bias,
                    moving,
                    weights,
                    squares,
                    gradient,
                    shown,
                    scores,
                    odds,
                )
                transition_squares += gradient[:, : shape.labels] ** 2
                transitions += 5 * rate * gradient[:, : shape.labels] / np.sqrt(transition_squares)
        if self.dropout:
            weights[: shape.dense["first_row"].min(initial=shape.rows)] *= 1 - self.dropout
        return weights[:, : shape.labels], transitions


@dataclass(frozen=True)
class Averaged:
    """The mean of several runs, each in its own order. A linear model pays nothing for it."""

    trainer: Sgd
    runs: int

    def fit(self, parts: Sequence[Examples], shape: Shape) -> tuple[Floats, Floats]:
        weights, transitions = self.trainer.fit(parts, shape)
        for run in range(1, self.runs):
            more = replace(self.trainer, seed=self.trainer.seed + run).fit(parts, shape)
            weights, transitions = weights + more[0], transitions + more[1]
        return weights / np.float32(self.runs), transitions / np.float32(self.runs)


@kernel
def _learn(
    examples: Examples,
    tweets: Ints,
    dense: Records,
    step: Step,
    transitions: Transitions,
    bias: Floats,
    moving: Floats,
    weights: Floats,
    squares: Floats,
    transition_gradient: Floats,
    shown: Rows,
    scores: Floats,
    odds: Odds,
) -> None:
    rows, words, vectors, bounds, labels = examples
    rate, vector_rate, dropout, noise = step
    hidden_below = np.uint64(dropout * 2.0**64)
    for tweet in tweets:
        first, length = bounds[tweet], bounds[tweet + 1] - bounds[tweet]
        if length == 0:
            continue
        for token in range(length):
            noise = mix(noise, SEED)
            for feature in range(rows.shape[1]):
                hidden = mix(noise, feature) < hidden_below
                shown[token, feature] = 0 if hidden else rows[first + token, feature]
        own_words, wanted = words[first : first + length], labels[first : first + length]
        score_chain(weights, shown, dense, own_words, vectors, bias, scores)
        forward_backward(scores, 0, length, (0, length), transitions, odds)
        previous = np.float32(0)
        for token in range(length):
            square = _gradient(odds, token, wanted[token], scores)
            if token and square + previous > NEGLIGIBLE:
                _count_transitions(odds, token, wanted, transitions.odds_from, transition_gradient)
            previous = square
            if square < NEGLIGIBLE:
                continue
            for column in range(0, scores.shape[1], BLOCK):
                store(scores, token, column, load(scores, token, column) * load(moving, 0, column))
            for row in shown[token]:
                if row:
                    squares[row] += square
                    _add(weights, row, scores, token, rate / np.sqrt(squares[row]))
            for feature in dense:
                other, row = token + feature["offset"], feature["first_row"]
                if 0 <= other < length:
                    squares[row] += square
                    size = vector_rate * VECTOR_SCALE / np.sqrt(squares[row])
                    vector = vectors[own_words[other], feature["first_dimension"] :]
                    for at in range(feature["dimensions"]):
                        _add(weights, row + at, scores, token, size * vector[at])


@inner
def _gradient(odds: Odds, token: int, wanted: int, gradients: Floats) -> np.float32:
    """Write the right label less each label's probability, and return its squared length."""
    mass = square = np.float32(0)
    for column in range(0, gradients.shape[1], BLOCK):
        so_far = load(odds.before, token, column) * load(odds.own, token, column)
        store(gradients, token, column, so_far * load(odds.after, token, column))
        mass += total(load(gradients, token, column))
    right = gradients[token, wanted] / mass
    for column in range(0, gradients.shape[1], BLOCK):
        chances = load(gradients, token, column) * (-1 / mass)
        store(gradients, token, column, chances)
        square += total(chances * chances)
    gradients[token, wanted] += 1
    return np.float32(max(square + 1 - 2 * right, 0))


@inner
def _count_transitions(
    odds: Odds, token: int, wanted: Ints, steps: Floats, gradient: Floats
) -> None:
    """Add the right transition into this token, less each transition's probability."""
    own, before, after, _ = odds
    past = mass = np.float32(0)
    for column in range(0, own.shape[1], BLOCK):
        past += total(load(before, token - 1, column) * load(own, token - 1, column))
        future = load(own, token, column) * load(after, token, column)
        mass += total(future * load(before, token, column))
    for column in range(0, own.shape[1], BLOCK):
        future = load(own, token, column) * load(after, token, column) * (1 / mass)
        for label in range(len(gradient)):
            share = before[token - 1, label] * own[token - 1, label] / past
            chances = load(steps, label, column) * future * share
            store(gradient, label, column, load(gradient, label, column) - chances)
    gradient[wanted[token - 1], wanted[token]] += 1


@inner
def _add(weights: Floats, row: int, gradients: Floats, token: int, step: float) -> None:
    for column in range(0, weights.shape[1], BLOCK):
        change = load(gradients, token, column) * step
        store(weights, row, column, load(weights, row, column) + change)
