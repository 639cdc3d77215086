"""Reading a topic to its present end, as no member of any group."""

import time
from collections.abc import Iterator

from kafka import TopicPartition, errors

from streamner.daemon.broker.contract import Fetched
from streamner.daemon.broker.kafka_python.clients import Consumer
from streamner.daemon.broker.kafka_python.failures import own_errors
from streamner.daemon.broker.kafka_python.source import POLL_MS, as_fetched


def read_backlog(
    consumer: Consumer, topic: str, partitions: int, timeout: float, *, from_start: bool
) -> Iterator[Fetched]:
    with own_errors():
        consumer.assign([TopicPartition(topic, number) for number in range(partitions)])
        if from_start:
            consumer.seek_to_beginning()
        ends = consumer.end_offsets(consumer.assignment())
        heard_at = time.monotonic()
        while any((consumer.position(tp, POLL_MS) or 0) < end for tp, end in ends.items()):
            if time.monotonic() - heard_at > timeout:
                raise errors.KafkaTimeoutError
            for partition, run in consumer.poll(POLL_MS).items():
                if records := [record for record in run if record.offset < ends[partition]]:
                    yield as_fetched({partition: records})
                heard_at = time.monotonic()
