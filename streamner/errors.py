"""Failures that reach the user as one sentence, naming the cause and the remedy."""


class StreamnerError(Exception):
    """The job failed: a command exits with status 1."""

    exit_status = 1


class UsageError(StreamnerError):
    """The options or the configuration are wrong: a command exits with status 2."""

    exit_status = 2
