"""Queues many records in kafka-python's producer, at half the cost of its `send`.

That checks the partition, wakes the sender and makes a future, each time. Here only the first
record of a batch goes through it, and the others join that batch directly.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from kafka import KafkaProducer, TopicPartition

from streamner.daemon.records import Outgoing


class Receipt(msgspec.Struct, gc=False):
    """Stands in for a record's future. It has no callbacks, and asks its batch's future."""

    of_batch: Any  # its value ends with None, or with a function that gives each record's error
    index: int

    def succeeded(self) -> bool:
        return (outcome := self.of_batch.value) is not None and outcome[-1] is None

    def failed(self) -> bool:
        return self.of_batch.value is not None and not self.succeeded()

    @property
    def exception(self) -> Any:
        return self.of_batch.value[-1](self.index)

    def rebind(self, of_batch: object, index: int) -> None:
        """The client calls this when it splits a batch that a broker found too large."""
        split, self.of_batch, self.index = self.of_batch, of_batch, index
        split._latch.set()  # as its own futures do, or `flush` would wait for the old batch


def queue_all(
    client: KafkaProducer, topic: str, records: Sequence[Outgoing], partitions: Sequence[int]
) -> Iterator[Any]:
    """Gives a future or a `Receipt` for each record, and needs a `flush` afterwards."""
    queue, largest = client._accumulator, client.config["max_request_size"]
    latest: dict[int, tuple[Any, Any]] = {}  # each partition's lock, and its batches
    for record, number in zip(records, partitions, strict=True):
        if headers := record.headers:  # Kafka allows a null value, but kafka-python does not
            headers = [(name, content or b"") for name, content in headers]
        value, key, stamp, receipt = record.value, record.key, record.timestamp, None
        if number in latest and record.size <= largest:
            lock, batches = latest[number]
            with lock:  # the sender may take a batch at any time, which closes it
                if batches and (batch := batches[-1]).records.append(stamp, key, value, headers):
                    receipt = Receipt(batch.produce_future, len(batch._record_futures))
                    batch._record_futures.append(receipt)
        if receipt is not None:
            yield receipt
        else:
            yield client.send(topic, value, key, headers, number, stamp)
            partition = TopicPartition(topic, number)
            latest[number] = queue._tp_lock(partition), queue._batches[partition]
