"""Reading as a member of a group."""

import re
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from typing import Any

import confluent_kafka
import msgspec
import structlog
from confluent_kafka import KafkaError, KafkaException, TopicPartition

from streamner.daemon.background import in_background
from streamner.daemon.broker.contract import (
    GATHER_SECONDS,
    POLL_BYTES,
    POLL_SECONDS,
    QUESTION_SECONDS,
    Bookmarks,
    BrokerError,
    Fetched,
    Listener,
    OffsetGoneError,
    Offsets,
    Partition,
    Reader,
)
from streamner.daemon.broker.librdkafka.failures import own_error, own_errors
from streamner.daemon.broker.librdkafka.options import wrong_settings
from streamner.daemon.records import Headers, Record, headers_size

log = structlog.get_logger()

CHUNK = 16  # messages copied into Python at once, however large they are
NEXT_FETCH_SECONDS = 0.02
UNREADABLE = KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG, KafkaError._NOT_IMPLEMENTED
COORDINATOR_MOVING = (
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.NOT_COORDINATOR,
)
TRUNCATION = re.compile(r"truncation.*broker end offset is (\d+)")


class Copied(msgspec.Struct, gc=False):
    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: Headers


def their_bookmarks(bookmarks: Bookmarks) -> list[TopicPartition]:
    return [TopicPartition(*where, *mark) for where, mark in bookmarks.items()]


