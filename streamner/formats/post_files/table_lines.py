"""The lines of a table, handed to the CSV parser one row's worth at a time."""

from collections import deque
from collections.abc import Iterator
from io import BufferedReader

from streamner.formats.post_files.lines import whole_lines
from streamner.formats.posts import MAX_PAYLOAD_BYTES, Reason, Refused


class BadRow(Exception):  # noqa: N818
    pass


class Lines:
    """Lines that can be read again, so that a stray quote spoils only its own row."""

    def __init__(self, stream: BufferedReader) -> None:
        self.number = 0
        self._blocks = whole_lines(stream)
        self._waiting: deque[bytes] = deque()
        self._taken: list[bytes] = []
        self._may_reread = 0  # grows with the input, which keeps the cost linear

    def remain(self) -> bool:
        if not self._waiting:
            self._waiting += next(self._blocks, b"").splitlines(keepends=True)
            self._may_reread += 4 * len(self._waiting)
        return bool(self._waiting)

    def would_wait(self) -> bool:
        return not self._waiting

    def of_next_row(self) -> Iterator[str]:
        self._taken, size = [], 0
        while self.remain():
            line = self._waiting.popleft()
            self._taken.append(line)
            self.number += 1
            if (size := size + len(line)) > MAX_PAYLOAD_BYTES:
                self.keep_first()
                raise Refused(Reason.TOO_LARGE)
            yield _as_text(line)

    def are_whole_rows(self, tabs: int) -> bool:
        """Whether the row ran over several lines, each of which has a row's tabs by itself."""
        return len(self._taken) > 1 and all(line.count(b"\t") == tabs for line in self._taken)

    def keep_first(self) -> str:
        """Put back all but the first line of the row."""
        first, *rest = self._taken
        if len(rest) > self._may_reread:
            raise BadRow(f"quotes don't match from here to line {self.number}; export it again")
        self._may_reread -= len(rest)
        self._waiting.extendleft(reversed(rest))
        self.number -= len(rest)
        return _as_text(first).rstrip("\r\n")


def _as_text(line: bytes) -> str:
    """A row that is not UTF-8 is refused once it is whole."""
    return line.decode(errors="surrogateescape")
