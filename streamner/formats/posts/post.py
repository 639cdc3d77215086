"""What decoding gives: posts, or a refusal."""

from enum import StrEnum
from typing import Any, NamedTuple

import msgspec

MAX_PAYLOAD_BYTES = 8 << 20  # a full page of Twitter's API v2 is about 3 MB
MAX_TEXT_CHARACTERS = 100_000  # a long post has 25,000
STANDARD_FIELDS = ("author", "url", "platform", "time", "repost_of", "reply_to")


class Post(msgspec.Struct, gc=False):
    text: str
    id: str | None = None
    created_at: str | float | None = None
    lang: str | None = None
    other_langs: tuple[str, ...] = ()  # a Bluesky post may be marked with several
    source: object = None  # what it was decoded from, if that is to be published
    kept: tuple[Any, ...] = (None,) * len(STANDARD_FIELDS)  # those of them that are wanted
    fields: dict[str, Any] | None = None  # the user's own, by path
    deleted: bool = False  # then it is a notice about the post with this id, and has no text


class Wanted(NamedTuple):
    """What the user asks of each post."""

    text_field: str | None = None
    id_field: str | None = None
    keep_source: bool = False
    include_private: bool = False
    keep: tuple[str, ...] = ()
    deletions: bool = False

    @property
    def fields(self) -> list[str]:
        """The user's own paths or columns, among those to keep."""
        return [name for name in dict.fromkeys(self.keep) if name not in STANDARD_FIELDS]

    @property
    def paths(self) -> list[str]:
        """All that the user names."""
        return [path for path in (self.text_field, self.id_field, *self.fields) if path]


class Reason(StrEnum):
    NOT_UTF8 = "not_utf8"
    BINARY = "binary"
    BAD_JSON = "bad_json"
    PYTHON_VALUE = "python_value"
    NO_TEXT = "no_text"
    TOO_LARGE = "too_large"
    TOO_DEEP = "too_deep"
    TOO_LONG = "too_long"


EXPLANATIONS = {
    Reason.NOT_UTF8: "not UTF-8; save or send it as UTF-8, or give a file's --encoding",
    Reason.BINARY: "binary data, such as Avro or Protobuf; save or send it as JSON or UTF-8 text",
    Reason.BAD_JSON: "not valid JSON; mend it, or set input_format to text if it is a post's text",
    Reason.PYTHON_VALUE: (
        "a printed Python value; write objects with json.dumps(), and bytes with .decode()"
    ),
    Reason.NO_TEXT: (
        "no text found in this JSON; set text_field to the dotted path of the string that holds it"
    ),
    Reason.TOO_LARGE: f"larger than {MAX_PAYLOAD_BYTES >> 20} MiB; put fewer posts in each record",
    Reason.TOO_DEEP: "JSON nested too deeply; flatten it",
    Reason.TOO_LONG: f"more than {MAX_TEXT_CHARACTERS:,} characters of text; split the post",
}


class Refused(Exception):  # noqa: N818
    """A payload that can't be read. The message holds none of it, so it may be logged."""

    def __init__(self, reason: str, detail: str = "", explanation: str = "") -> None:
        """A reason that is no `Reason` needs an explanation of its own."""
        super().__init__(reason, detail, explanation)
        self.reason = reason
        self.detail = detail
        self._explanation = explanation or EXPLANATIONS[Reason(reason)]

    def __str__(self) -> str:
        return self._explanation + (f" ({self.detail})" if self.detail else "")