class Member:
    """What librdkafka cannot read, the spare reader does: a huge batch, or a bad header name."""

    def __init__(
        self,
        options: dict[str, Any],
        timeout: float,
        topics: Sequence[str],
        listener: Listener,
        spare: Reader,
    ) -> None:
        self._timeout = timeout
        self._listener = listener
        self._is_closed = False
        self._committing: Future[Any] = in_background(lambda: None)
        self._spare = spare
        self._raise_refusal = options["error_cb"]
        self._generation = None
        self._positions: Offsets = {}
        self._unreadable: list[Partition] = []
        try:
            self._consumer = confluent_kafka.Consumer(options | {"error_cb": self._on_error})
        except KafkaException as error:
            raise wrong_settings(error) from None
        self._client.subscribe(list(topics), self._on_assign, self._on_revoke, self._on_revoke)

    @property
    def _client(self) -> Any:
        """It lets in one thread at a time, so any call would hang behind an abandoned commit."""
        if not self._committing.done():
            raise BrokerError("A commit is still unanswered")
        return self._consumer

    def member_id(self) -> str:
        return self._client.memberid() or ""

    def generation(self) -> object:
        return self._generation

    def bookmarks(self, partitions: Sequence[Partition]) -> Bookmarks:
        """confluent-kafka reads past the end of the text that another client has committed."""
        return self._spare.bookmarks(partitions)

    def extents(self, partitions: Sequence[Partition]) -> dict[Partition, range]:
        return self._spare.extents(partitions)

    def ends(self) -> Offsets:
        ask = self._client.get_watermark_offsets
        ends = {p: ask(TopicPartition(*p), cached=True)[1] for p in self._positions}
        return {partition: end for partition, end in ends.items() if end >= 0}

    @own_errors()
    def read_from(self, offsets: Offsets) -> None:
        self._client.assign([TopicPartition(*where, offset) for where, offset in offsets.items()])
        self._positions, self._unreadable = dict(offsets), []

    @own_errors()
    def poll(self, max_records: int) -> Fetched:
        client = self._client
        if self._unreadable:
            return self._poll_the_spare(max_records)
        records: list[Record] = []
        size, started = 0, time.monotonic()
        goal: Offsets = {}  # the ends as gathering stopped; a steady stream would outrun newer ones
        while (wanted := max_records - len(records)) and size < POLL_BYTES:
            if not (messages := client.consume(min(wanted, CHUNK), 0)):
                spent = time.monotonic() - started
                if not records:
                    patience = POLL_SECONDS - spent
                elif spent < GATHER_SECONDS:
                    patience = GATHER_SECONDS - spent
                else:
                    goal = goal or self.ends()
                    goes_on = spent < POLL_SECONDS and self._is_behind(goal)
                    patience = NEXT_FETCH_SECONDS if goes_on else 0
                if patience <= 0 or (message := client.poll(patience)) is None:
                    break
                messages = [message]
            size += self._copy(messages, records)
            if self._unreadable:
                break
        return Fetched(records if self._positions else [], dict(self._positions))

    def commit(self, bookmarks: Bookmarks) -> None:
        """This call, like `close`, takes no timeout, and waits as long as a broker is frozen."""
        client, offsets = self._client, their_bookmarks(bookmarks)
        self._committing = in_background(lambda: self._commit(client, offsets))
        try:
            self._committing.result(self._timeout)
        except TimeoutError:
            raise BrokerError(f"No answer to a commit in {self._timeout:g} s") from None

    def close(self) -> None:
        def once_idle() -> None:
            wait([self._committing])
            self._client.close()

        self._is_closed = True
        wait([in_background(once_idle)], QUESTION_SECONDS)

    def _commit(self, client: Any, offsets: list[TopicPartition]) -> None:
        while not self._is_closed:
            try:
                answers = client.commit(offsets=offsets, asynchronous=False)
                error = next((answer.error for answer in answers if answer.error), None)
            except KafkaException as failure:
                error = failure.args[0]
            if error is None:
                return
            if error.code() not in COORDINATOR_MOVING:
                raise own_error(error)
            time.sleep(0.1)

    def _copy(self, messages: list[Any], records: list[Record]) -> int:
        """Up to the first that cannot be read. Returns their size."""
        size, positions = 0, self._positions
        for message in messages:
            topic, number, offset = message.topic(), message.partition(), message.offset()
            if error := message.error():
                if not self._reads_on_after(error, Partition(topic, number), offset):
                    break
            elif (topic, number) in positions:
                try:
                    headers = message.headers() or []
                except (SystemError, UnicodeDecodeError, KafkaException):
                    self._unreadable = [Partition(topic, number)]
                    break
                key, value, (_, stamp) = message.key(), message.value(), message.timestamp()
                records.append(Copied(topic, number, offset, stamp, key, value, headers))
                positions[topic, number] = offset + 1  # type: ignore[index]
                size += len(value or b"") + len(key or b"")
                size += headers_size(headers) if headers else 0
        return size

    def _reads_on_after(self, error: KafkaError, partition: Partition, offset: int) -> bool:
        if error.code() == KafkaError._PARTITION_EOF:
            if partition in self._positions:
                self._positions[partition] = max(offset, self._positions[partition])
            return True
        if error.code() in UNREADABLE:
            self._unreadable = [partition]
        elif diverged := TRUNCATION.search(error.str()):  # a replica that was behind now leads
            log.warning("input truncated", partition=str(partition))
            self.read_from(self._positions | {partition: int(diverged[1])})
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise OffsetGoneError(partition)
        else:
            raise own_error(error)
        return False

    def _is_behind(self, ends: Offsets) -> bool:
        """By more than a transaction's marker."""
        return any(ends.get(partition, 0) - at > 1 for partition, at in self._positions.items())

    def _poll_the_spare(self, max_records: int) -> Fetched:
        self._spare.read_from({p: at for p, at in self._positions.items() if p in self._unreadable})
        records, offsets = self._spare.poll(max_records)
        self.read_from(self._positions | offsets)
        return Fetched(records, dict(self._positions))

    def _on_assign(self, client: Any, partitions: list[TopicPartition]) -> None:
        client.assign([])
        self._generation = client.consumer_group_metadata()
        if not self._is_closed:
            self._listener.assigned([Partition(tp.topic, tp.partition) for tp in partitions])

    def _on_revoke(self, *_: object) -> None:
        self._positions, self._unreadable = {}, []
        if not self._is_closed:  # by then the listener may have another member
            self._listener.revoked()

    def _on_error(self, error: KafkaError) -> None:
        """librdkafka logs these too, and retries by itself."""
        self._raise_refusal(error)
        if error.fatal():
            raise KafkaException(error)
        if "Invalid response size" in error.str():
            self._unreadable = list(self._positions)
