"""Entity types, and from entity spans to the BIO labels of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from streamner.text.tokens import Tokens

Span = tuple[int, int, str]  # start, end and type
HYPHENS = set("-\u2010\u2011\uff0d")  # all that are read as the first


def type_spellings(types: Iterable[str]) -> dict[str, str]:
    """Types that differ only in case are one. For each in lower case, its first spelling."""
    spellings: dict[str, str] = {}
    for kind in types:
        spellings.setdefault(kind.lower(), kind)
    return spellings


def bio_labels(entities: Iterable[Span], length: int) -> list[str]:
    """The labels of a sentence of this length, given spans that count tokens."""
    labels = ["O"] * length
    for start, end, kind in entities:
        labels[start:end] = [f"B-{kind}"] + [f"I-{kind}"] * (end - start - 1)
    return labels


def token_spans(tokens: Tokens, entities: Sequence[Iterable[Span]]) -> list[Span]:
    """From each text's spans of characters to spans of the whole batch's tokens.

    A span grows to whole tokens. Of two entities that share a token, the first has it.
    """
    origins = zip(tokens.origins[:-1].tolist(), entities, strict=True)
    flat = [(at + a, at + b, kind) for at, own in origins for a, b, kind in own]
    starts, ends = tokens.written_spans()
    limits = starts.searchsorted([end for _, end, _ in flat])
    firsts = ends.searchsorted([start for start, _, _ in flat], "right")
    firsts[1:] = np.maximum(firsts[1:], limits[:-1])
    spans = zip(firsts.tolist(), limits.tolist(), flat, strict=True)
    return [(first, limit, kind) for first, limit, (_, _, kind) in spans if first < limit]


def label_tokens(
    text: str, tokens: Sequence[tuple[int, int]], entities: Sequence[Span]
) -> tuple[list[str], list[str]]:
    """Tokens and labels, given ordered spans that count characters.

    A span grows to whole tokens, as "Paris" does in "#Paris", because that is all a model can
    tag. A token is cut only where entities share it, or at a hyphen beside one, as in Paris-based.
    """
    tokens = _cut_at_hyphens(text, tokens, entities)
    starts, ends = [start for start, _ in tokens], [end for _, end in tokens]
    pieces: list[tuple[int, int]] = []
    spans: list[Span] = []
    done = 0  # tokens already among the pieces
    for start, end, kind in entities:
        first, last = bisect_right(ends, start), bisect_left(starts, end)
        if first >= last:
            continue
        if first < done:
            shared_start, shared_end = pieces.pop()
            pieces += (shared_start, start), (start, shared_end)
        pieces += tokens[done:last]
        done = last
        spans.append((len(pieces) - (last - first), len(pieces), kind))
    pieces += tokens[done:]
    return [text[start:end] for start, end in pieces], bio_labels(spans, len(pieces))


def _cut_at_hyphens(
    text: str, tokens: Sequence[tuple[int, int]], entities: Sequence[Span]
) -> Sequence[tuple[int, int]]:
    beside = (at for start, end, _ in entities for at in (start - 1, end))
    cuts = sorted({at + side for at in beside if text[at : at + 1] in HYPHENS for side in (0, 1)})
    if not cuts:
        return tokens
    return [
        piece
        for start, end in tokens
        for piece in pairwise(
            [start, *cuts[bisect_right(cuts, start) : bisect_left(cuts, end)], end]
        )
    ]
