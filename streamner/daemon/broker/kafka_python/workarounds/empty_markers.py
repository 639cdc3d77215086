"""Compaction leaves a transaction's marker as an empty batch, which raises on every read."""

from typing import Any

from kafka.consumer.fetcher import Fetcher


class EmptyMarkers(Fetcher.PartitionRecords):  # type: ignore[misc]
    def _contains_abort_marker(self, batch: Any) -> bool:
        return bool(batch.records_count and super()._contains_abort_marker(batch))
