"""Kafka records, on the way in and on the way out."""

from typing import NamedTuple, Protocol

import msgspec

Headers = list[tuple[str, bytes]]

# The most that Kafka's framing adds to a record sent alone, and to each of its headers.
RECORD_OVERHEAD = 100
HEADER_OVERHEAD = 10


class Record(Protocol):
    """The part of kafka-python's ConsumerRecord that we use."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: list[tuple[str, bytes | None]]
    serialized_value_size: int


class Outgoing(msgspec.Struct, gc=False):
    value: bytes
    key: bytes | None
    headers: Headers
    timestamp: int | None = None  # None is the time of writing

    def size(self) -> int:
        size = RECORD_OVERHEAD + len(self.value) + len(self.key or b"")
        for name, value in self.headers:
            size += HEADER_OVERHEAD + len(name.encode()) + len(value)
        return size


class Limits(NamedTuple):
    """The largest record that each topic takes, in bytes."""

    output: int
    dead_letter: int


def headers_of(record: Record) -> Headers:
    """Kafka lets a header's value be null, but kafka-python can write only an empty one."""
    return [(name, value or b"") for name, value in record.headers] if record.headers else []
