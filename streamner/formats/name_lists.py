"""Reads the user's lists: names with their types, and a gazetteer's phrases."""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import read_lines

SUPPRESS = "-"  # the type of a name that is never an entity
LONGEST_NAME = 100  # characters

_BACKUPS = ("~", "#", ".bak", ".old", ".orig", ".swp", ".tmp", ".dpkg-old", ".rpmsave")
_NAME_HEADINGS = {"name", "names", "text", "entity", "phrase"}
_TYPE_HEADINGS = {"type", "types", "label", "category", "kind", "entity type", "entity_type"}
_HEADER_WITHIN_ROWS = 5  # a title may come first

Row = tuple[str, list[str]]  # where it is, in words, and its cells


def read_names(source: Path | Mapping[str, str]) -> dict[str, str]:
    """Each name with its type, from a file, a folder of files or a mapping."""
    rows: Iterable[Row]
    if isinstance(source, Mapping):
        rows = ((f"names[{name!r}]", [name, kind]) for name, kind in source.items())
    else:
        rows = (row for file in list_files(source) for row in _typed_rows(file))
    names: dict[str, str] = {}
    first_seen: dict[str, tuple[str, str]] = {}
    for place, (name, kind) in rows:
        if not (isinstance(name, str) and isinstance(kind, str) and name.strip() and kind.strip()):
            raise UsageError(f"{place}: give both a name and a type, as text.")
        if len(name) > LONGEST_NAME:
            raise UsageError(f"{place}: a name may have at most {LONGEST_NAME} characters.")
        earlier_place, earlier_kind = first_seen.setdefault(name.lower(), (place, kind))
        if earlier_kind.lower() != kind.lower():
            raise UsageError(
                f"{place}: {name!r} is {kind!r} here but {earlier_kind!r} at "
                f"{earlier_place}; keep one of them."
            )
        names[name] = kind
    return names


def read_phrases(file: Path) -> list[str]:
    """A phrase on each line. Of a table, such as a file of names and types, only the names."""
    lines = _lines(file)
    written = [line.strip() for line in lines if line.strip()]
    tabbed = 2 * sum("\t" in line for line in written) > len(written)
    if not tabbed and {".csv", ".tsv"}.isdisjoint(map(str.lower, file.suffixes)):
        return written
    rows = list(_rows(file, lines))
    width = min((len(cells) for _, cells in rows), default=0)
    return [name for _, (name,) in _columns(rows, [_NAME_HEADINGS], width, "a name")]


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


def _typed_rows(file: Path) -> Iterator[Row]:
    rows = list(_rows(file, _lines(file)))
    return _columns(rows, [_NAME_HEADINGS, _TYPE_HEADINGS], 2, "a name and a type")


def _columns(rows: list[Row], wanted: list[set[str]], width: int, what: str) -> Iterator[Row]:
    """Those with the wanted headings; without a header, the first of at most `width`."""
    columns = list(range(len(wanted)))
    for position, (_, cells) in enumerate(rows[:_HEADER_WITHIN_ROWS]):
        headings = [cell.lower() for cell in cells]
        found = [known.intersection(headings) for known in wanted]
        if all(found):
            columns = [min(map(headings.index, present)) for present in found]
            rows, width = rows[position + 1 :], len(cells)
            break
    for place, cells in rows:
        chosen = [cells[column] for column in columns if column < len(cells) and cells[column]]
        if len(chosen) < len(columns) or len(cells) > width or "\n" in "".join(chosen):
            raise UsageError(
                f"{place}: expected {what}, in columns parted by a tab, comma or semicolon; put "
                "a name that holds the separator in double quotes, and a header under any title."
            )
        yield place, [" ".join(cell.split()) for cell in chosen]


def _rows(file: Path, lines: list[str]) -> Iterator[Row]:
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    ended = (line.rstrip(" ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    place = f"{file}, line 1"
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield place, cells
            place = f"{file}, line {reader.line_num + 1}"
    except csv.Error as error:
        raise UsageError(
            f'{place}: a stray quote; quote the whole name, and write a quote inside it as "".'
        ) from error


def _lines(file: Path) -> list[str]:
    try:
        return list(read_lines(file))
    except StreamnerError as error:  # a list is configuration, which has its own exit status
        raise UsageError(str(error)) from error
