"""CoNLL-U and CoNLL-U Plus, reduced to the token and label of plain CoNLL."""

import re
from collections.abc import Iterable, Iterator

from offline.corpus.unreadable import Unreadable

COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
ENTITY_COLUMN = re.compile(r"(.*[:_-])?(NER?|NAMED_?ENTITY|ENTITY|ENTITIES)([:_-]?TAGS?)?")
NOT_A_WORD = re.compile(r"\d+[-.]\d+")  # the id of a range of words, or of an empty node
UNMARKED = ("_", "*")


def plain_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines with their numbers. Those below a `global.columns` have FORM first."""
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff")  # files joined by `cat` keep their BOMs
        if header := COLUMNS.match(line):
            names = header[1].upper().split()
            if "FORM" not in names:
                raise Unreadable(number, "no column is FORM; give that name to the tokens' column")
        elif not names or not line.strip():
            yield number, line
        elif not _is_comment(line, names) and (cells := _word(number, line, names)):
            yield number, "\t".join(cells)


def _is_comment(line: str, names: list[str]) -> bool:
    """In a file with no ids, a line may start with a hashtag."""
    return line.startswith("#") and (names[0] == "ID" or "\t" not in line.strip())


def _word(number: int, line: str, names: list[str]) -> list[str]:
    cells = line.strip(" \t").split("\t") if "\t" in line.strip() else line.split()
    if len(cells) != len(names):
        raise Unreadable(
            number,
            f"{len(cells)} columns, where global.columns names {len(names)}; "
            "part the columns by tabs, and write _ in an empty one",
        )
    row = dict(zip(names, cells, strict=True))
    if NOT_A_WORD.fullmatch(row.pop("ID", "")):
        return []
    token = row.pop("FORM")
    label = next((row[name].strip() for name in row if ENTITY_COLUMN.fullmatch(name)), None)
    return [token, *row.values()] if label is None else [token, "O" if label in UNMARKED else label]
