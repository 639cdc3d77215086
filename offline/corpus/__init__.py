"""Labelled tweets, from CoNLL, or from JSON as labelling tools export it."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from offline.corpus import conll, exports
from offline.corpus.labels import (
    UNTYPED,
    Marked,
    Sentence,
    distinct,
    has_entities,
    has_text,
    in_characters,
    sentences_of,
    spans,
    types_of,
    untyped,
    with_one_spelling,
    without_copies,
)
from offline.corpus.records import array_lines, is_json
from offline.corpus.unreadable import Unreadable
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
    "has_entities",
    "has_text",
    "in_characters",
    "read_corpus",
    "read_tagged",
    "sentences_of",
    "spans",
    "types_of",
    "untyped",
    "with_one_spelling",
    "without_copies",
]

Paths = Iterable[str | os.PathLike[str]]


def read_corpus(paths: Paths, needs_entities: bool = True) -> list[Sentence]:
    """The files' sentences with BIO labels. Refuses an empty file, and a corpus of no entities."""
    files = list(paths)
    sentences = _read(files, _parse_entities)
    if needs_entities and not has_entities(sentences):
        raise StreamnerError(
            f"There are no entities in {', '.join(map(str, files))}: "
            "label some, as in B-person, or check that the labels are in the last column."
        )
    return with_one_spelling(sentences)


def read_tagged(paths: Paths) -> list[Sentence]:
    """The sentences of CoNLL files with their labels as written, for parts of speech and chunks."""
    return _read(paths, conll.parse_tagged)


def _parse_entities(lines: list[str]) -> list[Sentence]:
    return exports.parse_entities(lines) if is_json(lines) else conll.parse_entities(lines)


def _read(paths: Paths, parse: Callable[[list[str]], list[Sentence]]) -> list[Sentence]:
    sentences = []
    for path in map(Path, paths):
        if path.suffix.lower() == ".zip":  # as doccano's exports are
            raise StreamnerError(f"{path} is a zip archive: unpack it, and give the files in it.")
        try:
            found = parse(array_lines(path) or list(read_lines(path)))
        except Unreadable as problem:
            raise StreamnerError(f"{path}, {problem}") from None
        if not found:
            raise StreamnerError(f"{path} is empty: give a file of labelled tweets.")
        sentences += found
    return sentences
