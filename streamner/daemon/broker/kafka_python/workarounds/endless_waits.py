"""The calls that end a transaction, and those for metadata, take no timeout."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from kafka import errors


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Works on the main thread only."""

    def expire(*_: object) -> NoReturn:
        raise errors.KafkaTimeoutError(f"No answer in {seconds} s")

    signal.signal(signal.SIGALRM, expire)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
