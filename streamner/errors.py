"""Failures that reach the user as one sentence, naming the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager


class StreamnerError(Exception):
    """The job failed: a command exits with status 1."""

    exit_status = 1


class UsageError(StreamnerError):
    """The options or the configuration are wrong: a command exits with status 2."""

    exit_status = 2


@contextmanager
def needing_extra(extra: str, task: str) -> Iterator[None]:
    """Around the import of code that needs a package which may not be installed."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise UsageError(
            f"{task} needs {missing.name}: install streamner with its '{extra}' extra, "
            f"as in pip install '.[{extra}]'."
        ) from None
