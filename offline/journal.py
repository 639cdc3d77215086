"""A file of JSON lines that only grows, and survives a kill: a header, then an entry a line."""

from collections.abc import Iterable
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from streamner.formats.files import open_input, write_atomically

Header = TypeVar("Header")
Entry = TypeVar("Entry")


class Journal(Generic[Header, Entry]):
    """Opening reads the file, if there is one, and changes nothing.

    Raises ValueError if the header is damaged. A last line that a kill cut short is left out.
    A compressed file, as the shipped model's labels are, is only for reading.
    """

    def __init__(self, path: Path, header_type: type[Header], entry_type: type[Entry]) -> None:
        self._path = path
        content = _content(path)
        first, *lines = content.split(b"\n")
        self.header = msgspec.json.decode(first, type=header_type) if content else None
        self.entries: list[Entry] = []
        self.damaged_lines: list[int] = []  # the numbers of any others that can't be read
        decode = msgspec.json.Decoder(entry_type).decode
        for number, line in enumerate(lines, 2):
            try:
                self.entries.append(decode(line))
            except ValueError:
                self.damaged_lines.append(number)
        self._ends_whole = len(lines) + 1 not in self.damaged_lines
        if not self._ends_whole:
            self.damaged_lines.pop()

    def set_header(self, header: Header) -> None:
        """Start the file, or replace its header and keep the entries."""
        self.header = header
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._rewrite()

    def append(self, entries: Iterable[Entry]) -> None:
        added = list(entries)
        self.entries += added
        if not self._ends_whole:
            self._rewrite()
            return
        with self._path.open("ab") as file:
            file.write(_as_lines(added))

    def _rewrite(self) -> None:
        write_atomically(self._path, msgspec.json.encode(self.header) + _as_lines(self.entries))
        self._ends_whole = True


def _content(path: Path) -> bytes:
    if not path.exists():
        return b""
    with open_input(path) as stream:
        return stream.read()


def _as_lines(entries: Iterable[object]) -> bytes:
    return b"".join(b"\n" + msgspec.json.encode(entry) for entry in entries)
