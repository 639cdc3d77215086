"""Finds a table's delimiter and header.

A row is the header only if every row above it has fewer filled cells, so that no row of data is
lost because one of its cells reads like a heading.
"""

import csv
import re
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from streamner.formats.files import UNDECODED
from streamner.formats.posts.names import column_key
from streamner.formats.tables.lines import Lines

HEADER_WITHIN_LINES = 30  # a title and notes may come first
SAMPLED_LINES = 1000  # for the delimiter, where no header may show it
ROWS_COMPARED = 20  # with a row that may be a header
VALUE = re.compile(
    r"\s*+(?:[-+]?\d[\d.,eE+]{0,40}\s*$|\d{4}-\d\d-\d\d|https?://|@\w+$|.*\d:\d\d:\d\d)"
)


class Layout(NamedTuple):
    """What to look for in one kind of table."""

    headings: Mapping[str, Sequence[str]]  # of each field, the likeliest first
    required: Sequence[str]  # the fields that every header names
    delimiters: str  # the likeliest first
    # A list is kept by hand: it needs no header, and a doubtful row is refused rather than mended.
    is_list: bool = False
    guesses: bool = False  # the headings are common words, which a cell of data may happen to be
    numbered: bool = False  # it has no header, and its columns are named "1", "2" and so on


class Header(NamedTuple):
    line: int  # 0 if the table has no header
    delimiter: str
    spaced: bool  # a space may follow each delimiter, as people type it
    names: list[str]
    columns: dict[str, int]  # by field; without a header, the required ones come first


class MisplacedHeader(Exception):  # noqa: N818
    def __init__(self, line: int) -> None:
        super().__init__(
            "this looks like a header, but a row above it fills as many cells; make the first "
            "row a header"
        )
        self.line = line


def find_header(lines: Lines, layout: Layout) -> Header:
    """Unless it is a list, nothing past the header is read, since a pipe may be slow to give it."""
    if layout.numbered:
        return _numbered(lines, layout)
    delimiters = layout.delimiters
    if layout.is_list:  # which may have no header to show the delimiter
        sample = list(islice(lines.ahead(), SAMPLED_LINES))
        delimiters = max(delimiters, key=lambda mark: sum(mark in line for line in sample))
    above: list[str] = []
    misplaced = 0
    for number, line in enumerate(islice(lines.ahead(), HEADER_WITHIN_LINES), 1):
        for delimiter in delimiters:
            names = _cells(line, delimiter)
            columns = _match_columns(names, layout.headings)
            if not all(field in columns for field in layout.required):
                continue
            if layout.guesses and len(columns) == 1:
                below = [_cells(row, delimiter) for row in lines.sample(number + ROWS_COMPARED)]
                if _has_values(names) or _has_a_post(below[number - 1 :], *columns.values()):
                    continue
            spaced = layout.is_list or f"{delimiter} " in line
            rows = [row for row in above if spaced or not _is_prose(row, delimiter)]
            if all(_filled(_cells(row, delimiter)) < _filled(names) for row in rows):
                return Header(number, delimiter, spaced, names, columns)
            if not _may_be_data(names, layout):
                misplaced = misplaced or number
        above.append(line)
    if misplaced:
        raise MisplacedHeader(misplaced)
    in_order = {field: column for column, field in enumerate(layout.required)}
    return Header(0, delimiters[0], layout.is_list, [], in_order)


def _numbered(lines: Lines, layout: Layout) -> Header:
    """The delimiter is the one that gives most of the rows at hand as many cells as the first."""
    sample = [UNDECODED.sub("?", line) for line in lines.sample(SAMPLED_LINES)]

    def widths(delimiter: str) -> list[int]:
        return [len(row) for row in csv.reader(sample, delimiter=delimiter) if _filled(row)]

    def agreement(delimiter: str) -> int:
        counts = widths(delimiter)
        return counts.count(counts[0]) if counts and counts[0] > 1 else 0

    delimiter = max("\t" + layout.delimiters, key=agreement)
    if not agreement(delimiter):
        delimiter = layout.delimiters[0]
    counts = widths(delimiter)
    is_one_column = len(set(counts)) > 1 and all(_is_prose(line, delimiter) for line in sample)
    names = [str(number + 1) for number in range(1 if is_one_column else next(iter(counts), 0))]
    return Header(0, delimiter, False, names, _match_columns(names, layout.headings))


def _has_values(cells: list[str]) -> bool:
    """Such as numbers, times and links. Headings may count up, as years or pandas' columns do."""
    values = [cell.strip() for cell in cells if VALUE.match(cell)]
    steps = {
        int(b) - int(a) if (a + b).isdecimal() and len(a + b) < 9 else 0
        for a, b in pairwise(values)
    }
    return bool(values) and steps != {1}


def _has_a_post(rows: list[list[str]], heading: int) -> bool:
    """Whether the first row has a sentence above others, and its heading only single words."""

    def words(column: int) -> int:
        return sum(len(row[column].split()) for row in rows[1:] if len(row) == len(rows[0]))

    sentences = [column for column, cell in enumerate(rows[0]) if len(cell.split()) > 2]
    return words(heading) < len(rows) and any(
        words(column) > words(heading) for column in sentences
    )


def _cells(line: str, delimiter: str) -> list[str]:
    readable = UNDECODED.sub("?", line)
    return next(csv.reader([readable], delimiter=delimiter, skipinitialspace=True))


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _is_prose(line: str, delimiter: str) -> bool:
    """Such as the title "Tweets, March", which is no row of a table that has no such spaces."""
    return line.count(delimiter) == line.count(f"{delimiter} ")


def _may_be_data(cells: list[str], layout: Layout) -> bool:
    """In a list, "Text,label" may be a name and its type, but "name,type" is not."""
    names_the_fields = _filled(cells) > 1 and set(layout.required) <= set(map(column_key, cells))
    return layout.is_list and not names_the_fields


def _match_columns(names: list[str], headings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    keys = list(map(column_key, names))
    return {
        field: keys.index(present[0])
        for field, choices in headings.items()
        if (present := [key for key in map(column_key, choices) if key in keys])
    }
