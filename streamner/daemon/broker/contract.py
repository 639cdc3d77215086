"""What the daemon needs from a Kafka client. The guarantees are built on it, in `delivery`.

Any call may raise `BrokerError`, or `StreamnerError` for a failure that retrying cannot cure. No
library's own errors come through. Calls belong on the main thread, and each wait for the brokers
ends after about `broker_timeout`, unless it says otherwise.
"""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple, Protocol

from streamner.daemon.records import Outgoing, Record
from streamner.errors import StreamnerError

Operation = Literal["READ", "WRITE"]

POLL_SECONDS = 0.5
GATHER_SECONDS = 0.008
QUESTION_SECONDS = 2
POLL_BYTES = 3 << 20  # of keys, values and headers, once inflated


class Topic(NamedTuple):
    partitions: int
    identity: str  # "cluster/topic", new when the topic is made anew; empty before Kafka 2.8


class Partition(NamedTuple):
    topic: str
    number: int

    def __str__(self) -> str:
        return f"{self.topic}-{self.number}"


class Bookmark(NamedTuple):
    """A committed offset, with the identity of the topic that it counts in."""

    offset: int
    identity: str = ""


Offsets = dict[Partition, int]  # of the next record to read
Bookmarks = dict[Partition, Bookmark]


class Fetched(NamedTuple):
    records: list[Record]  # in order within each partition, and none from an aborted transaction
    offsets: Offsets  # past the records, and past markers and aborted records with no data after


class BrokerError(Exception):
    """A failure that a new connection may cure. Close the one that raised it."""


class TransientError(BrokerError):
    """One that may pass by itself. A question can be asked again after it."""


class OffsetGoneError(BrokerError):
    """A partition does not hold the offset being read. Go on with `read_from`."""

    def __init__(self, partition: Partition) -> None:
        super().__init__(f"{partition} no longer holds the next offset")
        self.partition = partition


class TooLargeError(BrokerError):
    """A topic's limit is lower than we supposed."""

    def __init__(self, topic: str, size: int, *, alone: bool = True) -> None:
        super().__init__(f"{topic} does not take {size} bytes at once")
        self.topic = topic
        self.size = size
        self.alone = alone  # one record was refused, and not a batch of them


class FencedError(BrokerError):
    """The transaction has expired, or another producer has taken its id."""


class MissingTopicError(StreamnerError):
    pass


class ForbiddenError(StreamnerError):
    """We lack a permission."""


class Topics(Protocol):
    """Questions that any broker can answer, so that one which is silent does not delay them."""

    def describe(self, needs: Mapping[str, Operation]) -> dict[str, Topic]:
        """Raises `MissingTopicError`, or `ForbiddenError` if one forbids its operation."""

    def size_limit(self, topic: str) -> int:
        """The largest record that a topic takes; Kafka's default, if we may not ask."""

    def offsets_retention(self) -> float:
        """The seconds for which an idle group's offsets last; the default, if we may not ask."""

    def evict(self, group: str, member_id: str) -> None:
        """End a membership at once. It may have ended already."""

    def abort_expired(self, id_prefix: str, topic: str) -> None:
        """End each transaction that is past its timeout, if it has such an id or writes there."""


class Reader(Protocol):
    """`bookmarks` and `extents` raise `TransientError` after `QUESTION_SECONDS`."""

    def bookmarks(self, partitions: Sequence[Partition]) -> Bookmarks:
        """Those that the group has. There is no answer while a transaction may change them."""

    def extents(self, partitions: Sequence[Partition]) -> dict[Partition, range]:
        """From each one's first offset to the end of what is committed."""

    def read_from(self, offsets: Offsets) -> None:
        """From now on read only these partitions, from these offsets."""

    def poll(self, max_records: int) -> Fetched:
        """Waits for up to `POLL_SECONDS`, and stops soon after `POLL_BYTES`.

        The records that a client has ready date from the last poll. So it waits for newer ones
        too, during its first `GATHER_SECONDS`.
        """

    def commit(self, bookmarks: Bookmarks) -> None:
        """Raises if the group has expelled this member."""


class Listener(Protocol):
    """Hears of a member's share of the input, and only during `poll`."""

    def assigned(self, partitions: list[Partition]) -> None:
        """None of them is read until `read_from` names it."""

    def revoked(self) -> None:
        """The whole share is gone."""


class Member(Reader, Protocol):
    def member_id(self) -> str:
        """What the group calls this member now; empty while it has no name."""

    def generation(self) -> object:
        """Proof of the last assignment, which the brokers refuse once that has ended."""

    def ends(self) -> Offsets:
        """Of the partitions being read, as of their last fetch."""


class Producer(Protocol):
    def send(self, topic: str, records: Sequence[Outgoing], partitions: Sequence[int]) -> None:
        """It may only keep them. They must be confirmed before more are sent."""

    def confirm(self, seconds: float) -> bool:
        """Wait for about so long; true once all that was sent is written."""

    def paused_until(self) -> float:
        """When the brokers will listen again, after a quota was passed; by `time.monotonic`."""


class TransactionalProducer(Producer, Protocol):
    timeout: float  # the seconds after which the brokers may abort a transaction

    def begin(self, bookmarks: Bookmarks, generation: object) -> None:
        """Open a transaction, which will also commit these for a member's group."""

    def commit(self) -> None: ...


class Sizes(NamedTuple):
    """In bytes."""

    record: int
    batch: int


class Broker(Protocol):
    """Connects only when asked, and reads the secrets afresh each time."""

    request_limit: int | None  # in bytes, if the user has given the client one
    max_poll_interval: float  # in milliseconds; so long may a rebalance wait for a member

    def topics(self) -> AbstractContextManager[Topics]: ...

    def reader(self, group: str | None = None) -> AbstractContextManager[Reader]:
        """It is no member, but may use a group's bookmarks."""

    def member(self, listener: Listener) -> AbstractContextManager[Member]:
        """Of the settings' group, on their input topics. Leaving commits nothing."""

    def producer(self, largest: Sizes) -> AbstractContextManager[Producer]:
        """Closing abandons whatever is unconfirmed."""

    def transactional_producer(
        self, largest: Sizes, transactional_id: str, least_timeout: float = 0
    ) -> AbstractContextManager[TransactionalProducer]:
        """Opening ends the id's last holder, and its transaction. Closing tries to abort ours."""
