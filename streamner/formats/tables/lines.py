"""The lines of a table, handed to the CSV parser one row's worth at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import count, islice

from streamner.formats.posts import MAX_PAYLOAD_BYTES

LONGEST_ROW = MAX_PAYLOAD_BYTES  # in characters, each of which is at least a byte


class BadRow(Exception):  # noqa: N818
    pass


class Lines:
    """Lines that can be read again, so that a stray quote spoils only its own row."""

    def __init__(self, blocks: Iterable[list[str]]) -> None:
        self._blocks = iter(blocks)
        self._waiting: deque[str] = deque()
        self._row: list[str] = []
        self._row_size = 0
        self._before_row = 0  # how many lines
        self._may_reread = 0  # grows with the input, which keeps the cost linear

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        if not (self._waiting or self.read_more()):
            raise StopIteration
        line = self._waiting.popleft()
        self._row.append(line)
        self._row_size += len(line)
        if self._row_size > LONGEST_ROW:
            self.keep_first()
            raise BadRow(f"larger than {LONGEST_ROW >> 20} MiB; shorten it, or close its quote")
        return line

    def read_more(self) -> bool:
        block = next(self._blocks, [])
        self._waiting += block
        self._may_reread += 4 * len(block)
        return bool(block)

    def at_hand(self) -> bool:
        """Whether a line can be had without waiting for the input."""
        return bool(self._waiting)

    def ahead(self) -> Iterator[str]:
        """The coming lines, which are left in place, as far as any that is too long."""
        for index in count():
            if index == len(self._waiting) and not self.read_more():
                return
            if len(line := self._waiting[index]) > LONGEST_ROW:
                return
            yield line

    def sample(self, most: int) -> list[str]:
        """Of the coming lines, those that have arrived with the first that is not blank."""
        next((line for line in self.ahead() if line.strip()), None)
        return list(islice(self.ahead(), min(most, len(self._waiting))))

    def skip(self, lines: int) -> None:
        for _ in range(lines):
            self._waiting.popleft()
        self._before_row += lines

    def take_unquoted(self, most: int) -> list[str]:
        """The lines at hand, if each is sure to be one short row. Otherwise none."""
        lines = list(islice(self._waiting, most))
        joined = "".join(lines)
        if '"' in joined or len(joined) > LONGEST_ROW:
            return []
        self.skip(len(lines))
        return lines

    def start_row(self) -> int:
        """The number of its first line."""
        self._before_row += len(self._row)
        self._row, self._row_size = [], 0
        return self._before_row + 1

    def are_whole_rows(self, tabs: int) -> bool:
        """Whether the row ran over several lines, each of which has a row's tabs by itself."""
        row = self._row
        return len(row) > 1 and tabs > 0 and all(line.count("\t") == tabs for line in row)

    def keep_first(self) -> str:
        """Put back all but the first line of the row."""
        first, *rest = self._row
        if len(rest) > self._may_reread:
            last = self._before_row + len(self._row)
            raise BadRow(f"quotes don't match from here to line {last}; export it again")
        self._may_reread -= len(rest)
        self._waiting.extendleft(reversed(rest))
        self._row = [first]
        return first.rstrip("\r\n")
