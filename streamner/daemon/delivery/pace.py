"""How many records to take at once, so that a quota never pauses us for long in mid-batch."""

import math
import time

FIRST_BATCH = 100
GROWTH = 1.25  # brokers allow a burst, and a faster growth would overshoot its end by too much
LONGEST_TRANSACTION = 600  # seconds; brokers allow 900 by default


class Pace:
    def __init__(self, batch_size: int) -> None:
        self.records = min(FIRST_BATCH, batch_size)
        self.transaction_seconds = 0.0  # the least that one needs, if a quota has shown that
        self._most = batch_size
        self._paused_until = 0.0

    @property
    def is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def after(self, records: int, started: float, paused_until: float, *, failed: bool) -> None:
        """A batch that earned a pause is cut to about a second's worth of the quota."""
        self._paused_until = paused_until
        if records and (seconds := paused_until - started) > 1:
            self.records = math.ceil(records / seconds)
            if failed and records == 1:  # one record's posts can't be spread over transactions
                needed = 2 * max(seconds, self.transaction_seconds)
                self.transaction_seconds = min(needed, LONGEST_TRANSACTION)
        elif failed:  # perhaps it was too much for one transaction
            self.records = math.ceil(self.records / 2)
        else:
            self.records = max(self.records, min(math.ceil(records * GROWTH), self._most))
