"""Reading a topic to its present end, as no member of any group."""

import time
from collections.abc import Generator, Iterable, Iterator, Mapping

from streamner.daemon.broker.contract import (
    Broker,
    BrokerError,
    Fetched,
    Partition,
    Reader,
    Topic,
)
from streamner.daemon.records import Record

BATCH = 500


def partitions_of(names: Iterable[str], topics: Mapping[str, Topic]) -> list[Partition]:
    return [Partition(name, number) for name in names for number in range(topics[name].partitions)]


def read_extents(
    reader: Reader, extents: Mapping[Partition, range], timeout: float
) -> Iterator[Fetched]:
    """Records that are written meanwhile are left out."""
    unread = {partition: extent.start for partition, extent in extents.items() if extent}
    reader.read_from(unread)
    heard_at = time.monotonic()
    while unread:
        records, offsets = reader.poll(BATCH)
        moved = {p: min(at, extents[p].stop) for p, at in offsets.items() if at > unread[p]}
        if moved:
            within = [r for r in records if r.offset < moved[Partition(r.topic, r.partition)]]
            yield Fetched(within, moved)
            heard_at = time.monotonic()
        elif time.monotonic() - heard_at > timeout:
            raise BrokerError("Nothing could be read")
        unread |= moved
        if any(at == extents[p].stop for p, at in moved.items()):
            unread = {p: at for p, at in unread.items() if at < extents[p].stop}
            reader.read_from(unread)


def browse(broker: Broker, topic: str, timeout: float) -> Generator[Record]:
    """All that a topic holds now. It needs no group, and no right to write."""
    with broker.topics() as topics:
        partitions = partitions_of([topic], topics.describe({topic: "READ"}))
    with broker.reader() as reader:
        for fetched in read_extents(reader, reader.extents(partitions), timeout):
            yield from fetched.records
