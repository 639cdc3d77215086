"""Labelled sentences, and the entities that their labels mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from streamner.text.labels import Span, bio_labels, type_spellings

UNTYPED = "entity"  # the one type of a corpus or model that does not tell types apart
LABEL = re.compile(r"O|[BIESLU](-\S.*)?", re.IGNORECASE)  # IOB1, BIO, BIOES or BILOU


class Sentence(NamedTuple):
    tokens: list[str]
    labels: list[str]


def spans(labels: Sequence[str]) -> list[Span]:
    """The entities as (start, end, type), read as conlleval does: a stray I- begins one."""
    found: list[Span] = []
    open_type = None
    for index, label in enumerate(labels):
        prefix, kind = label[0].upper(), label[2:] or UNTYPED
        if prefix in "IEL" and kind.lower() == open_type:
            found[-1] = (found[-1][0], index + 1, found[-1][2])
        elif prefix != "O":
            found.append((index, index + 1, kind))
        open_type = kind.lower() if prefix in "BI" else None
    return found


def in_characters(labels: Sequence[str], places: Sequence[tuple[int, int]]) -> list[Span]:
    """The entities as spans of characters, given each token's start and end."""
    return [(places[first][0], places[end - 1][1], kind) for first, end, kind in spans(labels)]


def untyped(sentences: Iterable[Sentence]) -> list[Sentence]:
    """The same entities, all of one type."""
    return [
        Sentence(tokens, bio_labels(((a, b, UNTYPED) for a, b, _ in spans(labels)), len(labels)))
        for tokens, labels in sentences
    ]


def with_one_spelling(sentences: Sequence[Sentence], known: Iterable[str] = ()) -> list[Sentence]:
    """Types that differ only in case, as PER and Per do, take the known or commonest spelling."""
    counts = Counter(label[2:] for sentence in sentences for label in sentence.labels)
    spelling = type_spellings([*known, *(kind for kind, _ in counts.most_common())])
    if all(spelling[kind.lower()] == kind for kind in counts):
        return list(sentences)
    return [
        Sentence(tokens, [label[:2] + spelling[label[2:].lower()] for label in labels])
        for tokens, labels in sentences
    ]
