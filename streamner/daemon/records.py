"""Kafka records, on the way in and on the way out."""

from typing import NamedTuple, Protocol

import msgspec

Headers = list[tuple[str, bytes | None]]

# The most that Kafka's framing adds to a record sent alone, and to each of its headers.
RECORD_OVERHEAD = 100
HEADER_OVERHEAD = 10

# A record past either of these is not taken into memory.
MAX_RECORD_BYTES = 16 << 20
MAX_HEADERS = 100_000


class Record(Protocol):
    """One that was read. It is a protocol so that a client's own records need no copying."""

    topic: str
    partition: int
    offset: int
    timestamp: int  # in milliseconds, and negative if unknown
    key: bytes | None
    value: bytes | None
    headers: Headers


class Unread(bytes):
    """The empty value of a record that was too large to read. It has no key or headers either."""

    size: int

    @classmethod
    def of(cls, size: int) -> "Unread":
        unread = cls()
        unread.size = size
        return unread


class Outgoing(msgspec.Struct, gc=False):
    """It is measured as it is made, so make another rather than change it."""

    value: bytes
    key: bytes | None
    headers: Headers
    timestamp: int | None = None  # None is the time of writing
    size: int = 0

    def __post_init__(self) -> None:
        size = RECORD_OVERHEAD + len(self.value) + len(self.key or b"")
        self.size = size + headers_size(self.headers) if self.headers else size


class Limits(NamedTuple):
    """The largest record that each topic takes, in bytes."""

    output: int
    dead_letter: int


def headers_size(headers: Headers) -> int:
    return sum(
        [HEADER_OVERHEAD + len(name.encode()) + len(value or b"") for name, value in headers]
    )
