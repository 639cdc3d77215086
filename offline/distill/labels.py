"""The teacher's labels on disk: file, line and spans, with no tweet text.

The first line is a JSON header. Each later one is a JSON array, such as
[2, 1405, [[0, 5, "person"]]]: the header's third file, its line 1405, and entities in characters.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import msgspec
from tqdm import tqdm

from offline.corpus import Marked, Sentence, Span, in_characters, sentences_of
from offline.distill.sampling import Line, texts_of
from offline.journal import Journal
from streamner import Tagger
from streamner.errors import StreamnerError, UsageError
from streamner.text.tokens import tokenize

FORMAT = 1
TWEETS_PER_SAVE = 2_000


class Row(NamedTuple):
    file: int  # its place in the header
    line: int
    entities: list[Span]


class Teacher(Protocol):
    def tag_tokens(self, tweets: Sequence[Sequence[str]], /) -> list[list[str]]: ...


class Header(msgspec.Struct):
    format: int
    teacher: str
    files: list[tuple[str, str]]  # name and SHA-256


def label(
    teacher: Teacher,
    name: str,
    files: Sequence[Path],
    lines: Sequence[Line],
    output: Path,
    splits_compounds: bool = False,
) -> None:
    """Add the lines that the output lacks. A stopped run loses only its last few minutes."""
    header = Header(FORMAT, name, [_identity(file) for file in files])
    journal = _open(output)
    if journal.header is None:
        journal.set_header(header)
    elif journal.header != header:
        raise UsageError(
            f"{output} holds labels from another teacher or other tweets: "
            "delete it, or use another output directory."
        )
    done = {Line(files[file], number) for file, number, _ in journal.entries}
    missing = [line for line in lines if line not in done]
    texts = texts_of(missing)
    progress = tqdm(None, "Labelling", len(lines), initial=len(lines) - len(missing), disable=None)
    with progress:
        for first in range(0, len(missing), TWEETS_PER_SAVE):
            batch = missing[first : first + TWEETS_PER_SAVE]
            found = _entities(teacher, [texts[line] for line in batch], splits_compounds)
            journal.append(
                Row(files.index(path), number, entities)
                for (path, number), entities in zip(batch, found, strict=True)
            )
            progress.update(len(batch))


def read_labelled(labels: Path, files: Sequence[Path], limit: int | None = None) -> list[Sentence]:
    """The model-labelled tweets, in the order of labelling. `files` must include their sources."""
    journal = _open(labels)
    header, rows = journal.header, journal.entries[:limit]
    if header is None:
        raise StreamnerError(f"There are no labels in {labels}: label the tweets first.")
    at_hand = {_identity(file): file for file in files}
    for name, checksum in header.files:
        if (name, checksum) not in at_hand:
            raise UsageError(f"{labels} labels the tweets of {name}, which is missing or changed.")
    sources = [at_hand[identity] for identity in header.files]
    lines = [Line(sources[file], number) for file, number, _ in rows]
    texts = texts_of(lines)
    pairs = zip(lines, rows, strict=True)
    return list(sentences_of(Marked(texts[line], row.entities) for line, row in pairs))


def _entities(teacher: Teacher, texts: list[str], splits_compounds: bool) -> list[list[Span]]:
    if isinstance(teacher, Tagger):  # which reads lines and compounds for itself
        return [[(e.start, e.end, e.type) for e in found] for found in teacher.tag_batch(texts)]
    tokens = tokenize(texts, splits_compounds)
    return list(map(in_characters, teacher.tag_tokens(tokens.strings()), tokens.spans()))


def _open(path: Path) -> Journal[Header, Row]:
    try:
        journal = Journal(path, Header, Row)
    except ValueError as error:
        raise StreamnerError(f"{path} is not a file of labels ({error}): delete it.") from error
    for number in journal.damaged_lines:
        raise StreamnerError(f"{path}, line {number}: not a tweet's labels; delete that line.")
    return journal


def _identity(file: Path) -> tuple[str, str]:
    with file.open("rb") as content:
        return file.name, hashlib.file_digest(content, "sha256").hexdigest()
