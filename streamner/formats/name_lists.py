"""Reads the user's lists: names with their types, and a gazetteer's phrases."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path

from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import read_lines
from streamner.formats.tables import Header, Layout, MisplacedHeader, Table

SUPPRESS = "-"  # the type of a name that is never an entity
LONGEST_NAME = 100  # characters

_BACKUPS = ("~", "#", ".bak", ".old", ".orig", ".swp", ".tmp", ".dpkg-old", ".rpmsave")
_HEADINGS = {
    "name": ("name", "names", "text", "entity", "phrase"),
    "type": ("type", "types", "label", "category", "kind", "entity_type"),
}
_NAMES = Layout(_HEADINGS, ["name", "type"], "\t;,", is_list=True)
_PHRASES = _NAMES._replace(required=["name"])
_LINES_PER_BLOCK = 2000

Row = tuple[str, list[str]]  # where it is, in words, and its cells


def read_names(source: Path | Mapping[str, str]) -> dict[str, str]:
    """Each name with its type, from a file, a folder of files or a mapping."""
    rows: Iterable[Row]
    if isinstance(source, Mapping):
        rows = ((f"names[{name!r}]", [name, kind]) for name, kind in source.items())
    else:
        rows = (row for file in list_files(source) for row in _names_in(file))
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
    lines = list(_lines(file))
    written = [line.strip() for line in lines if line.strip()]
    tabbed = 2 * sum("\t" in line for line in written) > len(written)
    if not tabbed and {".csv", ".tsv"}.isdisjoint(map(str.lower, file.suffixes)):
        return written
    table = _open(file, iter(lines), _PHRASES)
    rows = list(_rows(file, table))
    width = min((len(cells) for _, cells in rows), default=0)
    return [name for _, (name,) in _required_cells(rows, table.header, _PHRASES, width)]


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


def _names_in(file: Path) -> Iterator[Row]:
    table = _open(file, _lines(file), _NAMES)
    return _required_cells(_rows(file, table), table.header, _NAMES, len(_NAMES.required))


def _required_cells(
    rows: Iterable[Row], header: Header, layout: Layout, width: int
) -> Iterator[Row]:
    """A row may be as wide as the header, or have `width` cells if there is none."""
    columns = [header.columns[field] for field in layout.required]
    width = len(_trimmed(header.names)) or width
    for place, cells in rows:
        chosen = [cells[column] for column in columns if column < len(cells) and cells[column]]
        if len(chosen) < len(columns) or len(cells) > width or "\n" in "".join(chosen):
            raise UsageError(
                f"{place}: expected a {' and a '.join(layout.required)}, in columns parted by a "
                "tab, comma or semicolon; put a name that holds the separator in double quotes, "
                "and a header under any title."
            )
        yield place, [" ".join(cell.split()) for cell in chosen]


def _rows(file: Path, table: Table) -> Iterator[Row]:
    in_file = f"{file}, line"
    for rows, problems in table.batches():
        for number, problem in problems:
            raise UsageError(f"{in_file} {number}: {problem}.")
        for number, cells in rows:
            yield f"{in_file} {number}", _trimmed(cells)


def _trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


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
