"""Writing, with or without transactions."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kafka import errors

from streamner.daemon.broker.contract import Bookmarks, BrokerError, TooLargeError
from streamner.daemon.broker.kafka_python.clients import CLOSE_SECONDS, ProducerClient
from streamner.daemon.broker.kafka_python.consumer import their_bookmarks
from streamner.daemon.broker.kafka_python.failures import caused_by, own_errors
from streamner.daemon.broker.kafka_python.queueing import queue_all
from streamner.daemon.broker.kafka_python.workarounds.endless_waits import time_limit
from streamner.daemon.records import Outgoing

TOO_LARGE = errors.MessageSizeTooLargeError, errors.RecordListTooLargeError


class Producer:
    def __init__(self, client: ProducerClient) -> None:
        self._client = client
        # The last that was sent, with a future for each record.
        self._topic = ""
        self._records: Sequence[Outgoing] = ()
        self._partitions: Sequence[int] = ()
        self._futures: list[Any] = []

    @own_errors()
    def send(self, topic: str, records: Sequence[Outgoing], partitions: Sequence[int]) -> None:
        self._topic, self._records, self._partitions = topic, records, partitions
        try:
            for future in queue_all(self._client, topic, records, partitions):
                self._futures.append(future)
        except errors.MessageSizeTooLargeError:
            raise TooLargeError(topic, records[len(self._futures)].size) from None
        except errors.KafkaError:
            self.confirm(CLOSE_SECONDS)  # an earlier record may tell why
            raise
        except ValueError as error:  # the client has yet to hear of that partition
            raise BrokerError(str(error)) from error

    @own_errors()
    def confirm(self, seconds: float) -> bool:
        self._client.flush(seconds)
        if all([future.succeeded() for future in self._futures]):  # noqa: C419 (a list is faster)
            self._records, self._partitions, self._futures = (), (), []
            return True
        failures = [future.exception for future in self._futures if future.failed()]
        if any(caused_by(failure, *TOO_LARGE) for failure in failures):
            size = _refused_size(self._records, self._partitions, self._futures)
            raise TooLargeError(self._topic, size)
        if failures:  # those that only shared a request with a refused one do not say why
            raise max(failures, key=lambda x: isinstance(x, errors.BrokerResponseError))
        return False

    def paused_until(self) -> float:
        return time.monotonic() + seconds if (seconds := self._client.seconds_paused()) else 0


class TransactionalProducer(Producer):
    def __init__(self, client: ProducerClient, patience: float) -> None:
        super().__init__(client)
        self.timeout: float = client.config["transaction_timeout_ms"] / 1000
        self._patience = patience
        with own_errors():
            client.init_transactions()

    @own_errors()
    def begin(self, bookmarks: Bookmarks, generation: object) -> None:
        self._client.begin_transaction()
        with time_limit(self._patience):
            self._client.send_offsets_to_transaction(their_bookmarks(bookmarks), generation)

    @own_errors()
    def commit(self) -> None:
        with time_limit(self._patience):
            self._client.commit_transaction()

    def abort(self) -> None:
        """If one is open, since readers would wait for it to expire."""
        with suppress(errors.KafkaError), time_limit(CLOSE_SECONDS):
            self._client.abort_transaction()


def _refused_size(
    records: Sequence[Outgoing], partitions: Sequence[int], futures: list[Any]
) -> int:
    """One refusal fails every waiting record, but the culprit is the first of some partition."""
    first_sizes: dict[int, int] = {}
    for record, partition, future in zip(records, partitions, futures, strict=False):
        if not future.succeeded():
            first_sizes.setdefault(partition, record.size)
    return max(first_sizes.values())
