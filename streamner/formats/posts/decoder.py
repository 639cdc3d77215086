"""From a payload's bytes to posts: tells JSON from text, and enforces the limits."""

import re
from typing import Literal

import msgspec

from streamner.formats.posts.post import (
    MAX_PAYLOAD_BYTES,
    MAX_TEXT_CHARACTERS,
    Post,
    Reason,
    Refused,
)
from streamner.formats.posts.shapes import Bare
from streamner.formats.posts.sources import JsonReader
from streamner.formats.posts.surrogates import mend_surrogates

InputFormat = Literal["auto", "json", "text"]

BOM = b"\xef\xbb\xbf"
OPEN_BRACE = ord("{")
CONTROL_BYTES = frozenset({*range(0x20), 0x7F})
# First bytes that settle it at once: not white space, a control, JSON's brackets or a BOM.
OPENS_TEXT = frozenset(range(0x21, 0x100)) - {0x7F, *b"{[", BOM[0]}
# A spaced-out array, as printed for people. "[ {braces} ] in a tweet" stays text.
SPACED_ARRAY = re.compile(rb'\[\s++\{\s*+"')

_decode_bare = msgspec.json.Decoder(Bare).decode


class Decoder:
    def __init__(
        self,
        input_format: InputFormat = "auto",
        text_field: str | None = None,
        id_field: str | None = None,
        keep_source: bool = False,
        include_private: bool = False,
    ) -> None:
        self._reader = reader = JsonReader(text_field, id_field, keep_source, include_private)
        self._read_json = reader.read_record if keep_source or id_field else reader.read
        self._format = input_format
        self._keep_source = keep_source
        self._opens_text = frozenset() if keep_source or input_format == "json" else OPENS_TEXT
        self._reads_bare = not (keep_source or text_field or id_field or input_format == "text")

    @property
    def private_seen(self) -> int:
        """How many private statuses have been left out."""
        return self._reader.private_seen

    def decode(self, payload: bytes | None) -> list[Post]:
        """The posts in a payload, of which a notice has none. Raises `Refused`."""
        if not payload:
            return []
        if len(payload) > MAX_PAYLOAD_BYTES:
            raise Refused(Reason.TOO_LARGE)
        try:
            if payload[0] in self._opens_text and len(payload) <= MAX_TEXT_CHARACTERS:
                return [] if self._reader.withholds(payload) else [Post(payload.decode())]
            if not payload.isascii():
                payload.decode()  # msgspec checks only the strings that it keeps
            if payload[0] == OPEN_BRACE and self._format != "text":
                posts = self._read_json(payload)
            else:
                posts = self._read_other(payload.removeprefix(BOM))
        except UnicodeDecodeError:
            raise Refused(Reason.NOT_UTF8) from None
        except RecursionError:
            raise Refused(Reason.TOO_DEEP) from None
        except msgspec.ValidationError as error:
            raise Refused(Reason.NO_TEXT, str(error)) from None
        except msgspec.DecodeError as error:
            if (mended := mend_surrogates(payload)) != payload:
                return self.decode(mended)
            raise Refused(Reason.BAD_JSON, str(error)) from None
        if len(payload) > MAX_TEXT_CHARACTERS and any(
            len(post.text) > MAX_TEXT_CHARACTERS for post in posts
        ):
            raise Refused(Reason.TOO_LONG)
        return posts

    def decode_bare(self, payloads: list[bytes]) -> list[Post] | None:
        """A short cut, for when every payload is the smallest kind of JSON post. Otherwise None."""
        if not self._reads_bare or sum(map(len, payloads)) > MAX_PAYLOAD_BYTES:
            return None
        try:
            return [
                Post(
                    bare.text, None if bare.id is None else str(bare.id), bare.created_at, bare.lang
                )
                for bare in map(_decode_bare, payloads)
            ]
        except (msgspec.DecodeError, UnicodeDecodeError):
            return None

    def _read_other(self, payload: bytes) -> list[Post]:
        content = payload.lstrip()
        if not content:
            return []
        if content[0] in CONTROL_BYTES:
            raise Refused(Reason.BINARY)
        if self._format == "json" or (self._format == "auto" and looks_like_json(content)):
            return self._read_json(content)
        if self._reader.withholds(content):
            return []
        text = payload.decode()
        return [Post(text, source=text if self._keep_source else None)]


def looks_like_json(content: bytes) -> bool:
    return content.startswith((b"{", b"[{")) or SPACED_ARRAY.match(content) is not None
