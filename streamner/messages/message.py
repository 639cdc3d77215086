"""What is published: a message for each post, and a deletion for each that is gone."""

from datetime import datetime
from typing import Annotated, Any, Literal

import msgspec

from streamner.tagging.entity import Entity


class Message(msgspec.Struct, omit_defaults=True, gc=False):
    """A post and its entities."""

    id: str | None
    text: str
    entities: list[Entity]
    model: str
    created_at: str | float | None = None
    lang: str | None = None
    source: object = None
    skipped: Literal["language"] | None = None
    names: str | None = None  # the start of the checksum of the user's list
    # What the `keep` setting adds, to a post that has it.
    author: str | None = None
    url: str | None = None
    platform: str | None = None
    time: Annotated[datetime, msgspec.Meta(tz=True)] | None = None  # in UTC
    repost_of: str | None = None
    reply_to: str | None = None
    fields: dict[str, Any] | None = None  # any JSON, by the path or column that the user named


class Deletion(msgspec.Struct, gc=False):
    """The post with this id has been deleted."""

    id: str
    deleted: Literal[True]


Output = Message | Deletion
