"""What a signal does before a command can act on it, or in a library that misreads it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager


def postpone_reloads() -> None:
    """SIGHUP would kill a daemon that is still starting. It waits until the daemon unblocks it."""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGHUP])


@contextmanager
def honest_interrupts() -> Iterator[None]:
    """Ctrl-C stays Ctrl-C, though numpy and others can turn it into an error of their own."""
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is for a job in the background
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if interrupted:
            raise KeyboardInterrupt from None
        raise
