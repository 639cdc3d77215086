"""JSON escapes for half a surrogate pair, which a length limit has cut from its mate."""

import re

# Matches every escape, so that the "ud83c" after an escaped backslash is left alone.
ESCAPE = re.compile(
    rb"\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2})|.)",
    re.IGNORECASE,
)


def mend_surrogates(document: bytes) -> bytes:
    """Put U+FFFD for each."""
    if rb"\ud" not in document and rb"\uD" not in document:
        return document
    return ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], document)
