"""Which partition a record goes to. It is our choice, so that every library makes the same."""

from collections.abc import Sequence

from murmurhash2 import murmurhash2

from streamner.daemon.records import Outgoing


def partition_for(key: bytes, partitions: int) -> int:
    """The choice of Java's default partitioner."""
    return (murmurhash2(key, 0x9747B28C) & 0x7FFFFFFF) % partitions


class Partitioner:
    def __init__(self) -> None:
        self._turns: dict[str, int] = {}

    def place(self, topic: str, records: Sequence[Outgoing], partitions: int) -> list[int]:
        """Records without a key travel together, and each batch's go to the next partition."""
        turn = self._turns[topic] = (self._turns.get(topic, -1) + 1) % partitions
        return [turn if r.key is None else partition_for(r.key, partitions) for r in records]
