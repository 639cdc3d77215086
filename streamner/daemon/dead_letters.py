"""A dead letter is the original record, with the diagnosis in its headers."""

import msgspec

from streamner.daemon.records import MAX_HEADERS, MAX_RECORD_BYTES, Outgoing, Record, Unread
from streamner.errors import StreamnerError
from streamner.formats.posts import Reason

PREFIX = "streamner."
OUTPUT_TOO_LARGE = "output_too_large"
MAX_REPEATED_BYTES = 32 << 20  # of a record's key and headers, over all of its posts


class Diagnosis(msgspec.Struct, omit_defaults=True):
    """Each field is a header, named with the prefix and written as text."""

    topic: str
    partition: int
    offset: int
    reason: str
    message: str
    version: int
    cut: int | None = None  # the size of the whole payload, if the letter lacks anything

    @classmethod
    def of(cls, letter: Record) -> "Diagnosis | None":
        """None for a record that streamner did not write."""
        fields = {
            name.removeprefix(PREFIX): (value or b"").decode(errors="replace")
            for name, value in letter.headers
            if name.startswith(PREFIX)
        }
        try:
            return msgspec.convert(fields, cls, strict=False)
        except msgspec.ValidationError:
            return None

    def attached_to(self, record: Outgoing) -> Outgoing:
        fields = msgspec.to_builtins(self).items()
        ours = [(PREFIX + name, str(value).encode()) for name, value in fields]
        return Outgoing(record.value, record.key, [*record.headers, *ours])


def original(record: Record) -> Outgoing:
    """The record as its producer sent it, without any diagnosis."""
    headers = [header for header in record.headers if not header[0].startswith(PREFIX)]
    return Outgoing(record.value or b"", record.key, headers)


def excess_of(record: Record, posts: int) -> tuple[str, str] | None:
    """The reason and the message, if a record with so many posts is more than we take on."""
    if isinstance(record.value, Unread):
        return Reason.TOO_LARGE, (
            f"it inflates to {record.value.size:,} bytes, and the limits are "
            f"{MAX_RECORD_BYTES >> 20} MiB and {MAX_HEADERS:,} headers; send smaller records"
        )
    if posts * Outgoing(b"", record.key, record.headers).size > MAX_REPEATED_BYTES:
        return OUTPUT_TOO_LARGE, (
            f"its key and headers, repeated for each of its {posts:,} posts, come to over "
            f"{MAX_REPEATED_BYTES >> 20} MiB; put fewer posts in each record"
        )
    return None


def dead_letter(
    record: Record, reason: str, message: str, limit: int, *, withheld: bool = False
) -> Outgoing:
    """To fit the limit, it loses the end of the payload, and then its key and headers."""
    whole = original(record)
    diagnosis = Diagnosis(record.topic, record.partition, record.offset, reason, message, version=1)
    if isinstance(record.value, Unread):
        diagnosis.cut = record.value.size
    elif withheld:
        diagnosis.cut, whole = len(whole.value), Outgoing(b"", whole.key, whole.headers)
    if (letter := diagnosis.attached_to(whole)).size <= limit:
        return letter
    diagnosis.cut = diagnosis.cut or len(whole.value)
    for envelope in Outgoing(b"", whole.key, whole.headers), Outgoing(b"", None, []):
        letter = diagnosis.attached_to(envelope)
        if (room := limit - letter.size) >= 0:
            return Outgoing(whole.value[:room], letter.key, letter.headers)
    raise StreamnerError(
        f"Even an empty dead letter for {record.topic}-{record.partition} at offset "
        f"{record.offset} is too large: raise max.message.bytes of the dead-letter topic."
    )
