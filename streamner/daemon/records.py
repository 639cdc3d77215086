"""Kafka records, on the way in and on the way out."""

from typing import NamedTuple, Protocol

import msgspec

Headers = list[tuple[str, bytes | None]]

# The most that Kafka's framing adds to a record sent alone, and to each of its headers.
RECORD_OVERHEAD = 100
HEADER_OVERHEAD = 10


class Record(Protocol):
    """One that was read. It is a protocol so that a client's own records need no copying."""

    topic: str
    partition: int
    offset: int
    timestamp: int  # in milliseconds, and negative if unknown
    key: bytes | None
    value: bytes | None
    headers: Headers


class Outgoing(msgspec.Struct, gc=False):
    value: bytes
    key: bytes | None
    headers: Headers
    timestamp: int | None = None  # None is the time of writing

    def size(self) -> int:
        size = RECORD_OVERHEAD + len(self.value) + len(self.key or b"")
        for name, value in self.headers:
            size += HEADER_OVERHEAD + len(name.encode()) + len(value or b"")
        return size


class Limits(NamedTuple):
    """The largest record that each topic takes, in bytes."""

    output: int
    dead_letter: int
