"""Reads the user's lists: names with their types, and a gazetteer's phrases."""

import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, zip_longest
from pathlib import Path

import numpy as np

from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import chunks, open_input, read_lines
from streamner.formats.names import Block, NameList, check_size
from streamner.formats.tables import Layout, MisplacedHeader, Table

_BACKUPS = ("~", "#", ".bak", ".old", ".orig", ".swp", ".tmp", ".dpkg-old", ".rpmsave")
_HEADINGS = {
    "name": ("name", "names", "text", "entity", "phrase"),
    "type": ("type", "types", "label", "category", "kind", "entity_type"),
    "id": ("id", "entity_id"),
    "match": ("match",),
    "watch": ("watch",),
}
_NAMES = Layout(_HEADINGS, ["name", "type"], "\t;,", is_list=True)
_PHRASES = _NAMES._replace(required=["name"])
_LINES_PER_BLOCK = 2000
_SPARE_LINES = 1000  # for titles and headers


def read_names(source: Path | Mapping[str, str], match: str = "auto") -> NameList:
    """From a file, a folder of files, or a mapping from name to type."""
    if isinstance(source, Mapping):
        check_size(len(source))
        return NameList(_blocks_of_mapping(source), match)
    files = list_files(source)
    try:
        _check_length(files)
    except StreamnerError as error:
        raise UsageError(str(error)) from error
    tables = ((file, _open(file, _lines(file), _NAMES)) for file in files)
    blocks = (
        x for file, table in tables for x in _blocks(file, table, _NAMES, len(_NAMES.required))
    )
    return NameList(blocks, match)


def read_phrases(file: Path) -> list[str]:
    """A phrase on each line. Of a table, such as a file of names and types, only the names."""
    lines = list(_lines(file))
    written = [line.strip() for line in lines if line.strip()]
    tabbed = 2 * sum("\t" in line for line in written) > len(written)
    if not tabbed and {".csv", ".tsv"}.isdisjoint(map(str.lower, file.suffixes)):
        return written
    rows = (cells for x in _open(file, iter(lines), _PHRASES).batches() for _, cells in x.cells)
    width = min(map(_width, rows), default=0)
    blocks = _blocks(file, _open(file, iter(lines), _PHRASES), _PHRASES, width)
    return [name for block in blocks for name in block.names]


def typings(name: str) -> set[str]:
    """An accent can be typed as one character or as two."""
    return {unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)}


def list_files(path: Path) -> list[Path]:
    """The file itself, or a folder's files, less hidden ones and editors' backups."""
    if not path.exists():
        raise UsageError(f"There is no file or folder of names at {path}.")
    if not path.is_dir():
        return [path]
    return [
        file
        for file in sorted(path.iterdir())
        if file.is_file()
        and not file.name.startswith((".", "~$"))
        and not file.name.lower().endswith(_BACKUPS)
    ]


def _check_length(files: list[Path]) -> None:
    """Counting lines is far quicker than reading them. A pipe can be read only once."""
    lines = 0
    for file in filter(Path.is_file, files):
        with open_input(file) as stream:
            for chunk in chunks(stream):
                lines += chunk.count(b"\n") or chunk.count(b"\r")
                check_size(lines - _SPARE_LINES, "lines")


def _blocks_of_mapping(source: Mapping[str, str]) -> Iterator[Block]:
    items = iter(source.items())
    while pairs := list(islice(items, _LINES_PER_BLOCK)):
        for name, kind in pairs:
            if not all(isinstance(cell, str) and cell.strip() for cell in (name, kind)):
                raise UsageError(f"names[{name!r}]: give both a name and a type, as text.")
        names, types = zip(*pairs, strict=True)
        empty = [""] * len(pairs)
        yield Block(partial(_key_at, names), _tidied(names), _tidied(types), empty, empty, empty)


def _blocks(file: Path, table: Table, layout: Layout, width: int) -> Iterator[Block]:
    """A row may be as wide as the header, or have `width` cells if there is none."""
    width = _width(table.header.names) or width
    for numbered, problems in table.batches():
        for number, problem in problems:
            raise UsageError(f"{file}, line {number}: {problem}.")
        if not numbered:
            continue
        numbers, rows = zip(*numbered, strict=True)
        place = partial(_line_at, file, np.array(numbers, np.int32))
        # A wider row is cut just past the width, so that it can't widen all the others.
        if max(map(len, rows)) > width:
            rows = tuple([*row[:width], "".join(row[width:])] for row in rows)
        columns = dict(enumerate(zip_longest(*rows, fillvalue="")))
        empty = ("",) * len(rows)
        cells = {x: columns.get(table.header.columns.get(x, -1), empty) for x in _HEADINGS}
        tidy = {field: _tidied(column) for field, column in cells.items()}
        faults = [[bool(cell.strip()) for cell in columns.get(width, ())]]
        for field in layout.required:
            if "" in tidy[field] or "\n" in "".join(cells[field]):
                faults.append([not x.strip() or "\n" in x.strip() for x in cells[field]])
        if faulty := [fault.index(True) for fault in faults if True in fault]:
            raise UsageError(
                f"{place(min(faulty))}: expected a {' and a '.join(layout.required)}, in columns "
                "parted by a tab, comma or semicolon; put a name that holds the separator in "
                "double quotes, and a header under any title and above any further columns."
            )
        yield Block(place, *tidy.values())


def _tidied(cells: Sequence[str]) -> Sequence[str]:
    """With single spaces between words. Most columns have nothing else already."""
    joined = " ".join(cells)
    if not any(cells) or (joined.isprintable() and "  " not in f" {joined} "):
        return cells
    return [" ".join(cell.split()) for cell in cells]


def _width(row: list[str]) -> int:
    return max((count for count, cell in enumerate(row, 1) if cell.strip()), default=0)


def _key_at(names: Sequence[str], row: int) -> str:
    return f"names[{names[row]!r}]"


def _line_at(file: Path, lines: np.ndarray, row: int) -> str:
    return f"{file}, line {lines[row]}"


def _open(file: Path, lines: Iterator[str], layout: Layout) -> Table:
    ended = (line.rstrip(" ") + "\n" for line in lines)  # a space may follow a closing quote
    try:
        return Table(iter(lambda: list(islice(ended, _LINES_PER_BLOCK)), []), layout)
    except MisplacedHeader as misplaced:
        raise UsageError(f"{file}, line {misplaced.line}: {misplaced}.") from None


def _lines(file: Path) -> Iterator[str]:
    try:
        yield from read_lines(file)
    except StreamnerError as error:  # a list is configuration, which has its own exit status
        raise UsageError(str(error)) from error
