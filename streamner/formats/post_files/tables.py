"""CSV and TSV with a column of text, as spreadsheets and scripts save them."""

import csv
from collections.abc import Iterator, Sequence
from io import BufferedReader
from typing import NamedTuple

from streamner.formats.post_files.batch import Batch
from streamner.formats.post_files.table_lines import BadRow, Lines
from streamner.formats.posts import MAX_PAYLOAD_BYTES, MAX_TEXT_CHARACTERS, Post, Reason, Refused
from streamner.formats.settings import ReadingSettings
from streamner.text.safe import for_terminal

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 30  # a title and notes may come first
TEXT_COLUMNS = ("full_text", "text", "tweet_text", "tweet", "content", "message", "body")
ID_COLUMNS = ("id_str", "id", "tweet_id", "status_id")


class Header(NamedTuple):
    delimiter: str
    spaced: bool  # a space follows each delimiter, as people type it
    names: list[str]
    columns: dict[str, int]  # by the field of Post that each fills


def read_posts(stream: BufferedReader, settings: ReadingSettings, usual: str) -> Iterator[Batch]:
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
            row = _next_row(lines, header)
            if any(map(str.strip, row)) and not (len(row) > 1 and row == header.names):
                batch.posts.append(_post(row, header, settings.embed_source))
        except (BadRow, Refused) as problem:
            batch.problems.append((number, str(problem)))
        if lines.would_wait() or len(batch.posts) + len(batch.problems) >= 2000:
            yield batch
            batch = Batch()


def _next_row(lines: Lines, header: Header) -> list[str]:
    delimiter, spaced, names, _ = header
    try:
        source = lines.of_next_row()
        row = next(csv.reader(source, delimiter=delimiter, skipinitialspace=spaced, strict=True))
    except csv.Error:
        line = lines.keep_first()
        if delimiter != "\t":
            raise BadRow('a stray quote; write a quote inside a quoted cell as ""') from None
        row = line.split("\t")  # most TSV quotes nothing, and a tweet may open with a quote
    else:  # and a later tweet may happen to close that quote
        if delimiter == "\t" and len(names) > 1 and lines.are_whole_rows(len(names) - 1):
            row = lines.keep_first().split("\t")
    # A header of one column shows no delimiter, so its commas may well be unquoted.
    return row if len(names) > 1 else [delimiter.join(row)]


def _find_header(lines: Lines, settings: ReadingSettings, usual: str) -> Header | None:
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
        for delimiter in usual + DELIMITERS:
            names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            columns = _match_columns(names, wanted)
            if "text" not in columns:
                continue
            if settings.id_field and "id" not in columns:
                raise BadRow(
                    f"no column is named '{for_terminal(settings.id_field)}'; check id_field"
                )
            return Header(delimiter, f"{delimiter} " in line, names, columns)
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
            f"the header has {len(header.names)} cells and this row {len(row)}; put text that "
            f"holds {header.delimiter!r} or a line break in quotes, and remove any notes"
        )
    cells = {field: row[index] for field, index in header.columns.items() if index < len(row)}
    if len(cells["text"]) > MAX_TEXT_CHARACTERS:
        raise Refused(Reason.TOO_LONG)
    details = [cells.get(field, "").strip() or None for field in ("id", "created_at", "lang")]
    identifier, created_at, lang = details
    source = dict(zip(header.names, row, strict=False)) if keep_source else None
    return Post(cells["text"], identifier, created_at, lang, source=source)
