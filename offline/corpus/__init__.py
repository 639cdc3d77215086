"""Labelled tweets, from CoNLL or from JSON Lines with character spans."""

import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from offline.corpus import conll, exports
from offline.corpus.labels import (
    UNTYPED,
    Marked,
    Sentence,
    distinct,
    has_text,
    in_characters,
    sentences_of,
    spans,
    types_of,
    untyped,
    with_one_spelling,
)
from offline.corpus.unreadable import UnreadableLine
from streamner.errors import StreamnerError
from streamner.formats.files import read_lines
from streamner.text.labels import Span, bio_labels

__all__ = [
    "UNTYPED",
    "Marked",
    "Sentence",
    "Span",
    "bio_labels",
    "distinct",
    "has_text",
    "in_characters",
    "read_corpus",
    "read_tagged",
    "sentences_of",
    "spans",
    "types_of",
    "untyped",
    "with_one_spelling",
]

# On any of the first lines, so that a title is blamed as a title.
OPENS_JSON = re.compile(r'^[ \[]*+\{\s*+"\w++" *+:', re.MULTILINE)

Paths = Iterable[str | os.PathLike[str]]


def read_corpus(paths: Paths, needs_entities: bool = True) -> list[Sentence]:
    """The files' sentences with BIO labels. Refuses an empty file, and a corpus of no entities."""
    files = list(paths)
    sentences = _read(files, _parse_entities)
    if needs_entities and all(label == "O" for sentence in sentences for label in sentence.labels):
        raise StreamnerError(
            f"There are no entities in {', '.join(map(str, files))}: "
            "label some, as in B-person, or check that the labels are in the last column."
        )
    return with_one_spelling(sentences)


def read_tagged(paths: Paths) -> list[Sentence]:
    """The sentences of CoNLL files with their labels as written, for parts of speech and chunks."""
    return _read(paths, conll.parse_tagged)


def _parse_entities(lines: list[str]) -> list[Sentence]:
    is_json = OPENS_JSON.search("\n".join(lines[:100]))
    return exports.parse_entities(lines) if is_json else conll.parse_entities(lines)


def _read(paths: Paths, parse: Callable[[list[str]], list[Sentence]]) -> list[Sentence]:
    sentences = []
    for path in map(Path, paths):
        try:
            found = parse(list(read_lines(path)))
        except UnreadableLine as problem:
            raise StreamnerError(f"{path}, {problem}") from None
        if not found:
            raise StreamnerError(f"{path} is empty: give a file of labelled tweets.")
        sentences += found
    return sentences
