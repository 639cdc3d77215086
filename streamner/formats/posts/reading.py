"""Turns a source's declaration into a function that reads objects or rows with given names.

The names say which sources may apply and which of their paths exist. That is worked out once, so a
post costs only the fields that it has.
"""

import re
from collections.abc import Callable
from typing import Any

from streamner.formats.posts.names import Columns, Names
from streamner.formats.posts.picker import Field, picker
from streamner.formats.posts.post import STANDARD_FIELDS, Post, Wanted
from streamner.formats.posts.sources import ALWAYS, VISIBILITY, Source
from streamner.formats.posts.values import (
    as_any_id,
    as_id,
    as_languages,
    as_reference,
    as_text,
    as_written_time,
    in_utc,
)

RETWEET_PREFIX = re.compile(r"RT @\w+: ")
PRIVATE = Post("")  # what reading gives for a private status
NOTICE = Post("")  # and for an event that holds no post

Read = Callable[[Any], Post | None]  # None if the source does not apply


def paths_of(source: Source, wanted: Wanted) -> list[str]:
    """All that its reader looks at."""
    fields = [source.text, source.id, source.created_at, source.lang, source.original, VISIBILITY]
    if wanted.keep:
        fields += source.author, source.url, source.time, source.repost_of, source.reply_to
        fields.append("platform")
    return [*" ".join(fields).split(), *source.when]


def has_text(source: Source, names: Names, wanted: Wanted) -> bool:
    """Whether that source's text can be under these names."""
    return bool(names.named(wanted.text_field) if wanted.text_field else names.among(source.text))


def reader(source: Source, names: Names, wanted: Wanted) -> Read:
    in_table, named_text = isinstance(names, Columns), names.named(wanted.text_field)
    fields = [
        Field("" if named_text else source.text, as_text),
        Field(source.id, as_id if source.platform else as_any_id, trims=in_table),
        Field(source.created_at, as_written_time, trims=in_table),
        Field(source.lang, as_languages, trims=in_table),
        Field(source.original, as_text),
        *(Field("" if wanted.include_private else x, str, trims=True) for x in VISIBILITY.split()),
    ]
    clean, hides = source.clean, source.hides
    kept = _kept_reader(source, names, wanted) if wanted.keep else None

    def make(
        values: Any,
        text: str | None,
        identifier: str | None,
        created_at: str | float | None,
        lang: Any,
        original: str | None,
        audience: str | None,
        boosted_audience: str | None,
    ) -> Post | None:
        if named_text:
            text = as_text(named_text(values))
        if text is None:
            if not in_table:  # where every row is a post
                return None
            text = ""
        if (audience and hides(audience)) or (boosted_audience and hides(boosted_audience)):
            return PRIVATE
        # A retweet's own text is cut short, whatever `truncated` says.
        if original and original not in names.missing and (prefix := RETWEET_PREFIX.match(text)):
            text = prefix[0] + original
        post = Post(clean(text) if clean else text, identifier, created_at, lang)
        if type(lang) is tuple:
            post.lang, post.other_langs = lang[0], lang[1:]
        if kept:
            post.kept = kept(values)
        return post

    return picker(names, fields, source.when, make, NOTICE if source.among_notices else None)


def _kept_reader(source: Source, names: Names, wanted: Wanted) -> Callable[[Any], tuple[Any, ...]]:
    """Gives the `STANDARD_FIELDS`, with None for those that are not wanted."""
    own = source.id, source.author, source.url, source.repost_of, source.reply_to
    fields = [Field(paths, as_id, trims=True) for paths in own]
    fields.append(Field(f"{source.created_at} {source.time}", as_written_time, trims=True))
    fields.append(Field("" if source.platform else "platform", as_text, trims=True))
    pick, link = picker(names, fields, ALWAYS), source.link
    of_author, of_url, of_platform, of_time, of_repost, of_reply = (
        name in wanted.keep for name in STANDARD_FIELDS
    )

    def read(values: Any) -> tuple[Any, ...]:
        identifier, author, url, repost_of, reply_to, time, platform = pick(values)
        return (
            author if of_author else None,
            url or (identifier and link and link(identifier, author)) if of_url else None,
            source.platform or platform if of_platform else None,
            in_utc(time) if of_time else None,
            repost_of and as_reference(repost_of) if of_repost else None,
            reply_to and as_reference(reply_to) if of_reply else None,
        )

    return read


def named_reader(names: Names, wanted: Wanted) -> Callable[[Any], tuple[str | None, Any]]:
    """Finds the id that the user names, and those of the user's fields that have a value."""
    named_id = names.named(wanted.id_field)
    getters = [(path, get) for path in wanted.fields if (get := names.named(path))]

    def read(values: Any) -> tuple[str | None, Any]:
        fields = {}
        for path, get in getters:
            if (value := get(values)) is not None and value != "" and value == value:  # nor NaN
                fields[path] = value
        return as_any_id(named_id(values)) if named_id else None, fields

    return read
