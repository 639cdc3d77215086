"""Turns a source's declaration into a function that reads objects or rows with given names.

The names say which sources may apply and which of their paths exist. That is worked out once, so a
post costs only the fields that it has.
"""

import re
from collections.abc import Callable
from typing import Any

from streamner.formats.posts.function import NOTHING, Function
from streamner.formats.posts.names import Columns, Names
from streamner.formats.posts.post import STANDARD_FIELDS, Post, Wanted
from streamner.formats.posts.sources import VISIBILITY, Source
from streamner.formats.posts.values import (
    as_any_id,
    as_id,
    as_languages,
    as_text,
    as_written_time,
    in_utc,
)

RETWEET_PREFIX = re.compile(r"RT @\w+: ")
PRIVATE = Post("")  # what reading gives for a private status

Read = Callable[[Any], Post | None]  # None if the source does not apply


def paths_of(source: Source, wanted: Wanted) -> list[str]:
    """All that its reader looks at."""
    fields = [source.text, source.id, source.created_at, source.lang, source.original, VISIBILITY]
    if wanted.keep:
        fields += source.author, source.url, source.time, source.repost_of, source.reply_to
        fields.append("platform")
    return [*" ".join(fields).split(), *source.when]


def text_of(source: Source, wanted: Wanted, code: Function) -> str:
    if wanted.text_field:
        return code.assign(code.converted(code.named(wanted.text_field), as_text))
    return code.first(source.text, as_text)


def reader(source: Source, names: Names, wanted: Wanted) -> Read | None:
    """None if these names can hold no text of that source."""
    code, in_table = Function(names), isinstance(names, Columns)
    code.require(source.when)
    if (text := text_of(source, wanted, code)) == NOTHING:
        return None
    code.add(f"if {text} is None: " + (f"{text} = ''" if in_table else "return None"))
    for path in () if wanted.include_private else VISIBILITY.split():
        if (audience := code.filled(path, str)) != NOTHING:
            hides = code.call(source.hides, audience)
            code.add(f"if {audience} and {hides}: return {code.constant(PRIVATE)}")
    if (original := code.first(source.original, as_text)) != NOTHING:
        code.add(f"if {original} not in EMPTY: {text} = {code.call(_retweet, text, original)}")
    if source.clean:
        code.add(f"{text} = {code.call(source.clean, text)}")

    detail = code.filled if in_table else code.first
    identifier = detail(source.id, as_id if source.platform else as_any_id)
    created_at, lang = detail(source.created_at, as_written_time), detail(source.lang, as_languages)
    post = code.assign(code.call(Post, text, identifier, created_at, lang))
    if lang != NOTHING:
        code.add(
            f"if type({lang}) is tuple: {post}.lang, {post}.other_langs = {lang}[0], {lang}[1:]"
        )
    if wanted.keep:
        kept = [_kept(x, source, code) if x in wanted.keep else NOTHING for x in STANDARD_FIELDS]
        code.add(f"{post}.kept = {', '.join(kept)}")
    return code.returning(post)


def _kept(name: str, source: Source, code: Function) -> str:
    if name == "time":
        return code.call(in_utc, code.filled(f"{source.created_at} {source.time}", as_written_time))
    if name == "platform":
        return repr(source.platform) if source.platform else code.filled("platform", as_text)
    found = code.filled(getattr(source, name), as_id)
    if name == "url" and source.link:
        identifier, author = code.filled(source.id, as_id), code.filled(source.author, as_id)
        return f"{found} or {identifier} and {code.call(source.link, identifier, author)}"
    return found


def named_reader(names: Names, wanted: Wanted) -> Callable[[Any], tuple[str | None, Any]]:
    """Finds the id that the user names, and those of the user's fields that have a value."""
    code = Function(names)
    identifier = code.converted(code.named(wanted.id_field), as_any_id) if wanted.id_field else "''"
    code.add("fields = {}")
    for path in wanted.fields:
        value = code.named(path)
        is_filled = f"{value} is not None and {value} != '' and {value} == {value}"  # nor NaN
        code.add(f"if {is_filled}: fields[{path!r}] = {value}")
    return code.returning(f"{identifier} or None, fields")


def _retweet(text: str, original: str) -> str:
    """A retweet's own text is cut short, whatever `truncated` says."""
    prefix = RETWEET_PREFIX.match(text)
    return prefix[0] + original if prefix else text
