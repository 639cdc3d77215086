"""Writing, with or without transactions."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException

from streamner.daemon.background import in_background
from streamner.daemon.broker.contract import QUESTION_SECONDS, Bookmarks, BrokerError, TooLargeError
from streamner.daemon.broker.librdkafka.consumer import their_bookmarks
from streamner.daemon.broker.librdkafka.failures import own_error, own_errors
from streamner.daemon.broker.librdkafka.options import wrong_settings
from streamner.daemon.records import Outgoing
from streamner.errors import StreamnerError

TOO_LARGE = KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE


class Producer:
    def __init__(self, options: dict[str, Any]) -> None:
        self._batch_bytes = options["batch.size"]
        self._failures: list[tuple[KafkaError, Any]] = []
        self._topic = ""
        self._sent: Sequence[Outgoing] = ()
        self._waiting: Iterator[tuple[Outgoing, int]] = iter(())  # those not yet queued
        self._paused_until = 0.0
        reports = {
            "delivery.report.only.error": True,
            "on_delivery": lambda error, message: self._failures.append((error, message)),
            "throttle_cb": self._on_throttle,
        }
        try:
            self._client = confluent_kafka.Producer(options | reports)
        except KafkaException as error:
            raise wrong_settings(error) from None

    def send(self, topic: str, records: Sequence[Outgoing], partitions: Sequence[int]) -> None:
        self._topic, self._sent = topic, records
        self._waiting = zip(records, partitions, strict=True)
        self._queue_more()

    def confirm(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while self._flush(max(0, deadline - time.monotonic())):
            if not self._queue_more():
                self._sent = ()
                return True
        return False

    def paused_until(self) -> float:
        return self._paused_until

    def close(self) -> None:
        with suppress(BrokerError, StreamnerError), own_errors():
            self._client.purge()
            self._client.flush(0)
        del self._client  # its callbacks refer to us, so nothing else would end its threads soon

    def _queue_more(self) -> bool:
        """Until some partition has a full batch. False if none was waiting.

        librdkafka sends a partition one batch at a time, and takes a whole core while more wait.
        """
        produce, topic = self._client.produce, self._topic
        queued: dict[int, int] = {}  # bytes, by partition
        try:
            for record, partition in self._waiting:
                stamp, headers = record.timestamp or 0, record.headers or None
                produce(topic, record.value, record.key, partition, None, None, stamp, headers)
                queued[partition] = size = queued.get(partition, 0) + record.size
                if size >= self._batch_bytes:
                    break
        except KafkaException as error:
            if error.args[0].code() in TOO_LARGE:
                raise TooLargeError(topic, record.size) from None
            self._flush(QUESTION_SECONDS)  # an earlier record may tell why
            raise own_error(error.args[0]) from None
        return bool(queued)

    @own_errors()
    def _flush(self, seconds: float) -> bool:
        """Whether all that is queued has been written."""
        unconfirmed = self._client.flush(seconds)
        if refused := [message for error, message in self._failures if error.code() in TOO_LARGE]:
            raise self._too_large(refused)
        if self._failures:  # librdkafka's own codes are negative, and tell less than a broker's
            raise own_error(max((error for error, _ in self._failures), key=KafkaError.code))
        return not unconfirmed

    def _on_throttle(self, event: Any) -> None:
        if event.throttle_time:
            self._paused_until = max(self._paused_until, time.monotonic() + event.throttle_time)

    def _too_large(self, messages: list[Any]) -> TooLargeError:
        """librdkafka splits no batch, so a record is surely to blame only if it fills one."""
        refused = {(m.key() or b"", m.value() or b"") for m in messages}  # they lack their headers
        sizes = [sent.size for sent in self._sent if (sent.key or b"", sent.value) in refused]
        if len(messages) == 1 or max(sizes) > self._batch_bytes:
            return TooLargeError(self._topic, max(sizes))
        return TooLargeError(self._topic, min(sum(sizes), self._batch_bytes), alone=False)


class TransactionalProducer(Producer):
    def __init__(self, options: dict[str, Any], patience: float) -> None:
        super().__init__(options)
        self.timeout = int(options["transaction.timeout.ms"]) / 1000
        self._patience = patience
        self._seconds_to_begin = self._seconds_to_commit = min(self.timeout / 3, patience)

    @own_errors()
    def take_id(self) -> None:
        self._client.init_transactions(self._patience)

    @own_errors()
    def begin(self, bookmarks: Bookmarks, generation: object) -> None:
        """If the group's coordinator has just left the cluster, this call ignores its timeout
        and may never return. So one that takes far longer than the last is given up.
        """
        self._client.begin_transaction()
        send, offsets = self._client.send_offsets_to_transaction, their_bookmarks(bookmarks)
        seconds, started = self._seconds_to_begin, time.monotonic()
        try:
            in_background(lambda: send(offsets, generation, self.timeout)).result(seconds)
        except TimeoutError:
            raise BrokerError(f"The offsets were not taken in {seconds:.1f} s") from None
        self._seconds_to_begin = 1 + 2 * (time.monotonic() - started)

    @own_errors()
    def commit(self) -> None:
        """A new producer finds a new coordinator sooner than this one would."""
        self._client.commit_transaction(self._seconds_to_commit)

    def close(self) -> None:
        """It aborts any open transaction, since readers would wait for that to expire."""
        with suppress(BrokerError, StreamnerError), own_errors():
            self._client.abort_transaction(QUESTION_SECONDS)
        super().close()
