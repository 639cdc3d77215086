"""From a batch of records to what must be written for it. Only its wire does any I/O."""

import time
from collections import Counter
from collections.abc import Sequence
from itertools import compress
from operator import sub

from streamner.daemon.dead_letters import OUTPUT_TOO_LARGE, dead_letter, excess_of
from streamner.daemon.records import Limits, Outgoing, Record
from streamner.daemon.wire.bare import BARE, Wire
from streamner.daemon.wire.frames import BAD_AVRO, UNKNOWN_SCHEMA, unframed
from streamner.formats.posts import Post, Reason, Refused, holds_private
from streamner.formats.posts.privacy import may_hold_private_avro
from streamner.messages.annotator import Annotator
from streamner.messages.message import Output

PUBLISHED = ("published", "")
EMPTY = ("ignored", "empty")
NOTICE = ("ignored", "notice")
PRIVATE = ("ignored", "private")
DEAD_LETTERED = "dead_lettered"
OUTCOMES = [PUBLISHED, EMPTY, NOTICE, PRIVATE]
OUTCOMES += [
    (DEAD_LETTERED, reason) for reason in (*Reason, UNKNOWN_SCHEMA, BAD_AVRO, OUTPUT_TOO_LARGE)
]


class Batch:
    """Goes through `decode`, `tag` and `encode`, after which each record has one outcome."""

    def __init__(self, records: list[Record], limits: Limits, wire: Wire = BARE) -> None:
        self.started = time.monotonic()
        self.records = records
        self.outputs: list[Outgoing] = []
        self.dead_letters: list[Outgoing] = []
        self.messages: Sequence[Output] = []
        self.outcomes: Counter[tuple[str, str]] = Counter()
        self.first_refused: dict[str, Record] = {}
        self.tokens = self.words = self.unknown_words = 0
        self._limits = limits
        self._openers, self._encode = wire.openers(records), wire.encode
        self._include_private = self._keys_by_id = False
        self._posts: list[Post] = []
        self._origins: list[Record] = []  # the record of each post

    def decode(self, annotator: Annotator) -> None:
        decoder, self._include_private = annotator.decoder, annotator.settings.include_private
        if posts := decoder.decode_bare([record.value or b"" for record in self.records]):
            self._posts, self._origins = posts, self.records
            return
        for record in self.records:
            private = decoder.private_seen
            try:
                posts = decoder.decode(unframed(record.value, self._openers))
            except Refused as refusal:
                self._refuse(record, refusal.reason, str(refusal))
                continue
            if len(posts) == 1:
                self._posts.append(posts[0])
                self._origins.append(record)
            elif excess := excess_of(record, len(posts)):
                self._refuse(record, *excess)
            elif posts:
                self._posts += posts
                self._origins += [record] * len(posts)
            elif decoder.private_seen > private:
                self.outcomes[PRIVATE] += 1
            else:
                self.outcomes[NOTICE if record.value and record.value.strip() else EMPTY] += 1

    def tag(self, annotator: Annotator) -> None:
        tagger = annotator.tagger
        before = tagger.tokens_seen, tagger.words_seen, tagger.unknown_words_seen
        self.messages = annotator.outputs(self._posts)
        self._keys_by_id = annotator.settings.publish_deletions
        after = tagger.tokens_seen, tagger.words_seen, tagger.unknown_words_seen
        self.tokens, self.words, self.unknown_words = map(sub, after, before)

    def encode(self, keep_timestamps: bool) -> None:
        self.outputs = [
            Outgoing(
                value,
                record.key,
                record.headers,
                record.timestamp if keep_timestamps and record.timestamp >= 0 else None,
            )
            for record, value in zip(self._origins, map(self._encode, self.messages), strict=True)
        ]
        if self._keys_by_id:
            self._key_by_id()
        if max([output.size for output in self.outputs], default=0) > self._limits.output:
            self._refuse_oversized()
        self.outcomes[PUBLISHED] = len(self.records) - self.outcomes.total()

    def _key_by_id(self) -> None:
        """Where the input has no key, so that a deletion follows its post into one partition."""
        for at, (output, message) in enumerate(zip(self.outputs, self.messages, strict=True)):
            if output.key is None and message.id:
                key = message.id.encode()
                self.outputs[at] = Outgoing(output.value, key, output.headers, output.timestamp)

    def _refuse_oversized(self) -> None:
        """A record of several posts is published whole or not at all."""
        limit = self._limits.output
        oversized = {
            id(record): record
            for record, output in zip(self._origins, self.outputs, strict=True)
            if output.size > limit
        }
        for record in oversized.values():
            advice = f"its output is over {limit} bytes; raise the topic's max.message.bytes"
            self._refuse(record, OUTPUT_TOO_LARGE, advice)
        kept = [id(record) not in oversized for record in self._origins]
        self.outputs = list(compress(self.outputs, kept))
        self.messages = list(compress(self.messages, kept))

    def _refuse(self, record: Record, reason: str, message: str) -> None:
        private = not self._include_private and self._holds_private(record)
        message += " (the payload is left out, as it may hold a private status)" if private else ""
        limit = self._limits.dead_letter
        self.dead_letters.append(dead_letter(record, reason, message, limit, withheld=private))
        self.outcomes[DEAD_LETTERED, reason] += 1
        self.first_refused.setdefault(reason, record)

    def _holds_private(self, record: Record) -> bool:
        payload = record.value or b""
        try:
            return holds_private(payload) or holds_private(unframed(payload, self._openers) or b"")
        except Refused:
            return may_hold_private_avro(payload)
