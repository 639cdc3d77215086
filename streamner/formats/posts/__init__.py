"""Posts from the wire formats, through the one decoder that `tag` and the daemon share."""

from streamner.formats.posts.decoder import Decoder, InputFormat
from streamner.formats.posts.post import (
    MAX_PAYLOAD_BYTES,
    MAX_TEXT_CHARACTERS,
    STANDARD_FIELDS,
    Post,
    Reason,
    Refused,
    Wanted,
)
from streamner.formats.posts.privacy import holds_private

__all__ = [
    "MAX_PAYLOAD_BYTES",
    "MAX_TEXT_CHARACTERS",
    "STANDARD_FIELDS",
    "Decoder",
    "InputFormat",
    "Post",
    "Reason",
    "Refused",
    "Wanted",
    "holds_private",
]
