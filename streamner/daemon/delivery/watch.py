"""Watching our topics. To a consumer, a dead broker and a deleted topic look like a quiet day."""

import time
from collections.abc import Mapping
from contextlib import suppress

from streamner.daemon.broker.contract import (
    Bookmark,
    Bookmarks,
    BrokerError,
    MissingTopicError,
    Offsets,
    Operation,
    Topic,
    Topics,
    TransientError,
)
from streamner.daemon.settings import Settings
from streamner.errors import StreamnerError


def check_topics(topics: Topics, settings: Settings) -> dict[str, Topic]:
    """Each of the daemon's topics, provided that it may use all."""
    reads: dict[str, Operation] = dict.fromkeys(settings.input_topic, "READ")
    writes: dict[str, Operation] = dict.fromkeys(settings.written_topics, "WRITE")
    return topics.describe(reads | writes)


def bookmarks_of(offsets: Offsets, topics: Mapping[str, Topic]) -> Bookmarks:
    return {p: Bookmark(offset, topics[p.topic].identity) for p, offset in offsets.items()}


def is_stale(bookmark: Bookmark, topic: Topic) -> bool:
    """It counts in an earlier topic of that name. One copied from another cluster holds."""
    then, now = bookmark.identity.rpartition("/"), topic.identity.rpartition("/")
    return bool(now[0]) and then[0] == now[0] and then != now


class Watch:
    def __init__(self, topics: Topics, settings: Settings) -> None:
        self._topics = topics
        self._settings = settings
        self.answered_at = time.monotonic()
        self.seen = check_topics(topics, settings)

    def abort_expired_transactions(self) -> None:
        """A dead instance's would block its partitions until a broker looks, every 10 s."""
        if self._settings.delivery == "exactly-once":
            with suppress(BrokerError, StreamnerError):  # as before Kafka 3.0; they still expire
                self._topics.abort_expired(
                    f"{self._settings.group_id}-", self._settings.output_topic
                )

    def refresh(self, max_age: float) -> bool:
        """Whether `seen` is now that fresh. Raises if offsets or producers no longer fit it."""
        asked_at = time.monotonic()
        if asked_at - self.answered_at < max_age:
            return True
        try:
            seen = check_topics(self._topics, self._settings)
        except (TransientError, MissingTopicError):  # it may be about to be made anew
            if time.monotonic() - self.answered_at > self._settings.broker_timeout:
                raise
            return False
        for name, topic in seen.items():
            if topic.identity != self.seen[name].identity:
                raise BrokerError(f"Topic {name} has been made anew")
            if topic != self.seen[name] and name in self._settings.written_topics:
                raise BrokerError(f"Topic {name} has new partitions")
        self.seen, self.answered_at = seen, asked_at
        return True
