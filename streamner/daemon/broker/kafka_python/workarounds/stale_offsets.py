"""The late answer to a question about offsets is kept, and given when that is next asked."""

from typing import Any

from kafka.coordinator.consumer import ConsumerCoordinator


class FreshOffsets(ConsumerCoordinator):  # type: ignore[misc]
    def fetch_committed_offsets(self, partitions: object, timeout_ms: float | None = None) -> Any:
        self._offset_fetch_futures.clear()
        return super().fetch_committed_offsets(partitions, timeout_ms)
