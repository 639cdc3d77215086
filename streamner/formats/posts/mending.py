"""What common programs write into JSON, though strict parsers refuse it."""

import re

# Matches every escape, so that the "ud83c" after an escaped backslash is left alone.
ESCAPE = re.compile(
    rb"\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<half>ud[89a-f][0-9a-f]{2})|.)",
    re.IGNORECASE,
)
# Python and pandas write these numbers. Strings match too, so as to be passed over.
NOT_FINITE = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|(NaN|-?Infinity)')


def mended(document: bytes) -> bytes:
    """With null for each NaN, and whole characters only."""
    if b"NaN" in document or b"Infinity" in document:
        document = NOT_FINITE.sub(lambda found: b"null" if found[1] else found[0], document)
    return mend_surrogates(document)


def mend_surrogates(document: bytes) -> bytes:
    """Put U+FFFD for each half of a surrogate pair that a length limit cut from its mate."""
    if rb"\ud" not in document and rb"\uD" not in document:
        return document
    return ESCAPE.sub(lambda escape: rb"\ufffd" if escape["half"] else escape[0], document)
