"""Reading dead letters, and sending them through again."""

import time
from collections import Counter
from collections.abc import Iterator

from kafka import OffsetAndMetadata, TopicPartition, errors

from streamner.daemon.broker.clients import Consumer, Producer, connect
from streamner.daemon.broker.options import client_options
from streamner.daemon.broker.sink import Sink
from streamner.daemon.broker.source import POLL_MS
from streamner.daemon.broker.topics import open_topics
from streamner.daemon.dead_letters import Diagnosis, original
from streamner.daemon.records import Outgoing, Record
from streamner.daemon.settings import Settings

REPLAYED = "replayed"


def read_dead_letters(settings: Settings) -> Iterator[Record]:
    with connect(Consumer, _options(settings)) as consumer:
        for _, letters in _until_end(consumer, settings):
            yield from letters


def replay_dead_letters(settings: Settings, *, again: bool = False) -> Counter[str]:
    """Return letters to their input topics. A group of its own remembers how far this got."""
    options = _options(settings) | {
        "group_id": f"{settings.group_id}.replay",
        "max_request_size": 100 << 20,  # the broker's to judge
    }
    outcomes: Counter[str] = Counter()
    with connect(Consumer, options) as consumer, connect(Producer, options) as producer:
        sink = Sink(producer, consumer, settings.broker_timeout)
        for partition, letters in _until_end(consumer, settings, from_start=again):
            by_topic: dict[str, list[Outgoing]] = {topic: [] for topic in settings.input_topic}
            for letter in letters:
                diagnosis = Diagnosis.of(letter)
                if diagnosis is None or diagnosis.topic not in by_topic:
                    outcomes["skipped, as not from an input topic"] += 1
                elif diagnosis.cut is not None:
                    outcomes["skipped, as cut short"] += 1
                else:
                    by_topic[diagnosis.topic].append(original(letter))
                    outcomes[REPLAYED] += 1
            for topic, records in by_topic.items():
                sink.publish(topic, records)
            sink.commit({partition: OffsetAndMetadata(letters[-1].offset + 1)})
    return outcomes


def _options(settings: Settings) -> dict[str, object]:
    return client_options(settings) | {"auto_offset_reset": "earliest"}


def _until_end(
    consumer: Consumer, settings: Settings, *, from_start: bool = False
) -> Iterator[tuple[TopicPartition, list[Record]]]:
    """Stops at the end as it is now: a replayed letter may be refused again at once."""
    topic = settings.dead_letter_topic
    with open_topics(settings, _options(settings)) as topics:
        count = topics.partitions({topic: "READ"})[topic]
    consumer.assign([TopicPartition(topic, number) for number in range(count)])
    if from_start:
        consumer.seek_to_beginning()
    ends = consumer.end_offsets(consumer.assignment())
    heard_at = time.monotonic()
    while any((consumer.position(tp, POLL_MS) or 0) < end for tp, end in ends.items()):
        if time.monotonic() - heard_at > settings.broker_timeout:
            raise errors.KafkaTimeoutError
        for partition, run in consumer.poll(POLL_MS).items():
            if letters := [letter for letter in run if letter.offset < ends[partition]]:
                yield partition, letters
            heard_at = time.monotonic()
