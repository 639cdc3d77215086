"""Tells Mastodon's followers-only and direct statuses, even in bytes that we can't parse."""

import re

PRIVATE = ("private", "direct")
# A field and its value, in JSON that was serialised any number of times or as Python prints it.
PRIVATE_FIELD = re.compile(rb"""[vV]isibility(?:\\*+["']\s*+:|=)[\s\\u"']++(?i:private|direct)\b""")
TEXT_FIELD = re.compile(rb"""(?:[cC]ontent|[tT]ext)(?:\\*+["']\s*+:|=)""")


def holds_private(content: bytes) -> bool:
    """Whether there is a private status anywhere in it."""
    return b"isibility" in content and bool(
        PRIVATE_FIELD.search(content) and TEXT_FIELD.search(content)
    )
