"""Streams the rows under a table's header, and goes on after a bad one."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamner.formats.tables.header import Layout, find_header
from streamner.formats.tables.lines import LONGEST_ROW, BadRow, Lines

ROWS_PER_BATCH = 2000
STRAY_QUOTE = 'a stray quote; quote the whole cell, and write a quote inside it as ""'


class Rows(NamedTuple):
    """Each with the number of its first line."""

    cells: list[tuple[int, list[str]]]
    problems: list[tuple[int, str]]


class Table:
    def __init__(self, blocks: Iterable[list[str]], layout: Layout) -> None:
        """Takes lines, with their ends, in blocks as they arrive. Raises `MisplacedHeader`."""
        csv.field_size_limit(LONGEST_ROW)
        self._lines = Lines(blocks)
        self.header = header = find_header(self._lines, layout)
        self._lines.skip(header.line)
        self._reader = csv.reader(
            self._lines, delimiter=header.delimiter, skipinitialspace=header.spaced, strict=True
        )
        self._is_list = layout.is_list
        # Most TSV quotes nothing, and a tweet may open with a quote.
        self._may_be_unquoted = header.delimiter == "\t" and not layout.is_list
        # A header of one column shows no delimiter, so its commas may well be unquoted.
        self._is_one_column = len(header.names) == 1 and not layout.is_list

    def batches(self) -> Iterator[Rows]:
        """The rows that have arrived, less empty ones and repeats of the header."""
        lines, names = self._lines, self.header.names
        while lines.at_hand() or lines.read_more():
            rows = self._unquoted_rows() or self._rows_one_by_one()
            repeat = names if len(names) > 1 and self.header.line else None
            kept = [x for x in rows.cells if x[1] != repeat and any(map(str.strip, x[1]))]
            yield Rows(kept, rows.problems)

    def _unquoted_rows(self) -> Rows | None:
        """A short cut for lists, which seldom quote anything."""
        first = self._lines.start_row()
        lines = self._lines.take_unquoted(ROWS_PER_BATCH) if self._is_list else []
        rows = list(enumerate(csv.reader(lines, self._reader.dialect), first))
        return Rows(rows, []) if rows else None

    def _rows_one_by_one(self) -> Rows:
        rows = Rows([], [])
        while self._lines.at_hand() and len(rows.cells) + len(rows.problems) < ROWS_PER_BATCH:
            number = self._lines.start_row()
            try:
                rows.cells.append((number, self._next_row()))
            except BadRow as problem:
                rows.problems.append((number, str(problem)))
        return rows

    def _next_row(self) -> list[str]:
        lines = self._lines
        try:
            row = next(self._reader)
        except csv.Error:
            line = lines.keep_first()
            if not self._may_be_unquoted:
                raise BadRow(STRAY_QUOTE) from None
            row = line.split("\t")
        else:  # a later row may happen to close a stray quote
            if self._may_be_unquoted and lines.are_whole_rows(len(self.header.names) - 1):
                row = lines.keep_first().split("\t")
        return [self.header.delimiter.join(row)] if self._is_one_column else row
