"""Where reading starts, above all when the group is new or its offsets no longer hold."""

from collections.abc import Container, Sequence
from contextlib import closing
from typing import NamedTuple

from streamner.daemon.broker.contract import (
    Bookmarks,
    Broker,
    ForbiddenError,
    Offsets,
    Partition,
    Reader,
    Topic,
    TransientError,
)
from streamner.daemon.delivery.backlog import browse, partitions_of
from streamner.daemon.delivery.watch import bookmarks_of, is_stale
from streamner.daemon.settings import Settings
from streamner.errors import UsageError


class Places(NamedTuple):
    committed: Offsets
    positions: Offsets  # to read from


class Start:
    """It outlives connections, so as to tell a topic that was made anew from lost offsets."""

    def __init__(self, broker: Broker, settings: Settings) -> None:
        self._broker = broker
        self._settings = settings
        self._must_not_guess = settings.start_from is None and settings.delivery == "exactly-once"
        self._identities: dict[str, str] = {}  # when the group's offsets were last looked up

    def places(
        self,
        reader: Reader,
        share: Sequence[Partition],
        topics: dict[str, Topic],
        doubted: Container[Partition],
    ) -> Places:
        """A partition with no offset, or a doubted one that lacks it, is read from its start."""
        bookmarks = self._bookmarks(reader, share, topics)
        committed = {partition: bookmark.offset for partition, bookmark in bookmarks.items()}
        positions = dict(committed)
        unsure = [p for p in share if p in doubted or p not in committed]
        for partition, extent in reader.extents(unsure).items():
            offset = committed.get(partition, extent.start)
            if offset > extent.stop and bookmarks[partition].identity and self._must_not_guess:
                raise UsageError(
                    f"{partition} has lost its end, and is now shorter than the group's offset: "
                    "move that offset to the first record that was not published, or set "
                    "start_from to earliest, which publishes its posts again."
                )
            positions[partition] = offset if extent.start <= offset <= extent.stop else extent.start
        return Places(committed, positions)

    def _bookmarks(
        self, reader: Reader, share: Sequence[Partition], topics: dict[str, Topic]
    ) -> Bookmarks:
        identities = {name: topics[name].identity for name in self._settings.input_topic}
        bookmarks = reader.bookmarks(share)
        if share and not bookmarks and self._identities in ({}, identities):
            self._begin(reader, share, topics)
            bookmarks = reader.bookmarks(share)
        if bookmarks or not self._identities:
            self._identities = identities
        return {p: at for p, at in bookmarks.items() if not is_stale(at, topics[p.topic])}

    def _begin(self, reader: Reader, share: Sequence[Partition], topics: dict[str, Topic]) -> None:
        settings = self._settings
        inputs = partitions_of(settings.input_topic, topics)

        def group_is_blank() -> bool:
            # One at a time, since a busy partition's answer waits for its transaction.
            return not any(reader.bookmarks([partition]) for partition in inputs)

        if settings.start_from == "latest" and group_is_blank():
            if min(inputs) not in share:
                raise TransientError("The member with the first partition chooses the start")
            ends = {p: extent.stop for p, extent in reader.extents(inputs).items()}
            reader.commit(bookmarks_of(ends, topics))
        # Asked twice, since another member may commit its first batch in between.
        if (
            self._must_not_guess
            and group_is_blank()
            and self._has_output(topics)
            and group_is_blank()
        ):
            raise UsageError(
                f"Group {settings.group_id} has no offsets, perhaps because they have expired, and "
                f"{settings.output_topic} is not empty: set start_from to earliest, which may "
                "publish posts again, or to latest, which skips those that are waiting."
            )

    def _has_output(self, topics: dict[str, Topic]) -> bool:
        output = self._settings.output_topic
        try:
            with closing(browse(self._broker, output, self._settings.broker_timeout)) as records:
                return next(records, None) is not None
        except ForbiddenError:  # we may only write there, so an aborted record must count too
            with self._broker.reader() as reader:
                return any(reader.extents(partitions_of([output], topics)).values())
