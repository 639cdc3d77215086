"""CoNLL as people save it: a token a line, its label in a later column, blank lines between."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from offline.corpus.conllu import NOT_A_WORD, plain_lines
from offline.corpus.labels import LABEL, Sentence, spans
from offline.corpus.unreadable import Place, Unreadable, excerpt
from streamner.text.labels import bio_labels

COMMENT = re.compile(r"# ([\w.-]+ = |new(doc|par)\b)")  # CoNLL-U's; any other # is a token


class Row(NamedTuple):
    line: Place
    cells: list[str]


def parse_tagged(lines: Iterable[str]) -> list[Sentence]:
    """Sentences with the last column as written."""
    return [
        Sentence([row.cells[0] for row in rows], [row.cells[-1] for row in rows])
        for rows in _sentence_rows(lines)
    ]


def parse_entities(lines: Iterable[str]) -> list[Sentence]:
    """Sentences with BIO labels, whichever scheme the file uses."""
    sentences = _sentence_rows(lines)
    column = _label_column([row for rows in sentences for row in rows])
    return [sentence_of(rows, column) for rows in sentences]


def sentence_of(rows: list[Row], column: int = -1) -> Sentence:
    entities = spans([_label(row, column) for row in rows])
    return Sentence([row.cells[0] for row in rows], bio_labels(entities, len(rows)))


def _sentence_rows(lines: Iterable[str]) -> list[list[Row]]:
    sentences = list(_blocks(lines))
    for rows in sentences:
        _check_columns(rows)
    words = [[row for row in rows if not NOT_A_WORD.fullmatch(row.cells[0])] for rows in sentences]
    if all(map(_is_numbered, words)):
        return [[Row(line, cells[1:]) for line, cells in rows] for rows in words]
    return sentences


def _blocks(lines: Iterable[str]) -> Iterator[list[Row]]:
    rows: list[Row] = []
    for number, line in plain_lines(lines):
        cells = _cells(line)
        if not cells or cells[0] == "-DOCSTART-":
            if rows:
                yield rows
            rows = []
        elif not (_has_blank_token(line, cells) or (not rows and COMMENT.match(line))):
            rows.append(Row(number, cells))
    if rows:
        yield rows


def _cells(line: str) -> list[str]:
    """Tabs part the columns where a line has any, so that a token may hold a space."""
    if not line.strip():
        return []
    line = line.strip(" \t")
    cells = (cell.strip(" ") for cell in line.split("\t" if "\t" in line else " "))
    return [cell for cell in cells if cell]


def _has_blank_token(line: str, cells: list[str]) -> bool:
    return line[0] in " \t" and len(cells) == 1 and LABEL.fullmatch(cells[0]) is not None


def _check_columns(rows: list[Row]) -> None:
    for line, cells in rows:
        if len(cells) == 1:
            raise Unreadable(
                line,
                f"{excerpt(cells[0])} has no label; write a token and its label on each line, "
                "parted by a tab or a space",
            )
        if len(cells) != len(rows[0].cells):
            raise Unreadable(
                line,
                f"{len(cells)} columns, where line {rows[0].line} has {len(rows[0].cells)}; "
                "remove any title, and part the columns by tabs if a token holds a space",
            )


def _is_numbered(rows: list[Row]) -> bool:
    """Whether the first column only counts the tokens."""
    first = [cells[0] for _, cells in rows]
    counts = [str(n) for n in range(len(rows) + 1)]
    return bool(rows) and len(rows[0].cells) > 2 and first in (counts[1:], counts[:-1])


def _label_column(rows: list[Row]) -> int:
    """The last column that is mostly labels. A typo must not send us to a column of chunks."""
    for column in range(-1, -min((len(row.cells) for row in rows), default=0), -1):
        if 2 * sum(LABEL.fullmatch(row.cells[column]) is not None for row in rows) > len(rows):
            return column
    return -1


def _label(row: Row, column: int) -> str:
    label = row.cells[column].strip()
    if not LABEL.fullmatch(label):
        raise Unreadable(
            row.line,
            f"{excerpt(label)} is not a label; write O, or a prefix and a type such as B-person, "
            "and remove any title or header",
        )
    return label
