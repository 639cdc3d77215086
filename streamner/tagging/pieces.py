"""Cuts tokens into the pieces that a listed name may be made of.

A compound parts at its hyphens, whether or not the model's tokens do, and a script without spaces
parts at every letter. Names and texts are cut alike, so that whole pieces can be compared.
"""

from functools import cache

import numpy as np
import regex

from streamner.features.keys import Keys
from streamner.features.phrases import ALPHABET, UNSPACED, Alphabet, lower_keys, parts_letters
from streamner.features.vocabulary import is_link
from streamner.jit import Ints, inner, kernel
from streamner.text.characters import KINDS, MODIFIER, WORD, Chars, Kinds, decode
from streamner.text.scanner import AT, DOT, HYPHEN
from streamner.text.tokens import Tokens

# Korean has spaces, but none between a name and its particle.
_SCRIPTS = "Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"
_FIRST_UNSPACED, _LAST_UNSPACED = 0x0E00, 0x3FFFF


@cache
def alphabet() -> Alphabet:
    """One that marks the letters of those scripts."""
    kinds = (ALPHABET.kinds | KINDS & MODIFIER).astype(KINDS.dtype)
    scripts = "".join(rf"\p{{scx={script}}}" for script in _SCRIPTS)
    everything = decode(np.arange(_LAST_UNSPACED + 1, dtype=np.uint32))
    for run in regex.finditer(f"[{scripts}]+", everything, pos=_FIRST_UNSPACED):
        kinds[run.start() : run.end()] |= UNSPACED
    return ALPHABET._replace(kinds=kinds)


def cut(tokens: Tokens, lower: Keys) -> tuple[Tokens, Keys]:
    """The pieces as tokens, and the key of each in lower case."""
    starts, ends, parents = np.empty((3, len(tokens.chars)), np.int64)
    count = _cut(tokens, alphabet().kinds, starts, ends, parents)
    if count == len(lower):
        return tokens, lower
    starts, ends, parents = starts[:count], ends[:count], parents[:count]
    new = np.flatnonzero(ends - starts != (tokens.ends - tokens.starts)[parents])
    lower = lower[parents]
    lower[new] = lower_keys(tokens._replace(starts=starts[new], ends=ends[new]))
    bounds, lines = parents.searchsorted(tokens.bounds), parents.searchsorted(tokens.lines)
    return tokens._replace(starts=starts, ends=ends, bounds=bounds, lines=lines), lower


@kernel
def _cut(tokens: Tokens, kinds: Kinds, starts: Ints, ends: Ints, parents: Ints) -> int:
    text, count = tokens.chars, 0
    odd = 0  # the next character that may call for a cut; most tokens end before it
    for token in range(len(tokens.starts)):
        start, end = tokens.starts[token], tokens.ends[token]
        if odd < start:
            odd = start
        while odd < len(text) and text[odd] < _FIRST_UNSPACED and text[odd] != HYPHEN:
            odd += 1
        if odd < end and kinds[text[start]] & WORD and not _is_address(text, start, end):
            for at in range(start + 1, end):
                before, here = text[at - 1], text[at]
                if before == HYPHEN or here == HYPHEN or parts_letters(kinds[before], kinds[here]):
                    starts[count], ends[count], parents[count] = start, at, token
                    start, count = at, count + 1
        starts[count], ends[count], parents[count] = start, end, token
        count += 1
    return count


@inner
def _is_address(text: Chars, start: int, end: int) -> bool:
    for at in range(start, end - 1):
        if text[at] == AT or (text[at] == DOT and text[at + 1] > AT):
            return True
    return is_link(text, start, end)
