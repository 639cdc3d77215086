"""Which language a post is marked as."""

import re
from functools import lru_cache

from langcodes import Language

from streamner.formats.posts.values import MISSING

# Twitter marks posts of only links, hashtags or emoji with private codes such as qme, and art.
UNDETERMINED = re.compile(r"und|zxx|mul|mis|art|q[a-z]{2}")
LANGUAGE_CODE = re.compile(r"([a-z]{2,3})(?:[-_].*)?")


@lru_cache(1024)
def language_of(code: str) -> str | None:
    """The language of a tag such as en-GB or eng, or None if it names none."""
    tag = LANGUAGE_CODE.fullmatch(code.strip().lower())
    if code.strip() in MISSING or not tag or UNDETERMINED.fullmatch(tag[1]):
        return None
    return Language.get(tag[1]).prefer_macrolanguage().language
