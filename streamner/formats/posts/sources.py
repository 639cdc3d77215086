"""Recognises which source a JSON value came from, and unwraps the envelopes around posts."""

from typing import NamedTuple

import msgspec
from msgspec import Raw

from streamner.formats.posts import bluesky, fields, mastodon, twitter
from streamner.formats.posts.post import MAX_PAYLOAD_BYTES, Post, Reason, Refused
from streamner.formats.posts.privacy import holds_private
from streamner.formats.posts.shapes import Payload
from streamner.formats.posts.surrogates import mend_surrogates

MAX_ENVELOPES = 8  # each is scanned again as it is opened, so a bound keeps the cost linear
MASTODON_POST_EVENTS = (b'"update"', b'"status.update"')

_decode_payload = msgspec.json.Decoder(Payload).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode
_decode_string = msgspec.json.Decoder(str).decode


class Context(NamedTuple):
    """What the envelopes around a value say about it."""

    depth: int = 0
    included: twitter.Included | None = None  # set inside one of Twitter's own envelopes


OUTERMOST = Context()


class JsonReader:
    def __init__(
        self, text_field: str | None, id_field: str | None, keep_source: bool, include_private: bool
    ) -> None:
        self.private_seen = 0
        self._include_private = include_private
        self._text_field = text_field
        self._id_field = id_field
        self._keep_source = keep_source

    def read(self, raw: bytes, context: Context = OUTERMOST) -> list[Post]:
        """The posts in a JSON value that has no white space before it."""
        if not raw.startswith(b"[") and self.withholds(raw):
            return []
        if self._text_field:
            return self._read_unknown(raw, context)
        try:
            value = _decode_payload(raw)
        except msgspec.ValidationError:  # not an object, or it uses our names for other things
            return self._read_unknown(raw, context)

        if value.text is not None or value.full_text is not None:
            if context.included is not None or twitter.is_tweet(value):
                return [twitter.read_tweet(value, context.included or {})]
            identifier = None if value.id is None else str(value.id)
            return [Post(value.text or "", identifier, value.created_at, value.lang)]
        if value.did and (value.commit or "kind" in fields.members_of(raw)):
            return bluesky.read_commit(value.did, value.commit)
        if value.account and value.content is not None:
            return [mastodon.read_status(value)]
        if value.connect_text is not None:
            return [twitter.read_connect_status(raw)]
        if tweets := value.data or value.statuses or value.tweet:
            added = value.includes.tweets if value.includes else ()
            return self.read(bytes(tweets), _inside(context, {tweet.id: tweet for tweet in added}))
        if value.payload:
            return self._read_carried(value, _inside(context, None))
        return self._read_unknown(raw, context)

    def withholds(self, raw: bytes) -> bool:
        private = not self._include_private and holds_private(raw)
        self.private_seen += private
        return private

    def read_record(self, raw: bytes, context: Context = OUTERMOST) -> list[Post]:
        """The posts in a whole payload or an item of an array, with its source and named id."""
        posts = self.read(raw, context)
        if self._keep_source and posts and posts[0].source is None:
            posts[0].source = Raw(msgspec.json.format(raw, indent=-1))  # on one line
        if self._id_field and len(posts) == 1:
            posts[0].id = fields.read_id(fields.members_of(raw), self._id_field) or posts[0].id
        return posts

    def _read_carried(self, envelope: Payload, context: Context) -> list[Post]:
        """Kafka Connect's schema envelope, and an event of Mastodon's streaming API."""
        carried = bytes(envelope.payload)
        if carried == b"null":
            return []
        if not carried.startswith(b'"'):
            return self.read(carried, context)
        if envelope.event and bytes(envelope.event) not in MASTODON_POST_EVENTS:
            return []
        text = _decode_string(carried)
        if not text.startswith("{"):
            return [Post(text)]
        return self.read(mend_surrogates(text.encode()), context)

    def _read_unknown(self, raw: bytes, context: Context) -> list[Post]:
        if raw.startswith(b"["):
            return self._read_array(raw, _inside(context, context.included))
        members = fields.members_of(raw)
        post = fields.read_named(members, self._text_field or "text", self._id_field or "id")
        if post:
            return [post]
        if fields.is_notice(members):
            return []
        raise Refused(Reason.NO_TEXT)

    def _read_array(self, raw: bytes, context: Context) -> list[Post]:
        posts: list[Post] = []
        characters = 0
        for item in map(bytes, _decode_items(raw)):
            found = self.read_record(item, context)
            # Many retweets of one long tweet make far more text than the payload holds.
            characters += sum(len(post.text) for post in found)
            if characters > MAX_PAYLOAD_BYTES:
                raise Refused(Reason.TOO_LARGE)
            posts += found
        return posts


def _inside(context: Context, included: twitter.Included | None) -> Context:
    if context.depth == MAX_ENVELOPES:
        raise Refused(Reason.TOO_DEEP)
    return Context(context.depth + 1, included)
