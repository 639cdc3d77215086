"""Tells Mastodon's followers-only and direct statuses, even in bytes that we can't parse."""

import re

# A field and its value, in JSON that was serialised any number of times or as Python prints it.
_VISIBILITY = rb"""[vV]isibility(?:\\*+["']\s*+:|=)"""
PRIVATE_FIELD = re.compile(_VISIBILITY + rb"""[\s\\u"']++(?i:private|direct)\b""")
NOT_PUBLIC_FIELD = re.compile(_VISIBILITY + rb"""\s*+u?\\*+["'](?i:(?!public|unlisted)[a-z])""")
TEXT_FIELD = re.compile(rb"""(?:[cC]ontent|[tT]ext)(?:\\*+["']\s*+:|=)""")
# One line of an indented status, whose audience is on another.
CONTENT_LINE = re.compile(rb'\s*+"content" ?: ?"')
# Avro has no names, only each string after its length. A status's content is in paragraphs.
PRIVATE_IN_AVRO = re.compile(rb"\x0cdirect|\x0eprivate")
PUBLIC_IN_A_FRAME = re.compile(rb'\x0cpublic|\x10unlisted|isibility":\s*+"(?:public|unlisted)"')


def is_private(visibility: object) -> bool:
    """For a post of any source, in which the field may also mean something else."""
    return str(visibility).strip().lower() in ("private", "direct")


def is_not_public(visibility: object) -> bool:
    """For a status. Mastodon's relatives have further audiences, such as "list" and "local"."""
    return str(visibility).strip().lower() not in ("public", "unlisted", "")


def holds_private(content: bytes) -> bool:
    """Whether there is a private status anywhere in it, or a piece of what may be one."""
    if b"isibility" in content:
        is_status = b"acct" in content or b"spoiler_text" in content
        hidden = PRIVATE_FIELD.search(content) or (is_status and NOT_PUBLIC_FIELD.search(content))
        if hidden and TEXT_FIELD.search(content):
            return True
    return CONTENT_LINE.match(content) is not None


def may_hold_private_avro(content: bytes) -> bool:
    """The same, for a framed payload whose schema we don't have.

    An enum is only a number there, so a status must show that it is public.
    """
    return b"<p>" in content and bool(
        PRIVATE_IN_AVRO.search(content) or not PUBLIC_IN_A_FRAME.search(content)
    )
