"""Reads the user's names: a name and its type on each line, from a file or a folder of files."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from streamner.errors import UsageError

SUPPRESS = "-"  # the type of a name that is never an entity
LONGEST_NAME = 100  # characters

_BACKUPS = ("~", "#", ".bak", ".old", ".orig", ".swp", ".tmp", ".dpkg-old", ".rpmsave")
_NAME_HEADINGS = {"name", "names", "text", "entity", "phrase"}
_TYPE_HEADINGS = {"type", "label", "category", "entity type", "entity_type"}


def read_names(path: Path) -> dict[str, str]:
    """Each name with its type."""
    names: dict[str, str] = {}
    first_seen: dict[str, tuple[str, str]] = {}
    for file in list_files(path):
        for place, name, kind in _entries(file):
            earlier_place, earlier_kind = first_seen.setdefault(name.lower(), (place, kind))
            if earlier_kind != kind:
                raise UsageError(
                    f"{place}: {name!r} is {kind!r} here but {earlier_kind!r} at "
                    f"{earlier_place}; keep one of them."
                )
            names[name] = kind
    return names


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


def _entries(file: Path) -> Iterator[tuple[str, str, str]]:
    rows = list(_rows(file))
    name_at, type_at, width = 0, 1, 2
    for position, (_, cells) in enumerate(rows[:5]):  # a title may stand above the header
        headings = [cell.lower() for cell in cells]
        if _NAME_HEADINGS.intersection(headings) and _TYPE_HEADINGS.intersection(headings):
            name_at = min(map(headings.index, _NAME_HEADINGS.intersection(headings)))
            type_at = min(map(headings.index, _TYPE_HEADINGS.intersection(headings)))
            rows, width = rows[position + 1 :], len(cells)
            break
    for line, cells in rows:
        place = f"{file}, line {line}"
        if (
            not max(name_at, type_at) < len(cells) <= width
            or not cells[name_at]
            or not cells[type_at]
        ):
            raise UsageError(
                f"{place}: expected a name and a type, separated by a tab, comma or semicolon; "
                "put a name that holds the separator in double quotes."
            )
        if len(cells[name_at]) > LONGEST_NAME:
            raise UsageError(f"{place}: a name may have at most {LONGEST_NAME} characters.")
        yield place, cells[name_at], cells[type_at]


def _rows(file: Path) -> Iterator[tuple[int, list[str]]]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text: save it as UTF-8.") from error
    lines = text.split("\n")
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in lines))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            cells = [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        raise UsageError(f"{file}, line {reader.line_num}: {error}; check its quotes.") from error
