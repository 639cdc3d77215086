"""From BIO labels to spans, each with the probability of exactly that span and type."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamner.crf.chain import (
    BACKWARD,
    EMISSION,
    FORWARD,
    ODDS_FROM,
    ROWS_PER_TOKEN,
    TABLES,
    forward_backward,
)
from streamner.jit import Floats, Ints, inner, kernel

# Columns of a span.
TWEET, START, END, TYPE, SPAN_COLUMNS = range(5)
# Rows of a scheme: for each label, its type, and that type's B- and I- labels. -1 is none.
TYPE_OF, BEGIN_OF, INSIDE_OF = range(3)


def bio_scheme(labels: Sequence[str], types: Sequence[str]) -> Ints:
    numbers = {label: number for number, label in enumerate(labels)}
    rows = [
        (types.index(x[2:]), numbers.get(f"B-{x[2:]}", -1), numbers.get(f"I-{x[2:]}", -1))
        if x != "O"
        else (-1, -1, -1)
        for x in labels
    ]
    return np.array(rows, np.int64).T.copy()


@kernel
def find_spans(
    labels: Ints,
    scores: Floats,
    bounds: Ints,
    tables: Floats,
    scheme: Ints,
    work: Floats,
    spans: Ints,
    probabilities: NDArray[np.float64],
) -> int:
    """Fill in the spans, in token numbers, as conlleval reads them. Returns their count."""
    count = 0
    for tweet in range(len(bounds) - 1):
        first, limit = bounds[tweet], bounds[tweet + 1]
        start, weighed = first, False
        while start < limit:
            label, end = labels[start], start + 1
            if scheme[TYPE_OF, label] >= 0:
                begin, inside = scheme[BEGIN_OF, label], scheme[INSIDE_OF, label]
                while end < limit and labels[end] == inside:
                    end += 1
                if not weighed:  # most tweets have no entity, and are spared this
                    forward_backward(scores, first, limit - first, tables, work)
                    weighed = True
                spans[count, TWEET], spans[count, TYPE] = tweet, scheme[TYPE_OF, label]
                spans[count, START], spans[count, END] = start, end
                probabilities[count] = _probability(
                    start - first, end - first, limit - first, begin, inside, tables, work
                )
                count += 1
            start = end
    return count


@inner
def _probability(
    start: int, end: int, length: int, begin: int, inside: int, tables: Floats, work: Floats
) -> float:
    """The span opens with B-, or with an I- that continues nothing, and no I- follows it."""
    result = 0.0
    for way in range(2):
        label = inside if way else begin
        if label < 0:
            continue
        chance = _marginal(start, label, tables, work)
        if way and start > 0:
            chance -= _marginal(start - 1, inside, tables, work) * _then(
                start, inside, inside, tables, work
            )
            if begin >= 0:
                chance -= _marginal(start - 1, begin, tables, work) * _then(
                    start, begin, inside, tables, work
                )
        for step in range(start + 1, end):
            chance *= _then(step, label, inside, tables, work)
            label = inside
        if end < length and inside >= 0:
            chance *= 1 - _then(end, label, inside, tables, work)
        result += chance
    return min(max(result, 0.0), 1.0)


@inner
def _marginal(step: int, label: int, tables: Floats, work: Floats) -> float:
    """The probability of this label at this token."""
    return _share(step, label, work, ROWS_PER_TOKEN * step + FORWARD, len(tables) // TABLES, work)


@inner
def _then(step: int, before: int, label: int, tables: Floats, work: Floats) -> float:
    """The probability of this label at this token, given the label before it."""
    count = len(tables) // TABLES
    return _share(step, label, tables, ODDS_FROM * count + before, count, work)


@inner
def _share(step: int, label: int, past: Floats, row: int, count: int, work: Floats) -> float:
    own = everything = 0.0
    for other in range(count):
        odds = np.float64(past[row, other]) * work[ROWS_PER_TOKEN * step + EMISSION, other]
        odds *= work[ROWS_PER_TOKEN * step + BACKWARD, other]
        everything += odds
        if other == label:
            own = odds
    return own / everything
