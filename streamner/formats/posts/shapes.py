"""The JSON fields that we read. msgspec skips all others without building them."""

from typing import Annotated

from msgspec import Meta, Raw, Struct, field

from streamner.formats.posts.post import MAX_TEXT_CHARACTERS

ABSENT = Raw()  # false, unlike any JSON value


class Shape(Struct, gc=False):
    """Decoded JSON has no cycles, so the garbage collector need not track it."""


class Bare(Shape, forbid_unknown_fields=True):
    """A post with nothing that could name a source."""

    text: Annotated[str, Meta(max_length=MAX_TEXT_CHARACTERS)]
    id: str | int | None = None
    created_at: str | int | float | None = None
    lang: str | None = None


class Body(Shape):
    """The fields that hold a tweet's text, in each version of the API."""

    text: str | None = None
    full_text: str | None = None
    extended_tweet: "Body | None" = None
    note_tweet: "Body | None" = None


class Reference(Body):
    id: str | None = None
    type: str | None = None


class Includes(Shape):
    tweets: tuple[Reference, ...] = ()


class Commit(Shape):
    collection: str = ""
    rkey: str = ""
    record: Raw = ABSENT  # its shape depends on the collection


class Reblog(Shape):
    content: str = ""
    language: str | None = None


class Payload(Body):
    """Every source's top-level fields, so that one pass both recognises and reads a payload."""

    id: str | int | None = None
    created_at: str | int | float | None = None
    lang: str | None = None
    # Twitter API v1.1
    id_str: str | None = None
    user: Raw = ABSENT
    retweeted_status: Body | None = None
    # Twitter API v2
    edit_history_tweet_ids: Raw = ABSENT
    public_metrics: Raw = ABSENT
    twarc: Raw = field(default=ABSENT, name="__twarc")
    referenced_tweets: tuple[Reference, ...] | None = None
    includes: Includes | None = None
    # Kafka Connect
    connect_text: str | None = field(default=None, name="Text")
    # Bluesky Jetstream
    did: str | None = None
    commit: Commit | None = None
    # Mastodon
    account: Raw = ABSENT
    content: str | None = None
    language: str | None = None
    reblog: Reblog | None = None
    # Envelopes around any of the above
    data: Raw = ABSENT
    statuses: Raw = ABSENT
    tweet: Raw = ABSENT
    payload: Raw = ABSENT
    event: Raw = ABSENT
