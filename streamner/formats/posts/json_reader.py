"""Finds the posts in a JSON value, opening the envelopes and arrays around them."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw

from streamner.formats.posts import includes, reading
from streamner.formats.posts.mending import mended
from streamner.formats.posts.names import Names
from streamner.formats.posts.paths import Members, decoder_of
from streamner.formats.posts.picker import Field, Pick, picker
from streamner.formats.posts.post import MAX_PAYLOAD_BYTES, Post, Reason, Refused, Wanted
from streamner.formats.posts.privacy import holds_private
from streamner.formats.posts.reading import NOTICE, PRIVATE
from streamner.formats.posts.sources import (
    AROUND_POSTS,
    BUSIEST,
    IN_JSON,
    OTHER_NOTICES,
    Envelope,
    Notice,
)
from streamner.formats.posts.values import as_id
from streamner.formats.posts.wrappers import from_json_string, is_json

MAX_ENVELOPES = 8  # each is scanned again as it is opened, so a bound keeps the cost linear
PLANS_KEPT = 4096
OPEN_BRACE, OPEN_BRACKET, QUOTE = b'{["'

_decode_items = msgspec.json.Decoder(list[Raw]).decode
_decode_members = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_string = msgspec.json.Decoder(str).decode


class Context(msgspec.Struct, gc=False):
    """What the envelopes around a value say about it."""

    depth: int = 0
    mark: str = ""
    included: includes.Included | None = None
    fields: Members | None = None  # the user's, for a post that lacks them


OUTERMOST = Context()


class Rule(msgspec.Struct):
    """A notice or an envelope whose mark is among an object's names."""

    pick: Pick  # gives the id that it deletes, if it applies
    mark: str
    envelope: Envelope | None


class Plan(msgspec.Struct):
    """What to try on an object that has certain names."""

    readers: list[reading.Read]
    rules: list[Rule]
    read_named: Callable[[Members], tuple[str | None, Members]] | None


