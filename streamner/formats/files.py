"""Opens the user's files, plain or compressed, and writes ours whole or not at all."""

import codecs
import io
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import AnyStr, cast

from xopen import xopen

from streamner.errors import StreamnerError

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
READ_BYTES = 1 << 19
MAX_LINE_CHARACTERS = 16 << 20
UNDECODED = re.compile("[\udc80-\udcff]")  # what `surrogateescape` makes of a byte it can't read


class Damaged(StreamnerError):  # noqa: N818
    """The rest of a file can't be read."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(name, problem)
        self.name, self.problem = name, problem

    def __str__(self) -> str:
        return f"{self.name} is {self.problem}."


class _Pieces(io.RawIOBase):
    """A stream that gives each piece as soon as it has been made."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces = pieces
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "bytearray | memoryview") -> int:  # type: ignore[override]
        piece = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(piece), len(buffer))
        buffer[:size], self._rest = piece[:size], piece[size:]
        return size


@contextmanager
def open_input(source: Path | io.BufferedReader) -> Iterator[io.BufferedReader]:
    """The bytes of a path or an open file, with gzip, bzip2, xz or Zstandard undone."""

    def pieces(stream: io.BufferedReader) -> Iterator[bytes]:
        try:
            yield from chunks(stream)
        except Exception as error:  # each codec has types of its own, with no common base
            name = str(source if isinstance(source, Path) else source.name)
            problem = f"damaged or cut short ({error}): fetch or compress it again"
            raise Damaged(name, problem) from error

    with xopen(source, "rb", threads=0) as stream:
        yield io.BufferedReader(_Pieces(pieces(cast(io.BufferedReader, stream))), 1 << 16)


def in_utf8(stream: io.BufferedReader, encoding: str, name: str) -> io.BufferedReader:
    """A byte that is not of that encoding is no UTF-8 either, so it spoils just its own record."""

    def pieces() -> Iterator[bytes]:
        try:
            for text in codecs.iterdecode(chunks(stream), encoding, "surrogateescape"):
                yield text.encode(errors="surrogatepass")
        except UnicodeError as error:
            why = getattr(error, "reason", error)
            raise Damaged(name, f"not in {encoding} ({why}): check --encoding") from None

    return io.BufferedReader(_Pieces(pieces()), 1 << 16)


def chunks(stream: io.BufferedReader) -> Iterator[bytes]:
    """Each is whatever has arrived, so a slow pipe is not held up."""
    return iter(lambda: stream.read1(READ_BYTES), b"")


def whole_lines(pieces: Iterable[AnyStr], crlf: AnyStr, longest: int) -> Iterator[AnyStr]:
    """The pieces in blocks that end where a line does. A line is cut some way past `longest`."""
    nothing, cr, lf = crlf[:0], crlf[:1], crlf[1:]
    unfinished: list[AnyStr] = []
    size = 0
    for piece in pieces:
        # A CR at the very end may be half of a CRLF.
        end = piece.rfind(lf) + 1 or piece.rfind(cr, 0, -1) + 1
        if end:
            unfinished.append(piece[:end])
            yield nothing.join(unfinished)
            unfinished, size = [], 0
        if size <= longest:
            unfinished.append(piece[end:])
            size += len(piece) - end
    if size:
        yield nothing.join(unfinished)


def line_blocks(stream: io.BufferedReader) -> Iterator[list[str]]:
    """Where a file becomes text: its lines, with their ends, in blocks as they arrive.

    Bytes that are not UTF-8 become `UNDECODED`, so that a reader can refuse just their record.
    """
    text = codecs.iterdecode(chunks(stream), "utf-8-sig", "surrogateescape")
    for block in whole_lines(text, "\r\n", MAX_LINE_CHARACTERS):
        yield io.StringIO(block, newline="").readlines()


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, plain or compressed, without its BOM and line ends."""
    with open_input(path) as stream:
        for number, line in enumerate(chain.from_iterable(line_blocks(stream)), 1):
            if not line.isascii() and UNDECODED.search(line):
                raise StreamnerError(f"{path}, line {number}: not UTF-8; save the file as UTF-8.")
            if len(line) >= MAX_LINE_CHARACTERS:
                raise StreamnerError(
                    f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters; "
                    "give each record a line of its own."
                )
            yield line.rstrip("\r\n")


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
