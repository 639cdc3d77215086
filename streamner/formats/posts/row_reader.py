"""Reads a post from each row of a table, whatever kind of file held it."""

import re
from collections.abc import Sequence
from typing import Any

from streamner.formats.posts import reading
from streamner.formats.posts.names import Columns, column_key
from streamner.formats.posts.paths import dotted
from streamner.formats.posts.post import MAX_TEXT_CHARACTERS, Post, Reason, Refused, Wanted
from streamner.formats.posts.privacy import holds_private, is_private
from streamner.formats.posts.sources import IN_TABLES, TEXT_COLUMNS
from streamner.formats.posts.wrappers import PRINTED_BY_PYTHON
from streamner.text.safe import for_terminal

TEXT_HEADINGS = [dotted(path) for source in IN_TABLES[::-1] for path in source.text.split()]
CLOSE_VALUES = tuple("'\")]}>")
JSON_POST = re.compile(rb'(?s)\{(?=.*"(?:id|id_str|did|uri)":).*(?:[tT]ext|[cC]ontent)": ?"')


class Unreadable(Exception):  # noqa: N818
    """The table lacks a column that we need."""


class RowReader:
    def __init__(self, names: Sequence[str], wanted: Wanted) -> None:
        self._names, self._wanted = names, wanted
        columns = Columns(names)
        for path in filter(None, (wanted.text_field, wanted.id_field)):
            if columns.key(path) is None and columns.key(path.partition(".")[0]) is None:
                known = ", ".join(names)
                raise Unreadable(for_terminal(f"no column is named '{path}'; choose from {known}"))
        marked = [source for source in IN_TABLES if columns.are_marked(source.marks)]
        sources = [source for source in marked if reading.has_text(source, columns, wanted)]
        self.text_columns = set(columns.used)
        if not self.text_columns:
            raise Unreadable(no_text_column(wanted))
        self._readers = [reading.reader(source, columns, wanted) for source in sources]
        self._read_named = reading.named_reader(columns, wanted) if wanted.paths else None
        self._audiences = [index for index, name in enumerate(names) if is_audience(name)]
        self.columns = columns.used.union(self._audiences)  # the others may be left unread

    def read(self, row: Sequence[Any], content: bytes) -> Post | None:
        """None for a private status, which may be anywhere in `content`. Raises `Refused`."""
        if not self._wanted.include_private and (
            holds_private(content) or (self._audiences and self._is_private(row))
        ):
            return None
        for read in self._readers:
            if post := read(row):
                break
        else:
            raise Refused(Reason.NO_TEXT)
        if post is reading.PRIVATE:
            return None
        if len(post.text) > MAX_TEXT_CHARACTERS:
            raise Refused(Reason.TOO_LONG)
        if post.text.endswith(CLOSE_VALUES):
            _refuse_if_more_than_text(post.text.encode())
        if post.lang and post.lang[0] == "[":  # Bluesky's list, printed in a cell
            post.lang, *others = _languages(post.lang)
            post.other_langs = tuple(others)
        if self._read_named:
            identifier, fields = self._read_named(row)
            post.id, post.fields = (identifier or "").strip() or post.id, fields or None
        if self._wanted.keep_source:
            post.source = dict(zip(self._names, row, strict=False))
        return post

    def _is_private(self, row: Sequence[Any]) -> bool:
        return any(is_private(row[index]) for index in self._audiences)


def _refuse_if_more_than_text(cell: bytes) -> None:
    if PRINTED_BY_PYTHON.match(cell):
        raise Refused(Reason.PYTHON_VALUE)
    if JSON_POST.match(cell):
        raise Refused(Reason.NO_TEXT, "it is in the text's cell, so write COLUMN.text or the like")


def _languages(cell: str) -> list[Any]:
    return re.findall(r"[\w-]+", cell) or [None]


def is_audience(column: str) -> bool:
    return column_key(column).endswith("visibility")


def no_text_column(wanted: Wanted) -> str:
    names = for_terminal(wanted.text_field or " or ".join(TEXT_COLUMNS.split()))
    return f"no column is named {names}; name the text's column with --text-field"
