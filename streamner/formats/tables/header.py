"""Finds a table's delimiter and header.

A row is the header only if every row above it has fewer filled cells, so that no row of data is
lost because one of its cells reads like a heading.
"""

import csv
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from streamner.formats.files import UNDECODED
from streamner.formats.tables.lines import Lines

HEADER_WITHIN_LINES = 30  # a title and notes may come first
SAMPLED_LINES = 1000  # for the delimiter of a list


class Layout(NamedTuple):
    """What to look for in one kind of table."""

    headings: Mapping[str, Sequence[str]]  # of each field, the likeliest first
    required: Sequence[str]  # the fields that every header names
    delimiters: str  # the likeliest first
    # A list is kept by hand: it needs no header, and a doubtful row is refused rather than mended.
    is_list: bool = False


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
    names_the_fields = _filled(cells) > 1 and set(layout.required) <= set(map(_key, cells))
    return layout.is_list and not names_the_fields


def _match_columns(names: list[str], headings: Mapping[str, Sequence[str]]) -> dict[str, int]:
    keys = list(map(_key, names))
    return {
        field: keys.index(present[0])
        for field, choices in headings.items()
        if (present := [key for key in map(_key, choices) if key in keys])
    }


def _key(name: str) -> str:
    """So that "Tweet ID", "tweet_id" and "tweetId" are one name."""
    return "".join(name.casefold().replace("_", " ").split())
