"""A poll that finds records waiting returns only those, though they date from the last poll."""

import time
from typing import Any

from kafka.consumer.fetcher import Fetcher

from streamner.daemon.broker.contract import GATHER_SECONDS

GLANCE_SECONDS = 0.0005


class FreshPoll(Fetcher):  # type: ignore[misc]
    _room: int  # the bytes that this poll may still take
    _postponed: Exception | None = None

    def fetch_records(self, max_records: int, update_offsets: bool, timeout_ms: float) -> Any:
        postponed, self._postponed = self._postponed, None
        if postponed:
            raise postponed
        deadline = time.monotonic() + GATHER_SECONDS
        runs, idle = super().fetch_records(max_records, update_offsets, timeout_ms)
        wanted = max_records - sum(map(len, runs.values()))
        if runs and wanted and self._room > 0:
            while self.in_flight_fetches() and time.monotonic() < deadline:
                time.sleep(GLANCE_SECONDS)
            try:
                for partition, run in self.fetched_records(wanted, update_offsets)[0].items():
                    runs.setdefault(partition, []).extend(run)
            except Exception as error:  # the positions are already past the records in hand
                self._postponed = error
        return runs, idle
