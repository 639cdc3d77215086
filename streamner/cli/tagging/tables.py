"""CSV and TSV with a column of text, as spreadsheets and scripts save them."""

import csv
from collections import deque
from collections.abc import Iterator, Sequence
from io import BufferedReader
from typing import NamedTuple

from streamner.cli.tagging.batch import Batch
from streamner.cli.tagging.lines import whole_lines
from streamner.model.messages import TaggingSettings
from streamner.text.posts import MAX_PAYLOAD_BYTES, MAX_TEXT_CHARACTERS, Post, Reason, Refused
from streamner.text.safe import for_terminal

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 30  # a title and notes may come first
TEXT_COLUMNS = ("full_text", "text", "tweet_text", "tweet", "content", "message", "body")
ID_COLUMNS = ("id_str", "id", "tweet_id", "status_id")


class BadRow(Exception):  # noqa: N818
    pass


class Header(NamedTuple):
    delimiter: str
    names: list[str]
    columns: dict[str, int]  # by the field of Post that each fills


def read_posts(stream: BufferedReader, settings: TaggingSettings, usual: str) -> Iterator[Batch]:
    """`usual` is the delimiter to take if the header shows none."""
    csv.field_size_limit(MAX_PAYLOAD_BYTES)
    lines, batch = Lines(stream), Batch()
    try:
        header = _find_header(lines, settings, usual)
    except BadRow as problem:
        yield Batch(problems=[(1, str(problem))])
        return
    while header and lines.remain():
        number = lines.number + 1
        try:
            row = _next_row(lines, header.delimiter)
            if any(map(str.strip, row)) and row != header.names:
                batch.posts.append(_post(row, header, settings.embed_source))
        except (BadRow, Refused) as problem:
            batch.problems.append((number, str(problem)))
        if lines.would_wait() or len(batch.posts) + len(batch.problems) >= 2000:
            yield batch
            batch = Batch()


class Lines:
    """Lines that can be read again, so that a stray quote spoils only its own row."""

    def __init__(self, stream: BufferedReader) -> None:
        self.number = 0
        self._blocks = whole_lines(stream)
        self._waiting: deque[bytes] = deque()
        self._taken: list[bytes] = []
        self._may_reread = 0  # grows with the input, which keeps the cost linear

    def remain(self) -> bool:
        if not self._waiting:
            self._waiting += next(self._blocks, b"").splitlines(keepends=True)
            self._may_reread += 4 * len(self._waiting)
        return bool(self._waiting)

    def would_wait(self) -> bool:
        return not self._waiting

    def of_next_row(self) -> Iterator[str]:
        self._taken, size = [], 0
        while self.remain():
            line = self._waiting.popleft()
            self._taken.append(line)
            self.number += 1
            if (size := size + len(line)) > MAX_PAYLOAD_BYTES:
                self.keep_first()
                raise Refused(Reason.TOO_LARGE)
            yield _as_text(line)

    def keep_first(self) -> str:
        """Put back all but the first line of the row."""
        first, *rest = self._taken
        if len(rest) > self._may_reread:
            raise BadRow(f"quotes don't match from here to line {self.number}; export it again")
        self._may_reread -= len(rest)
        self._waiting.extendleft(reversed(rest))
        self.number -= len(rest)
        return _as_text(first).rstrip("\r\n")


def _as_text(line: bytes) -> str:
    return line.decode(errors="surrogateescape")  # `_post` refuses the row that is not UTF-8


def _next_row(lines: Lines, delimiter: str) -> list[str]:
    try:
        return next(csv.reader(lines.of_next_row(), delimiter=delimiter, strict=True))
    except csv.Error:
        line = lines.keep_first()
        if delimiter == "\t":  # most TSV quotes nothing, and a tweet may open with a quote
            return line.split("\t")
        raise BadRow('a stray quote; write a quote inside a quoted cell as ""') from None


def _find_header(lines: Lines, settings: TaggingSettings, usual: str) -> Header | None:
    wanted: dict[str, tuple[str, ...]] = {
        "text": (settings.text_field,) if settings.text_field else TEXT_COLUMNS,
        "id": (settings.id_field,) if settings.id_field else ID_COLUMNS,
        "created_at": ("created_at",),
        "lang": ("lang", "language"),
    }
    empty = True
    while lines.number < HEADER_WITHIN_LINES and lines.remain():
        try:
            line = next(lines.of_next_row()).encode(errors="replace").decode()
        except Refused as refusal:
            raise BadRow(str(refusal)) from None
        empty = empty and not line.strip()
        splits = {mark: next(csv.reader([line], delimiter=mark)) for mark in usual + DELIMITERS}
        for delimiter, names in splits.items():
            columns = _match_columns(names, wanted)
            if "text" not in columns:
                continue
            if settings.id_field and "id" not in columns:
                raise BadRow(
                    f"no column is named '{for_terminal(settings.id_field)}'; check id_field"
                )
            return Header(delimiter, names, columns)
    if empty and not lines.remain():
        return None
    raise BadRow(
        f"no header names a column {' or '.join(wanted['text'])}; name the text's column with "
        "--text-field, or use --file-format lines if each line is a post"
    )


def _match_columns(names: list[str], wanted: dict[str, tuple[str, ...]]) -> dict[str, int]:
    keys = list(map(_key, names))
    return {
        field: keys.index(present[0])
        for field, choices in wanted.items()
        if (present := [key for key in map(_key, choices) if key in keys])
    }


def _key(name: str) -> str:
    """So that "Tweet ID", "tweet_id" and "tweetId" are one name."""
    return "".join(name.casefold().replace("_", " ").split())


def _post(row: Sequence[str], header: Header, keep_source: bool) -> Post:
    try:
        "".join(row).encode()
    except UnicodeEncodeError:
        raise Refused(Reason.NOT_UTF8) from None
    if len(row) <= header.columns["text"] or any(row[len(header.names) :]):
        raise BadRow(
            f"{len(row)} cells, where the header has {len(header.names)}; put text that holds "
            f"{header.delimiter!r} or a line break in quotes, and remove any notes"
        )
    cells = {field: row[index] for field, index in header.columns.items() if index < len(row)}
    if len(cells["text"]) > MAX_TEXT_CHARACTERS:
        raise Refused(Reason.TOO_LONG)
    details = [cells.get(field, "").strip() or None for field in ("id", "created_at", "lang")]
    identifier, created_at, lang = details
    source = dict(zip(header.names, row, strict=False)) if keep_source else None
    return Post(cells["text"], identifier, created_at, lang, source=source)
