"""Whether the loop is alive and whether it can work, for HTTP and for systemd."""

import math
import time

from streamner.daemon.systemd import Systemd

CHECK_SECONDS = 2  # how often the loop asks the brokers about its topics
UNREADY_SECONDS = 3 * CHECK_SECONDS
NEVER = -math.inf


class Health:
    """Both answers turn to no by themselves, unless the loop keeps renewing them."""

    def __init__(self, systemd: Systemd, stuck_seconds: float) -> None:
        self.draining = False
        self.broker_answered_at = NEVER
        self._systemd = systemd
        self._stuck_seconds = stuck_seconds
        self._turned_at = time.monotonic()

    def loop_turned(self) -> None:
        self._turned_at = time.monotonic()
        self._systemd.feed_watchdog()

    def is_alive(self) -> bool:
        return time.monotonic() - self._turned_at < self._stuck_seconds

    def is_ready(self) -> bool:
        return not self.draining and time.monotonic() - self.broker_answered_at < UNREADY_SECONDS
