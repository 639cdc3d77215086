"""Posts from Bluesky's Jetstream."""

import msgspec

from streamner.formats.posts.post import Post
from streamner.formats.posts.shapes import Commit, Shape


class Record(Shape, rename="camel"):
    text: str
    langs: tuple[str, ...] | None = None
    created_at: str | None = None


_decode_record = msgspec.json.Decoder(Record | None).decode


def read_commit(did: str, commit: Commit | None) -> list[Post]:
    """Likes, follows, deletions and changes to accounts hold no post."""
    if commit is None or commit.collection != "app.bsky.feed.post":
        return []
    record = _decode_record(commit.record or b"null")
    if record is None:
        return []
    langs = record.langs or ()
    uri = f"at://{did}/{commit.collection}/{commit.rkey}"
    return [Post(record.text, uri, record.created_at, langs[0] if langs else None, langs[1:])]
