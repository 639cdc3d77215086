"""Chooses how to read a file, by its name and its first bytes."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path

from streamner.formats.files import COMPRESSED
from streamner.formats.post_files import arrays, lines, rows
from streamner.formats.post_files.batch import Batch, refusal
from streamner.formats.posts import Reason, Refused
from streamner.formats.settings import ReadingSettings

FILE_FORMATS = ("auto", "lines", "json", "csv", "tsv")
OPENS_ZIP = b"PK\x03\x04"
# An array of objects, an empty array, or a bracket or brace on a line of its own.
OPENS_DOCUMENT = re.compile(rb'\s*+(?:\[\s*+\{\s*+"|\[\s*+\]\s*+\Z|[\[{][ \t]*+[\r\n])')
OPENS_OBJECT = re.compile(rb'\s*+\{\s*+"')
# In a file named .json: anything but an object that ends on its first line.
OPENS_JSON_FILE = re.compile(rb"\s*+(?:[^{]|\{[^\r\n]*[,\[{][ \t]*+[\r\n])")


def read_batches(
    stream: BufferedReader, path: Path, file_format: str, settings: ReadingSettings
) -> Iterator[Batch]:
    head = stream.peek()
    if not head:  # reading again would make a terminal wait for a second Ctrl-D
        return iter(())
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return refusal(str(Refused(Reason.NOT_UTF8)))
    if head.startswith(OPENS_ZIP):
        return refusal("a ZIP file; unpack an archive for its tweets.js, or save a workbook as CSV")
    if head.startswith(codecs.BOM_UTF8):
        head = head[len(stream.read(len(codecs.BOM_UTF8))) :]
    if file_format == "auto":
        file_format = _recognise(path, head if settings.input_format != "text" else b"")
    if file_format in ("csv", "tsv"):
        return rows.read_posts(stream, settings, "," if file_format == "csv" else "\t")
    read_posts = arrays.read_posts if file_format == "json" else lines.read_posts
    return read_posts(stream, settings.decoder())


def is_plain_text(path: Path, head: bytes) -> bool:
    head = head.removeprefix(codecs.BOM_UTF8)
    return _recognise(path, head) == "lines" and not OPENS_OBJECT.match(head)


def _recognise(path: Path, head: bytes) -> str:
    suffix = (path.with_suffix("") if path.suffix.lower() in COMPRESSED else path).suffix.lower()
    if suffix in (".csv", ".tsv"):
        return suffix[1:]
    if arrays.ARCHIVE_PREFIX.match(head) or OPENS_DOCUMENT.match(head):
        return "json"
    return "json" if suffix == ".json" and OPENS_JSON_FILE.match(head) else "lines"
