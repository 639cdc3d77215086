"""Text as arrays of code points, and what kind of character each one is."""

import numpy as np
import regex
from numpy.typing import NDArray

from streamner.cache.prepared import prepared

Chars = NDArray[np.uint32]
Kinds = NDArray[np.uint32]

SPACE, UPPER, LOWER, LETTER, DIGIT, WORD, HANDLE = (1 << bit for bit in range(7))
EMOJI, FLAG, MODIFIER, APOSTROPHE, STOP, EYES, MOUTH, LINK = (1 << bit for bit in range(7, 15))
LINE_BREAK, STYLED, INVISIBLE = (1 << bit for bit in range(15, 18))

LINE_BREAKS = "\n\v\f\r\x85\u2028\u2029"
_CJK = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}"

_PATTERNS = {
    # With the invisible ones that part words in the scripts where `plain` keeps them.
    SPACE: r"[\s\p{Cc}\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]",
    UPPER: r"[\p{Lu}\p{Lt}]",
    LOWER: r"\p{Ll}",
    LETTER: r"\p{L}",
    DIGIT: r"\p{Nd}",
    WORD: r"[[\p{L}\p{M}\p{Nd}_\xad\u200c]--[\u2139\u20e3\ufe0e\ufe0f]]",
    HANDLE: r"[A-Za-z0-9_]",
    EMOJI: r"\p{Extended_Pictographic}",
    FLAG: r"\p{Regional_Indicator}",
    MODIFIER: r"[\p{M}\p{Emoji_Modifier}]",
    APOSTROPHE: r"['`\u2019]",
    STOP: r"""[.,!?:;"'\u2018\u2019\u201c\u201d\u2026]""",
    EYES: r"[:;=]",
    MOUTH: r"[()\[\]/\\|*DPpOo3]",
    LINK: r"""[[!-~\p{L}\p{M}\p{Nd}]--["<>%s]]""" % _CJK,  # noqa: UP031
    LINE_BREAK: f"[{LINE_BREAKS}]",
    # What may have a plain form, or may join the character before it.
    STYLED: r"[[\p{dt=Font}\p{dt=Wide}\p{dt=Narrow}\p{NFC_QC=M}\p{NFC_QC=N}\u0300-\u036f\u0489"
    r"\u20dd\u20de\u2010\u2011\u2800\u3164\u24b6-\u24e9\U0001f130-\U0001f189"
    r"[\p{sc=Latin}&&[\p{Ll}\p{Lm}]&&[\u0250-\u02e4\u1d00-\u1dbf\u2071-\u209c\u2c7d\ua730-\ua7af]]]"
    r"--\u2139]",  # which is an emoji
    INVISIBLE: r"[\p{Default_Ignorable_Code_Point}--[\u3164\uffa0]]",
}
_FIRST_TWO_PLANES = 0x20000


def encode(text: str) -> Chars:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def decode(chars: Chars) -> str:
    return chars.tobytes().decode("utf-32-le", "surrogatepass")


def _classify() -> Kinds:
    kinds = np.zeros(0x110000, np.uint32)
    alphabet = decode(np.arange(_FIRST_TWO_PLANES, dtype=np.uint32))
    for kind, pattern in _PATTERNS.items():
        for run in regex.finditer(pattern + "+", alphabet, regex.VERSION1):
            kinds[run.start() : run.end()] |= kind
    kinds[_FIRST_TWO_PLANES:0x40000] = LETTER | WORD  # rare ideographs
    kinds[0xE0020:0xE01F0] = MODIFIER | INVISIBLE  # regional flags' tags, and variation selectors
    kinds[0xE0001] = INVISIBLE
    return kinds


KINDS = prepared("kinds", _classify)
