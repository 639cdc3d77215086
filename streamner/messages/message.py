"""The output message."""

from typing import Literal

import msgspec

from streamner.tagging.tagger import Entity


class Message(msgspec.Struct, omit_defaults=True, gc=False):
    id: str | None
    text: str
    entities: list[Entity]
    model: str
    created_at: str | float | None = None
    lang: str | None = None
    source: object = None
    skipped: Literal["language"] | None = None
    names: str | None = None  # the start of the checksum of the user's list
