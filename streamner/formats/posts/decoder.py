"""From a payload's bytes to posts: tells JSON from text, and enforces the limits."""

import re
from typing import Annotated, Literal

import msgspec

from streamner.formats.posts.json_reader import OPEN_BRACE, JsonReader
from streamner.formats.posts.mending import mended
from streamner.formats.posts.post import (
    MAX_PAYLOAD_BYTES,
    MAX_TEXT_CHARACTERS,
    Post,
    Reason,
    Refused,
    Wanted,
)
from streamner.formats.posts.wrappers import (
    LINE_OF_JSON,
    PRINTED_BY_PYTHON,
    from_events,
    from_json_string,
    is_json,
)

InputFormat = Literal["auto", "json", "text"]

BOM = b"\xef\xbb\xbf"
USUAL = Wanted()
CONTROL_BYTES = frozenset({*range(0x20), 0x7F})
# A payload is text at a glance unless it opens as JSON, one of its wrappers or a Python value may.
MAY_BE_MORE = re.compile(
    rb"""[\x00-\x20\x7f\xef{\["(<:]|[A-Z]\w*+\(|b(?:['"]|ytearray)|event:|data:|defaultdict"""
)
MAY_BE_WRAPPED = re.compile(rb'[":]|event:|data:')


class Bare(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """A post with nothing that could name a source."""

    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_CHARACTERS)]
    id: str | int | None = None
    created_at: str | int | float | None = None
    lang: str | None = None


_decode_bare = msgspec.json.Decoder(Bare).decode


class Decoder:
    def __init__(self, input_format: InputFormat = "auto", wanted: Wanted = USUAL) -> None:
        self._keep_source = wanted.keep_source
        self._reader = JsonReader(wanted)
        self._read_json = self._reader.read_record if wanted.keep_source else self._reader.read
        self._format = input_format
        self._opens_json = None if input_format == "text" else OPEN_BRACE
        self._glances = not wanted.keep_source and input_format != "json"
        adds_to_bare = wanted.keep_source or wanted.paths or "time" in wanted.keep
        self._reads_bare = not adds_to_bare and input_format != "text"

    @property
    def private_seen(self) -> int:
        """How many private statuses have been left out."""
        return self._reader.private_seen

    def decode(self, payload: bytes | None) -> list[Post]:
        """The posts in a payload, of which a notice has none. Raises `Refused`."""
        if not payload:
            return []
        if (size := len(payload)) > MAX_PAYLOAD_BYTES:
            raise Refused(Reason.TOO_LARGE)
        try:
            if payload[0] == self._opens_json:
                if not payload.isascii():
                    payload.decode()  # msgspec checks only the strings that it keeps
                posts = self._read_json(payload)
            elif (
                "isibility" not in (text := payload.decode())
                and self._glances
                and not MAY_BE_MORE.match(payload)
            ):
                posts = [Post(text)]
            else:
                posts = self._read_other(payload.removeprefix(BOM))
        except UnicodeDecodeError:
            raise Refused(Reason.NOT_UTF8) from None
        except RecursionError:
            raise Refused(Reason.TOO_DEEP) from None
        except msgspec.ValidationError as error:
            raise Refused(Reason.NO_TEXT, str(error)) from None
        except msgspec.DecodeError as error:
            if PRINTED_BY_PYTHON.match(payload.removeprefix(BOM)):
                raise Refused(Reason.PYTHON_VALUE) from None
            if (sound := mended(payload)) != payload:
                return self.decode(sound)
            raise Refused(Reason.BAD_JSON, str(error)) from None
        if size > MAX_TEXT_CHARACTERS and any(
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
        if self._format == "text":
            return self._read_text(payload)
        if MAY_BE_WRAPPED.match(content) and (
            inner := from_events(content) or from_json_string(content)
        ):
            payload, content = inner, inner.lstrip()
        elif self._format == "json":
            return self._read_json(content)
        if is_json(content):
            return self._read_json(mended(content))
        if LINE_OF_JSON.match(payload):
            raise Refused(Reason.BAD_JSON, "a line of indented JSON, which jq -c would join")
        return self._read_text(payload)

    def _read_text(self, payload: bytes) -> list[Post]:
        if self._reader.withholds(payload):
            return []
        text = payload.decode()
        return [Post(text, source=text if self._keep_source else None)]
