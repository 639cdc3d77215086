"""What the daemon needs from Kafka, whichever library does the talking.

Any call may raise `BrokerError`, or `StreamnerError` for a failure that retrying cannot cure. No
library's own errors come through. Calls belong on the main thread, and each wait for the brokers
ends after about `broker_timeout`.
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from streamner.daemon.records import Limits, Outgoing, Record

Operation = Literal["READ", "WRITE"]


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}-{self.number}"


Offsets = dict[Partition, int]  # of the next record to read


class Fetched(NamedTuple):
    records: list[Record]  # in order within each partition, and none from an aborted transaction
    offsets: Offsets  # to commit once the records have been dealt with


class BrokerError(Exception):
    """A failure that a new connection may cure. Close the one that raised it."""


class TransientError(BrokerError):
    """One that may pass by itself. `Topics` can be asked again after it."""


class TooLargeError(BrokerError):
    """A topic's limit is lower than we supposed."""

    def __init__(self, topic: str, size: int) -> None:
        super().__init__(f"{topic} does not take records of {size} bytes")
        self.topic = topic
        self.size = size


class Topics(Protocol):
    def partitions(self, needs: Mapping[str, Operation]) -> dict[str, int]:
        """How many each topic has. One that is missing or forbids its operation is incurable."""

    def size_limit(self, topic: str) -> int:
        """The largest record that a topic takes; Kafka's default, if we may not ask."""


class Listener(Protocol):
    """Hears what happens to a member's share of the input, and only during `Source.read`."""

    def assigned(self, partitions: list[Partition]) -> None: ...

    def revoked(self) -> None: ...

    def offset_lost(self, partition: Partition, offset: int, earliest: int) -> None:
        """The next record is gone, so reading goes on from the earliest that is left."""


class Source(Protocol):
    def read(self, max_records: int) -> Fetched:
        """Waits for under a second, and may give nothing.

        Partitions change hands only here, so first commit all that was read. A partition starts
        from the group's committed offset, or else from its beginning.
        """

    def lag(self) -> dict[Partition, int]:
        """The unread records of each partition, where known. Raises if a rebalance never ends."""


class Sink(Protocol):
    def transaction(self) -> AbstractContextManager[None]:
        """Surrounds `publish` calls and the `commit` that ends them.

        With a transactional id, they take effect together or never. Without, each does at once.
        """

    def publish(self, topic: str, records: list[Outgoing]) -> None:
        """Returns only when every record is confirmed. `Partitioner` says where each goes."""

    def commit(self, offsets: Offsets) -> None:
        """Raises if the group has expelled this member."""


class Broker(Protocol):
    """Connects only when asked, and reads the secrets afresh each time."""

    def topics(self) -> AbstractContextManager[Topics]: ...

    def join(
        self, listener: Listener, limits: Limits, transactional_id: str | None
    ) -> AbstractContextManager[tuple[Source, Sink]]:
        """Be a member of the settings' group, on their input topics. Leaving commits nothing.

        Taking a transactional id aborts what its last holder left open, and ends that holder.
        """

    def browse(self, topic: str) -> Iterator[Record]:
        """All that a topic holds now. It needs no group, and no right to write."""

    def catch_up(
        self, topic: str, group: str, *, from_start: bool
    ) -> AbstractContextManager[tuple[Iterator[Fetched], Sink]]:
        """A whole topic, from a group's offsets to its present end. The sink commits to them."""
