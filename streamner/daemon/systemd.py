"""The sd_notify protocol. Outside systemd it does nothing."""

import os
import socket
import time
from contextlib import suppress

FEED_SECONDS = 1  # far more often than needed, so a slow turn has the whole watchdog period


class Systemd:
    def __init__(self) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._watched = "WATCHDOG_USEC" in os.environ
        self._next_feed = 0.0

    def ready(self, model: str) -> None:
        self._notify(f"READY=1\nSTATUS=Serving {model}")

    def reloading(self) -> None:
        self._notify(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._notify("STOPPING=1")

    def feed_watchdog(self) -> None:
        if self._watched and time.monotonic() >= self._next_feed:
            self._next_feed = time.monotonic() + FEED_SECONDS
            self._notify("WATCHDOG=1")

    def _notify(self, state: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.settimeout(1)
                channel.sendto(state.encode(), self._address)
