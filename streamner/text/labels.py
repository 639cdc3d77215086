"""Entity types, and from entity spans to the BIO labels of tokens."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

Span = tuple[int, int, str]  # start, end and type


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


def label_tokens(
    text: str, tokens: Sequence[tuple[int, int]], entities: Iterable[Span]
) -> tuple[list[str], list[str]]:
    """Tokens and labels, given ordered spans that count characters.

    A span grows to whole tokens, as "Paris" does in "#Paris", because that is all a model can
    tag. A token is cut in two only where entities share it.
    """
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