class JsonReader:
    def __init__(self, wanted: Wanted) -> None:
        self.private_seen = 0
        self._wanted = wanted
        self._sources, self._rules = list(IN_JSON), list(AROUND_POSTS)
        if wanted.text_field:  # which starts at the top, and whose text is taken as it is
            self._rules = [rule for rule in AROUND_POSTS if isinstance(rule, Notice)]
            self._sources = [source.with_text_as_it_is() for source in IN_JSON]
        self._decode = self._object_decoder()
        # Names are quickest to look up as they come, but some producers shuffle them.
        plan_for = lru_cache(PLANS_KEPT)(self._plan_for)
        self._plan = lru_cache(PLANS_KEPT)(lambda *names: plan_for(frozenset(names)))

    def read(self, raw: bytes, context: Context = OUTERMOST) -> list[Post]:
        """The posts in a JSON value that has no white space before it."""
        if raw[0] != OPEN_BRACE:
            return self._read_other(raw, context)
        values = self._decode(raw)
        if context.mark:
            values[context.mark] = None
            if context.included:
                includes.add_to(values, context.included)
        plan = self._plan(*values)
        post = None
        for read in plan.readers:
            if (found := read(values)) is PRIVATE:
                self.private_seen += 1
                return []
            if found is not None and found.text:
                post = found
                break
            post = post or found
        else:
            if post is NOTICE:
                return []
            if post is None:
                return self._read_around(raw, values, plan, context)
        if plan.read_named:
            if self.withholds(raw):  # the user's paths may lead anywhere
                return []
            identifier, fields = plan.read_named(values)
            post.id = identifier or post.id
            post.fields = (context.fields or {}) | fields or None
        return [post]

    def read_record(self, raw: bytes, context: Context = OUTERMOST) -> list[Post]:
        """The posts in a whole payload or an item of an array, which is their source."""
        posts = self.read(raw, context)
        if self._wanted.keep_source and posts and posts[0].source is None:
            if self.withholds(raw):
                return []
            posts[0].source = Raw(msgspec.json.format(raw, indent=-1))  # on one line
        return posts

    def withholds(self, raw: bytes) -> bool:
        """Whether it is to be left out, and counted, for a private status somewhere in it."""
        private = self._is_withheld(raw)
        self.private_seen += private
        return private

    def _is_withheld(self, raw: bytes) -> bool:
        return not self._wanted.include_private and holds_private(raw)

    def _read_around(self, raw: bytes, values: Members, plan: Plan, context: Context) -> list[Post]:
        """For an object that has no text of its own."""
        identifier, fields = None, context.fields
        if plan.read_named and not self._is_withheld(raw):
            identifier, own = plan.read_named(values)
            fields = fields | own if fields else own
        for rule in plan.rules:
            if (found := rule.pick(values)) is None:
                continue
            if (envelope := rule.envelope) is None:
                return [Post("", identifier or found[0], deleted=True)] if found[0] else []
            included = includes.included_in(values) if "includes" in values else context.included
            inside = _inside(context, envelope.says, included, fields)
            if (posts := self._open(bytes(values[rule.mark]), envelope, inside)) is not None:
                if identifier and len(posts) == 1:
                    posts[0].id = identifier
                return posts
        names = _decode_members(raw).keys()
        if self.withholds(raw) or (names and names <= OTHER_NOTICES):
            return []
        raise Refused(Reason.NO_TEXT)

    def _open(self, content: bytes, envelope: Envelope, context: Context) -> list[Post] | None:
        """None if the member only shares its name with an envelope."""
        if content[0] == OPEN_BRACE or content[0] == OPEN_BRACKET:
            return self.read(content, context)
        if content[0] != QUOTE:
            return [] if envelope.holds_text and content == b"null" else None
        if (
            posts := self._read_serialised(content, context)
        ) is not None or not envelope.holds_text:
            return posts
        text = _decode_string(content).encode()
        return [] if self.withholds(text) else [Post(text.decode(), fields=context.fields or None)]

    def _read_other(self, raw: bytes, context: Context) -> list[Post]:
        inside = _inside(context, context.mark, context.included, context.fields)
        if raw[0] == OPEN_BRACKET:
            return self._read_array(raw, inside)
        if (posts := self._read_serialised(raw, inside)) is not None:
            return posts
        msgspec.json.decode(raw)  # which tells bad JSON from good
        raise Refused(Reason.NO_TEXT)

    def _read_serialised(self, raw: bytes, context: Context) -> list[Post] | None:
        """None unless it is a string that holds JSON, which mending the payload did not reach."""
        inner = from_json_string(raw) or raw[1:-1]
        return self.read(mended(inner), context) if raw[0] == QUOTE and is_json(inner) else None

    def _read_array(self, raw: bytes, context: Context) -> list[Post]:
        posts: list[Post] = []
        characters = 0
        for item in map(bytes, _decode_items(raw)):
            for post in self.read_record(item, context):
                characters += len(post.text)
                posts.append(post)
            # Many retweets of one long tweet make far more text than the payload holds.
            if characters > MAX_PAYLOAD_BYTES:
                raise Refused(Reason.TOO_LARGE)
        return posts

    def _plan_for(self, members: frozenset[str]) -> Plan:
        names, wanted = Names(members), self._wanted
        readers = [
            reading.reader(source, names, wanted)
            for source in self._sources
            if names.are_marked(source.marks) and reading.has_text(source, names, wanted)
        ]
        rules = [
            Rule(
                picker(names, [Field(self._deletes(rule), as_id)], rule.when),
                mark,
                rule if isinstance(rule, Envelope) else None,
            )
            for rule in self._rules
            for mark in filter(names.are_marked, rule.marks.split())
        ]
        return Plan(readers, rules, reading.named_reader(names, wanted) if wanted.paths else None)

    def _deletes(self, rule: Envelope | Notice) -> str:
        return rule.deletes if self._wanted.deletions and isinstance(rule, Notice) else ""

    def _object_decoder(self) -> Callable[[bytes], Any]:
        wanted = self._wanted
        paths = [path for source in self._sources for path in reading.paths_of(source, wanted)]
        paths += includes.POST_PATHS + includes.RETWEETED_PATHS
        paths += includes.USER_PATHS if wanted.keep else []
        paths += [x for rule in self._rules for x in (*rule.when, *self._deletes(rule).split())]
        envelopes = " ".join(x.marks for x in self._rules if isinstance(x, Envelope)).split()
        marks = " ".join([BUSIEST, *(x.marks for x in (*self._sources, *self._rules))])
        named = [name for path in wanted.paths for name in (path, path.partition(".")[0])]
        return decoder_of(paths, named, envelopes, marks.replace("+", " ").split())


def _inside(
    context: Context, mark: str, included: includes.Included | None, fields: Members | None
) -> Context:
    if context.depth == MAX_ENVELOPES:
        raise Refused(Reason.TOO_DEEP)
    return Context(context.depth + 1, mark, included, fields)
