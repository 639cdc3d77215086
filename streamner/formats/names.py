"""The user's names, checked, in columns that take a few dozen bytes a name."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple, NoReturn

import numpy as np

from streamner.errors import UsageError

SUPPRESS = "-"  # the type of a name that is never an entity
LONGEST_NAME = 100  # characters, of an id too
MOST_NAMES = 2_000_000
MOST_WATCHED = 1_000
AUTO, ALWAYS, EXACT = range(3)
MATCHES = {"auto": AUTO, "always": ALWAYS, "exact": EXACT}
NONE = -1  # in place of a row's number
_WATCHES = dict.fromkeys(["true", "yes", "1"], 1) | dict.fromkeys(["false", "no", "0", ""], 0)
_ROW = np.dtype([("kind", "<i4"), ("match", "u1"), ("hash", "i8")])


class Block(NamedTuple):
    """Some rows, as a column of cells for each field. No cell has a line break."""

    place: Callable[[int], str]  # where a row is, in words
    names: Sequence[str]
    types: Sequence[str]
    ids: Sequence[str]
    matches: Sequence[str]
    watches: Sequence[str]


class Strings:
    """Lines of UTF-8 in one buffer, since a Python string costs fifty bytes beyond its text."""

    def __init__(self) -> None:
        self.content = bytearray()
        self._edges = np.zeros(1, np.int64)

    def extend(self, strings: Sequence[str]) -> None:
        self.content += "\n".join([*strings, ""]).encode("utf-8", "surrogatepass")

    def finish(self) -> None:
        ends = np.flatnonzero(np.frombuffer(self.content, np.uint8) == ord("\n"))
        self._edges = np.concatenate([[0], ends + 1])

    def __getitem__(self, row: int) -> str:
        return self._text(row, row + 1)

    def rows(self, first: int, count: int) -> list[str]:
        return self._text(first, min(first + count, len(self._edges) - 1)).split("\n")

    def _text(self, first: int, limit: int) -> str:
        lines = self.content[self._edges[first] : self._edges[limit] - 1]
        return lines.decode("utf-8", "surrogatepass")


class NameList:
    """Row n is `names[n]`, of type `types[kinds[n]]`, with `ids[n]` (or "") and `matches[n]`.

    `twins[n]` is the next row with the same name in another case or with another match, or NONE.
    """

    def __init__(self, blocks: Iterable[Block], match: str = "auto") -> None:
        """`match` serves the rows that have none of their own."""
        if match not in MATCHES:
            raise UsageError(f"There is no match {match!r}: choose from {', '.join(MATCHES)}.")
        self.names, self.ids = Strings(), Strings()
        self.has_ids = False
        self.watched: dict[str, None] = {}  # ids, in order
        types: dict[str, int] = {}
        places: list[tuple[int, Callable[[int], str]]] = []
        columns = [np.empty(0, _ROW)]
        count = 0
        for block in blocks:
            rows = np.empty(len(block.names), _ROW)
            places.append((count, block.place))
            count += len(rows)
            check_size(count)
            self._add_strings(block)
            for kind in dict.fromkeys(block.types):
                types.setdefault(kind, len(types))
            rows["kind"] = list(map(types.__getitem__, block.types))
            rows["match"] = _chosen(block, block.matches, "match", MATCHES | {"": MATCHES[match]})
            plain = map(partial(unicodedata.normalize, "NFKC"), block.names)
            rows["hash"] = list(map(hash, map(str.lower, plain)))
            columns.append(rows)
        self.names.finish()
        self.ids.finish()
        rows = np.concatenate(columns)
        self.types, self.kinds, self.matches = [*types], rows["kind"].copy(), rows["match"].copy()

        def place(row: int) -> str:
            first, within = next(block for block in reversed(places) if block[0] <= row)
            return within(row - first)

        self.twins = self._link_twins(rows["hash"], place)
        self.checksum = self._checksum()

    def __len__(self) -> int:
        return len(self.kinds)

    def _add_strings(self, block: Block) -> None:
        for what, cells in ("a name", block.names), ("an id", block.ids):
            if max(map(len, cells), default=0) > LONGEST_NAME:
                row = [len(cell) > LONGEST_NAME for cell in cells].index(True)
                _refuse(block, row, f"{what} may have at most {LONGEST_NAME} characters")
        self.names.extend(block.names)
        self.ids.extend(block.ids)
        self.has_ids |= any(block.ids)
        for row in compress(
            range(len(block.ids)), _chosen(block, block.watches, "watch", _WATCHES)
        ):
            if not block.ids[row]:
                _refuse(block, row, "only an id can be watched; give this name one")
            self.watched[block.ids[row]] = None
            if len(self.watched) > MOST_WATCHED:
                _refuse(block, row, f"at most {MOST_WATCHED:,} ids may be watched; watch fewer")

    def _link_twins(self, hashes: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
        """Refuses twins that disagree, unless all are exact and so each has its own case."""
        twins = np.full(len(hashes), NONE, np.int32)
        order = hashes.argsort(kind="stable")
        repeats = np.flatnonzero(np.diff(hashes[order]) == 0)
        for run in np.split(repeats, np.flatnonzero(np.diff(repeats) > 1) + 1):
            rows = order[run[0] : run[-1] + 2].tolist() if len(run) else []
            all_exact = all(self.matches[row] == EXACT for row in rows)
            distinct: dict[tuple[str, int], int] = {}
            for row in rows:
                same = distinct.setdefault((self.names[row], self.matches[row]), row)
                self._check_agreement(same if all_exact else rows[0], row, place)
            for row, twin in pairwise(distinct.values()):
                twins[row] = twin
        return twins

    def _check_agreement(self, earlier: int, row: int, place: Callable[[int], str]) -> None:
        types = [self.types[self.kinds[n]] for n in (row, earlier)]
        if types[0].lower() != types[1].lower():
            clash = f"is {types[0]!r} here but {types[1]!r}"
        elif self.ids[row] != self.ids[earlier]:
            clash = f"has the id {self.ids[row]!r} here but {self.ids[earlier]!r}"
        else:
            return
        raise UsageError(
            f"{place(row)}: {self.names[row]!r} {clash} at {place(earlier)}; keep one of them."
        )

    def _checksum(self) -> str:
        """Of what the list says, however its files are laid out."""
        digest = hashlib.sha256(ascii((len(self), self.types, [*self.watched])).encode())
        for column in self.names.content, self.ids.content, self.kinds.data, self.matches.data:
            digest.update(column)
        return digest.hexdigest()


def check_size(count: int, unit: str = "names") -> None:
    if count > MOST_NAMES:
        raise UsageError(f"A list may have at most {MOST_NAMES:,} {unit}; leave out the rarest.")


def _chosen(block: Block, cells: Sequence[str], field: str, choices: dict[str, int]) -> list[int]:
    values = {}
    for cell in dict.fromkeys(cells):
        if cell.lower() not in choices:
            allowed = ", ".join(filter(None, choices))
            problem = f"{field} can't be {cell[:LONGEST_NAME]!r}; choose from {allowed}"
            _refuse(block, cells.index(cell), f"{problem}, or leave it empty")
        values[cell] = choices[cell.lower()]
    return list(map(values.__getitem__, cells))


def _refuse(block: Block, row: int, problem: str) -> NoReturn:
    raise UsageError(f"{block.place(row)}: {problem}.")
