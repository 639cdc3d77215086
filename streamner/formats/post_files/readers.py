"""Reads the posts in a file of any format, for every command that takes one."""

import codecs
import os
import re
import sys
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from streamner.errors import needing_extra
from streamner.formats.files import Damaged, in_utf8, open_input
from streamner.formats.post_files import arrays, kinds, lines, rows
from streamner.formats.post_files.batch import Batch, Piece, refusal
from streamner.formats.posts.wrappers import PRINTED_BY_PYTHON
from streamner.formats.settings import ReadingSettings

FILE_FORMATS = ("auto", "lines", "json", "csv", "tsv")
STANDARD_INPUT = Path("-")
# JSON, once or twice serialised, or an event stream.
OPENS_PAYLOADS = re.compile(rb'\s*+(?:"?\{\s*+\\?"|(?::.*\s+)*+(?:event:.*\s+data:|data: ?\{))')


class Form(NamedTuple):
    """What the user says of the files."""

    file_format: str = "auto"
    encoding: str | None = None  # if it is not UTF-8
    has_header: bool = True


def read_file(path: Path, form: Form, settings: ReadingSettings) -> Iterator[Batch]:
    """Its posts as they arrive. Damage to the file is the last batch's problem."""
    return (piece.decode() for piece in pieces_of(path, form, settings))


def pieces_of(path: Path, form: Form, settings: ReadingSettings) -> Iterator[Piece]:
    # Not `sys.stdin` itself: Python aborts at its exit if another thread is still reading that.
    is_piped = path == STANDARD_INPUT
    source = sys.stdin.fileno() if is_piped else path
    with open(source, "rb", closefd=not is_piped) as file, open_input(file) as stream:
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        try:
            for decode, share_read in read_pieces(stream, path, form, settings):
                yield Piece(decode, share_read or (file.tell() / size if size else None))
        except Damaged as damage:
            yield from refusal(damage.problem, line=0)


def problems_of(batch: Batch, path: Path) -> list[str]:
    """A sentence for each."""
    return [
        f"{name_of(path)}, {batch.unit} {line}: {why}." if line else f"{name_of(path)} is {why}."
        for line, why in batch.problems
    ]


def name_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def read_pieces(
    stream: BufferedReader, path: Path, form: Form, settings: ReadingSettings
) -> Iterator[Piece]:
    head = stream.peek()
    if not head:  # reading again would make a terminal wait for a second Ctrl-D
        return iter(())
    if head.startswith(kinds.OPENS_PARQUET):
        with needing_extra("parquet", "Reading Parquet"):
            from streamner.formats.post_files import parquet
        return parquet.read_pieces(stream, path if _is_parquet(path) else None, settings.wanted())
    if why := kinds.other_kind(head):
        return refusal(why)
    if form.encoding:
        stream = in_utf8(stream, form.encoding, name_of(path))
        head = stream.peek()
    if why := kinds.not_text(head):
        return refusal(why)
    if head.startswith(codecs.BOM_UTF8):
        head = head[len(stream.read(len(codecs.BOM_UTF8))) :]

    file_format, is_text = form.file_format, settings.input_format == "text"
    if file_format == "auto":
        file_format = kinds.recognise(path, b"" if is_text else head)
    if file_format in ("csv", "tsv") or not form.has_header:
        usual = "\t" if file_format == "tsv" else ","
        return rows.read_pieces(stream, settings.wanted(), usual, form.has_header)
    if file_format == "json":
        return arrays.read_pieces(stream, settings)
    return lines.read_pieces(stream, settings, has_events=not is_text)


def is_plain_text(path: Path) -> bool:
    """Whether it starts as a file in which each line is the text of a post."""
    with open_input(path) as stream:
        head = stream.peek().removeprefix(codecs.BOM_UTF8)
    return kinds.recognise(path, head) == "lines" and not (
        head.startswith(kinds.OPENS_PARQUET)
        or kinds.other_kind(head)
        or OPENS_PAYLOADS.match(head)
        or PRINTED_BY_PYTHON.match(head.partition(b"\n")[0])
    )


def _is_parquet(path: Path) -> bool:
    """As it lies on the disk: not piped, and not compressed."""
    if path == STANDARD_INPUT or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(kinds.OPENS_PARQUET)) == kinds.OPENS_PARQUET
