"""What the daemon needs of a wire, and the one that has no registry."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import msgspec

from streamner.daemon.records import Record
from streamner.daemon.wire.frames import Opener, refusing
from streamner.formats.posts import Reason
from streamner.messages.message import Output

NO_REGISTRY = refusing(
    Reason.BINARY,
    "binary data that starts as a schema registry's Avro or JSON does; set schema_registry_url "
    "to read it, or send it as JSON or UTF-8 text",
)


class Wire:
    """With a registry, a method may raise `TransientError`, or `StreamnerError` for a refusal."""

    encode: Callable[[Output], bytes] = msgspec.json.Encoder().encode

    def prepare(self) -> None:
        """Comes before joining the group, so that a daemon that must wait holds no partitions."""

    def openers(self, records: Sequence[Record]) -> Mapping[int, Opener]:
        """For the schema id of each framed record."""
        return defaultdict(lambda: NO_REGISTRY)

    def check(self) -> list[str]:
        """What `streamner check` says of it. This changes nothing."""
        return []


BARE = Wire()
