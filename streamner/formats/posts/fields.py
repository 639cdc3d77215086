"""Posts from JSON of any shape, by the names of their fields."""

from contextlib import suppress

import msgspec
from msgspec import Raw

from streamner.formats.posts.post import Post
from streamner.formats.posts.shapes import ABSENT

_decode_members = msgspec.json.Decoder(dict[str, Raw] | list[Raw]).decode
_decode_string = msgspec.json.Decoder(str).decode
_decode_time = msgspec.json.Decoder(str | int | float).decode

# Keys that mark Twitter's stream notices, empty pages and errors, and Kafka Connect's deletions.
NOTICES = frozenset(
    {
        *("delete", "scrub_geo", "limit", "status_withheld", "user_withheld", "withheld"),
        *("drop", "undrop", "tweet_edit", "user_delete", "user_undelete", "user_protect"),
        *("user_unprotect", "user_suspend", "user_unsuspend", "user_profile_modification"),
        *("disconnect", "warning", "control", "friends", "friends_str"),
        *("meta", "errors", "__twarc", "StatusId", "UserId"),
    }
)
COMPLIANCE_RESULT = frozenset({"id", "action", "created_at", "reason"})

Members = dict[str, Raw]


def members_of(raw: bytes | Raw) -> Members:
    """An object's values by key, or an array's by index, still undecoded."""
    try:
        members = _decode_members(raw)
    except msgspec.ValidationError:
        return {}
    if isinstance(members, list):
        return {str(index): item for index, item in enumerate(members[:1000])}
    return members


def is_notice(members: Members) -> bool:
    return bool(members) and (members.keys() <= NOTICES or members.keys() >= COMPLIANCE_RESULT)


def read_named(members: Members, text_field: str, id_field: str) -> Post | None:
    text = _string(_find(members, text_field))
    if text is None:
        return None
    post = Post(text, read_id(members, id_field), lang=_string(_find(members, "lang")))
    with suppress(msgspec.DecodeError):
        post.created_at = _decode_time(_find(members, "created_at"))
    return post


def read_id(members: Members, id_field: str) -> str | None:
    """A string's value, or any other JSON as it was written, so that no number is rounded."""
    raw = _find(members, id_field)
    if bytes(raw) in (b"", b"null"):
        return None
    return _string(raw) if bytes(raw).startswith(b'"') else bytes(raw).decode()


def _find(members: Members, path: str) -> Raw:
    """The value at a dotted path. A key that itself holds dots comes first."""
    if path in members:
        return members[path]
    head, dot, rest = path.partition(".")
    return _find(members_of(members[head]), rest) if dot and head in members else ABSENT


def _string(raw: Raw) -> str | None:
    try:
        return _decode_string(raw) if raw else None
    except msgspec.ValidationError:
        return None
