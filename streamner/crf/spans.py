"""From BIO labels to spans, each with the probability of exactly that span and type."""

from collections.abc import Sequence

import numpy as np

from streamner.crf.blocks import BLOCK, load, total
from streamner.crf.chain import Odds, Transitions, forward_backward
from streamner.jit import Floats, Ints, Records, inner, kernel, record_type

TOKEN_SPAN = record_type("first_token end_token type", floats="probability")
# What a label means: its type, and that type's B- and I- labels. -1 is none.
ROLE = record_type("type begin inside")


def roles_of(labels: Sequence[str], types: Sequence[str]) -> Records:
    numbers = {label: number for number, label in enumerate(labels)}
    roles = [
        (types.index(x[2:]), numbers.get(f"B-{x[2:]}", -1), numbers.get(f"I-{x[2:]}", -1))
        if x != "O"
        else (-1, -1, -1)
        for x in labels
    ]
    return np.array(roles, ROLE)


@kernel
def find_spans(
    labels: Ints,
    scores: Floats,
    bounds: Ints,
    transitions: Transitions,
    roles: Records,
    odds: Odds,
    spans: Records,
) -> int:
    """Fill in the spans, as conlleval reads them. Returns their count."""
    count = 0
    for chain in range(len(bounds) - 1):
        first, limit = bounds[chain], bounds[chain + 1]
        start, weighed = first, False
        while start < limit:
            role, end = roles[labels[start]], start + 1
            if role["type"] >= 0:
                begin, inside = role["begin"], role["inside"]
                while end < limit and labels[end] == inside:
                    end += 1
                if not weighed:  # a chain with no entity is spared this
                    last = limit
                    while roles[labels[last - 1]]["type"] < 0:
                        last -= 1
                    wanted = max(start - 1, first) - first, min(last + 1, limit) - first
                    forward_backward(scores, first, limit - first, wanted, transitions, odds)
                    weighed = True
                span = spans[count]
                span["first_token"], span["end_token"], span["type"] = start, end, role["type"]
                span["probability"] = _probability(
                    start - first,
                    end - first,
                    limit - first,
                    begin,
                    inside,
                    transitions.odds_from,
                    odds,
                )
                count += 1
            start = end
    return count


@inner
def _probability(
    start: int, end: int, length: int, begin: int, inside: int, steps: Floats, odds: Odds
) -> float:
    """The span opens with B-, or with an I- that continues nothing, and no I- follows it."""
    result = 0.0
    for way in range(2):
        label = inside if way else begin
        if label < 0:
            continue
        chance = _chance(start, label, odds.before, start, odds)
        if way and start > 0:
            for last in (inside, begin):
                if last >= 0:
                    was = _chance(start - 1, last, odds.before, start - 1, odds)
                    chance -= was * _chance(start, inside, steps, last, odds)
        for step in range(start + 1, end):
            chance *= _chance(step, inside, steps, label, odds)
            label = inside
        if end < length and inside >= 0:
            chance *= 1 - _chance(end, inside, steps, label, odds)
        result += chance
    return min(max(result, 0.0), 1.0)


@inner
def _chance(step: int, label: int, past: Floats, row: int, odds: Odds) -> float:
    """Of this label at this token. The row of `past` has the odds from all before it, or from a
    given label."""
    everything = np.float32(0)
    for column in range(0, past.shape[1], BLOCK):
        so_far = load(past, row, column) * load(odds.own, step, column)
        everything += total(so_far * load(odds.after, step, column))
    own = past[row, label] * odds.own[step, label] * odds.after[step, label]
    return np.float64(own / everything)
