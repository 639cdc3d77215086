"""Opens the user's files, plain or compressed, and writes ours whole or not at all."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from xopen import xopen

from streamner.errors import StreamnerError

MAX_LINE_CHARACTERS = 16 << 20
UNDECODED = re.compile("[\udc80-\udcff]")  # what `surrogateescape` makes of a byte it can't read


class _Decompressed(io.RawIOBase):
    """Reports damage in words. Each codec has exception types of its own, with no common base."""

    def __init__(self, stream: io.BufferedReader, name: str) -> None:
        self._stream = stream
        self._name = name

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "bytearray | memoryview") -> int:  # type: ignore[override]
        try:
            # Not readinto1, which waits on a pipe for more though it already has bytes to give.
            chunk = self._stream.read1(len(buffer))
        except Exception as error:
            raise StreamnerError(
                f"{self._name} is damaged or cut short ({error}): fetch or compress it again."
            ) from error
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def open_input(source: Path | io.BufferedReader) -> Iterator[io.BufferedReader]:
    """The bytes of a path or an open file, with gzip, bzip2, xz or Zstandard undone."""
    name = str(source if isinstance(source, Path) else source.name)
    with xopen(source, "rb", threads=0) as stream:
        yield io.BufferedReader(_Decompressed(cast(io.BufferedReader, stream), name), 1 << 16)


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, plain or compressed, without its BOM and line ends."""
    with open_input(path) as stream:
        text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
            if not line.isascii() and UNDECODED.search(line):
                raise StreamnerError(f"{path}, line {number}: not UTF-8; save the file as UTF-8.")
            if len(line) == MAX_LINE_CHARACTERS:
                raise StreamnerError(
                    f"{path}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters; "
                    "give each record a line of its own."
                )
            yield line.removesuffix("\n")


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
