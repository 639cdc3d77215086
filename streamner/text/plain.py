"""Reads text as if it were typed plainly, and remembers where each character was written.

Styled and full-width letters become ordinary ones, an accent joins its letter, and what can't be
seen is left out. Unicode's NFKC does part of this, but it loses offsets and turns ™ into letters.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np

from streamner.cache.prepared import prepared
from streamner.jit import Ints, inner, kernel
from streamner.text.characters import (
    EMOJI,
    INVISIBLE,
    KINDS,
    LOWER,
    MODIFIER,
    STYLED,
    UPPER,
    WORD,
    Chars,
    Kinds,
    encode,
)

CODE_POINT_BITS = 21
FIRST_SHAPED_SCRIPT = 0x0590  # from Hebrew on, joiners are part of how words are spelled
SOFT_HYPHEN = 0xAD
STRIKES = "\u0305\u0332\u0333\u0334\u0335\u0336\u0337\u0338\u0359\u035f\u033e\u0489\u20dd\u20de"
LOOKALIKES = {"\u2010": "-", "\u2011": "-", "\u2800": " ", "\u3164": " ", "\uffa0": " "}
CJK_PUNCTUATION = encode("\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f")
_NOWHERE = np.empty(0, np.int64)


class Written(NamedTuple):
    """For each character that was left out or joined to another, the count of plain ones before it.

    It lies before a span that starts there. It lies inside a span that ends there only if it was
    joined, and then `ends` has one less.
    """

    starts: Ints
    ends: Ints


class _Spellings(NamedTuple):
    """A pair is a character and the one before it, or 0 for any, in the higher bits."""

    pairs: Ints  # sorted
    plain: Chars  # what each pair becomes; 0 if the character only decorates the one before it


def plain(chars: Chars, edges: Ints) -> tuple[Chars, Ints, Written]:
    """The plain characters, the same edges among them, and where each was written."""
    if not _has_any(chars, KINDS, STYLED | INVISIBLE):
        return chars, edges, Written(_NOWHERE, _NOWHERE)
    result = np.empty(len(chars), np.uint32)
    gone = Written(*np.empty((2, len(chars)), np.int64))
    size = _rewrite(chars, KINDS, _spellings(), result, gone)
    result.flags.writeable = False  # as `chars` is, so that kernels are compiled for one type
    count = len(chars) - size
    written = Written(gone.starts[:count].copy(), gone.ends[:count].copy())
    return result[:size], edges - (written.starts + np.arange(count)).searchsorted(edges), written


@inner
def written_span(written: Written, start: int, end: int) -> tuple[int, int]:
    """From a span of plain characters to the same span as it was written."""
    first = start + _count_below(written.starts, start + 1)
    return first, end + _count_below(written.ends, end) if end > start else first


@inner
def _count_below(rising: Ints, number: int) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < number else (low, middle)
    return low


@cache
def _spellings() -> _Spellings:
    return prepared("spellings", _list_spellings)


def _list_spellings() -> _Spellings:
    pairs: dict[tuple[str, str], str] = {}
    for char in map(chr, np.flatnonzero(KINDS & STYLED)):
        if len(spelled := LOOKALIKES.get(char) or _plain_letter(char)) == 1 and spelled != char:
            pairs["\0", char] = spelled
    pairs |= {("\0", strike): "\0" for strike in STRIKES}
    for char in map(chr, [*range(0xC0, 0x3100), *range(0xAC00, 0xD7A4)]):
        parts = unicodedata.normalize("NFD", char)
        for at in range(1, len(parts)):  # any of a letter's accents may be typed last
            base = unicodedata.normalize("NFC", parts[:at] + parts[at + 1 :])
            if len(base) == 1 and unicodedata.normalize("NFC", base + parts[at]) == char:
                pairs.setdefault((base, parts[at]), char)
    keys = np.array([ord(before) << CODE_POINT_BITS | ord(char) for before, char in pairs])
    order = keys.argsort()
    return _Spellings(keys[order], np.array(list(map(ord, pairs.values())), np.uint32)[order])


def _plain_letter(char: str) -> str:
    """Small capitals and white-on-black letters have no decomposition, but their names tell."""
    style, _, letter = unicodedata.name(char, "").rpartition(" ")
    if len(letter) == 1 and style == "LATIN LETTER SMALL CAPITAL":
        return letter.lower()
    if len(letter) == 1 and style.startswith("NEGATIVE"):
        return letter
    return unicodedata.normalize("NFKC", char)


@kernel
def _has_any(chars: Chars, kinds: Kinds, kind: int) -> bool:
    for char in chars:  # noqa: SIM110 (numba has no generators here)
        if kinds[char] & kind:
            return True
    return False


@kernel
def _rewrite(
    chars: Chars, kinds: Kinds, spellings: _Spellings, result: Chars, gone: Written
) -> int:
    size = 0
    for at in range(len(chars)):
        char = int(chars[at])
        if kinds[char] & (STYLED | INVISIBLE) and not _may_end_link(chars, at):
            before, last = int(result[size - 1]) if size else 0, at - size
            gone.starts[last] = gone.ends[last] = size
            if kinds[char] & INVISIBLE and not _shapes(char, before, kinds):
                continue
            char = _look_up(spellings, 0, char)
            joined = _look_up(spellings, before, char) if char else before
            if joined != char or not char:
                while before and last >= 0 and gone.ends[last] == size:  # and any in between
                    result[size - 1], gone.ends[last] = joined, size - 1
                    last -= 1
                continue
        result[np.uint64(size)] = char
        size += 1
    return size


@inner
def _may_end_link(chars: Chars, at: int) -> bool:
    """CJK punctuation straight after ASCII is no styling, and a link would run on through ours."""
    return at > 0 and ord(" ") < chars[at - 1] < 0x80 and chars[at] in CJK_PUNCTUATION


@inner
def _shapes(invisible: int, before: int, kinds: Kinds) -> bool:
    """Whether it changes how an emoji, or a word in a script such as Arabic, is drawn."""
    if kinds[before] & WORD:
        uncased = not kinds[before] & (UPPER | LOWER)
        return before >= FIRST_SHAPED_SCRIPT and uncased and invisible != SOFT_HYPHEN
    return bool(kinds[before] & (EMOJI | MODIFIER)) and not kinds[invisible] & WORD


@inner
def _look_up(spellings: _Spellings, before: int, char: int) -> int:
    pair = before << CODE_POINT_BITS | char
    at = _count_below(spellings.pairs[:-1], pair)
    return int(spellings.plain[at]) if spellings.pairs[at] == pair else char
