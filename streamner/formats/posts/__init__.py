"""Posts from the wire formats, through the one decoder that `tag` and the daemon share."""

from streamner.formats.posts.decoder import Decoder, InputFormat
from streamner.formats.posts.post import (
    MAX_PAYLOAD_BYTES,
    MAX_TEXT_CHARACTERS,
    Post,
    Reason,
    Refused,
)
from streamner.formats.posts.privacy import holds_private

__all__ = [
    "MAX_PAYLOAD_BYTES",
    "MAX_TEXT_CHARACTERS",
    "Decoder",
    "InputFormat",
    "Post",
    "Reason",
    "Refused",
    "holds_private",
]
