"""A poll is limited in records, and a fetch in compressed bytes. Neither bounds the memory."""

from collections.abc import Iterator
from typing import Any

from kafka.consumer.fetcher import Fetcher

from streamner.daemon.broker.contract import POLL_BYTES


class BoundedTake(Fetcher.PartitionRecords):  # type: ignore[misc]
    room = POLL_BYTES
    record_iterator: Iterator[Any] | None

    def take(self, n: int | None = None) -> Any:
        everything, stop = self.record_iterator, self.bytes_read + self.room

        def while_there_is_room() -> Iterator[Any]:
            for record in everything or ():
                yield record
                if self.bytes_read >= stop:
                    return

        self.record_iterator = while_there_is_room()
        try:
            return super().take(n)
        finally:
            self.record_iterator = self.record_iterator and everything  # None once drained


class BoundedPoll(Fetcher):  # type: ignore[misc]
    def fetch_records(self, *arguments: object, **options: object) -> Any:
        self._room = POLL_BYTES
        return super().fetch_records(*arguments, **options)

    def _append(self, drained: object, part: BoundedTake, wanted: int, update: bool) -> int:
        """Claiming to have taken all the wanted records ends the poll."""
        part.room, before = self._room, part.bytes_read
        taken: int = super()._append(drained, part, wanted, update)
        self._room -= part.bytes_read - before
        return taken if self._room > 0 else wanted
