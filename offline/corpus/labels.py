"""Labelled sentences, and the entities that their labels mark."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from streamner.text.characters import LINE_BREAKS
from streamner.text.labels import Span, bio_labels, label_tokens, type_spellings
from streamner.text.tokens import tokenize

UNTYPED = "entity"  # the one type of a corpus or model that does not tell types apart
LABEL = re.compile(r"O|[BIESLU](-\S.*)?", re.IGNORECASE)  # IOB1, BIO, BIOES or BILOU
ADDRESS = re.compile(r"@\w|\.\w+/|//")  # in a mention or a link
TEXTS_AT_ONCE = 2_000
LINE = re.compile(rf"\S(?:[^{LINE_BREAKS}]*\S)?")  # less the white space around it


class Marked(NamedTuple):
    """A text, and its entities as spans of characters, in order."""

    text: str
    entities: list[Span]


class Sentence(NamedTuple):
    tokens: list[str]
    labels: list[str]
    original: Marked | None = None  # what they were made from, if the corpus has the text

    def marked(self) -> Marked:
        """The original, or else the tokens joined by spaces."""
        if self.original:
            return self.original
        edges = [0, *accumulate(len(token) + 1 for token in self.tokens)]
        places = [(start, end - 1) for start, end in pairwise(edges)]
        return Marked(" ".join(self.tokens), in_characters(self.labels, places))

    def retyped(self, new_type: Callable[[str], str]) -> "Sentence":
        def of(entities: list[Span]) -> list[Span]:
            return [(start, end, new_type(kind)) for start, end, kind in entities]

        original = self.original and self.original._replace(entities=of(self.original.entities))
        return Sentence(self.tokens, bio_labels(of(spans(self.labels)), len(self.labels)), original)

    def recased(self, recase: Callable[[str], str]) -> "Sentence":
        """A letter whose other case is longer, such as ß, stays, so that no span moves."""

        def of(text: str) -> str:
            if len(recased := recase(text)) == len(text):
                return recased
            return "".join(recase(x) if len(recase(x)) == 1 else x for x in text)

        original = self.original and self.original._replace(text=of(self.original.text))
        return Sentence([sys.intern(of(token)) for token in self.tokens], self.labels, original)


def sentences_of(examples: Iterable[Marked]) -> Iterator[Sentence]:
    """Split by our own tokenizer. An entity that crosses a line break becomes one for each line."""
    remaining = iter(examples)
    while batch := list(islice(remaining, TEXTS_AT_ONCE)):
        tokens = tokenize([example.text for example in batch])
        for (text, entities), places in zip(batch, tokens.spans(), strict=True):
            entities = [
                (*line.span(), kind)
                for start, end, kind in entities
                for line in LINE.finditer(text, start, end)
            ]
            words, labels = (list(map(sys.intern, x)) for x in label_tokens(text, places, entities))
            yield Sentence(words, labels, Marked(text, entities))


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


def has_text(sentences: Iterable[Sentence]) -> bool:
    """If so, models and teachers learn from our own tokens, with compounds split."""
    return any(sentence.original for sentence in sentences)


def has_entities(sentences: Iterable[Sentence]) -> bool:
    return any(label != "O" for sentence in sentences for label in sentence.labels)


def without_copies(sentences: Sequence[Sentence], of: Sequence[Sentence]) -> list[Sentence]:
    def text(sentence: Sentence) -> str:
        return "".join(sentence.tokens).casefold()

    originals = set(map(text, of))
    return [sentence for sentence in sentences if text(sentence) not in originals]


def types_of(sentences: Iterable[Sentence]) -> set[str]:
    return {label[2:] for sentence in sentences for label in sentence.labels if label != "O"}


def distinct(sentences: Iterable[Sentence]) -> list[Sentence]:
    """The first of each set of copies, whatever their case, links and mentions."""
    firsts: dict[str, Sentence] = {}
    for sentence in sentences:
        words = (token for token in sentence.tokens if not ADDRESS.search(token))
        firsts.setdefault(" ".join(words).casefold(), sentence)
    return list(firsts.values())


def untyped(sentences: Iterable[Sentence]) -> list[Sentence]:
    """The same entities, all of one type."""
    return [sentence.retyped(lambda _: UNTYPED) for sentence in sentences]


def with_one_spelling(sentences: Sequence[Sentence], known: Iterable[str] = ()) -> list[Sentence]:
    """Types that differ only in case, as PER and Per do, take the known or commonest spelling."""
    counts = Counter(label[2:] for sentence in sentences for label in sentence.labels)
    spelling = type_spellings([*known, *(kind for kind, _ in counts.most_common())])
    if all(spelling[kind.lower()] == kind for kind in counts):
        return list(sentences)
    return [
        sentence.retyped(lambda kind: spelling.get(kind.lower(), kind)) for sentence in sentences
    ]
