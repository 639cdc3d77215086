"""Which partition a record goes to. It is our choice, so that every library makes the same."""

from collections.abc import Sequence

from murmurhash2 import murmurhash2

from streamner.daemon.records import Outgoing

SEED = 0x9747B28C


class Partitioner:
    def __init__(self) -> None:
        self._turns: dict[str, int] = {}

    def place(self, topic: str, records: Sequence[Outgoing], partitions: int) -> list[int]:
        """A key goes where Java's default partitioner sends it.

        Records without one travel together, and each batch's go to the next partition.
        """
        turn = self._turns[topic] = (self._turns.get(topic, -1) + 1) % partitions
        return [
            turn if r.key is None else (murmurhash2(r.key, SEED) & 0x7FFFFFFF) % partitions
            for r in records
        ]
