"""Numbers the distinct words, so that what depends only on a word is worked out once.

Here a token becomes a word: every URL is one word, and so is every mention unless the model
reads them. A hyphen inside a compound is another word than a dash. Curly quotes and HTML escapes,
on which corpora and live posts differ, are undone.
"""

import os

import numpy as np

from streamner.features.keys import (
    SEED,
    Index,
    Keys,
    empty_index,
    expect,
    keep_first,
    mix,
    number_of,
    slot_of,
)
from streamner.features.words import Words
from streamner.jit import Ints, Rows, inner, kernel
from streamner.lanes import LANES, has, weighed
from streamner.text.characters import Chars, encode
from streamner.text.scanner import AMPERSAND, AT, DOT, ESCAPES, HYPHEN, SLASH, one_of
from streamner.text.tokens import Tokens

URL, MENTION, JOINT = encode("http://"), encode("@user"), encode("\N{HYPHEN}")
# Pairs of what is written and what it is read as. An escape goes by its first letter.
UNESCAPED = encode('a&l<g>q"')
STRAIGHTENED = encode("\u2018'\u2019'\u201c\"\u201d\"")
SMALL_W = ord("w")
ROOM_FOR_A_CLASS = len(URL) + 1
_SALT = np.frombuffer(os.urandom(8 * LANES), np.uint64)  # so that nobody can write two alike


class Vocabulary:
    """Words count from 1. It holds `capacity` of them, and its owner makes room in time."""

    def __init__(self, capacity: int, reads_mentions: bool) -> None:
        self.capacity = capacity
        self.size = 0
        self._reads_mentions = reads_mentions
        self._index = empty_index(capacity)

    def keep_first(self, count: int) -> None:
        self.size = min(count, self.size)
        keep_first(self._index, self.size)

    def add(self, tokens: Tokens) -> tuple[Rows, Words]:
        """Each token's number, and the words that were not here before, in order of number."""
        count = len(tokens.starts)
        numbers, edges = np.empty(count, np.int32), np.empty(count + 1, np.int64)
        keys = np.empty(count, np.uint64)
        chars = np.empty(len(tokens.chars) + ROOM_FOR_A_CLASS * count, np.uint32)
        new = _number(
            tokens.chars,
            tokens.starts,
            tokens.ends,
            self._reads_mentions,
            self._index,
            self.size,
            _SALT,
            keys,
            numbers,
            chars,
            edges,
        )
        self.size += new
        return numbers, Words(chars[: edges[new]], edges[: new + 1])


def distinct_words(tokens: Tokens, reads_mentions: bool = False) -> tuple[Rows, Words]:
    """Each token's position among the batch's distinct words, and those words."""
    numbers, words = Vocabulary(len(tokens.starts), reads_mentions).add(tokens)
    return numbers - 1, words


@kernel
def _number(
    text: Chars,
    starts: Ints,
    ends: Ints,
    reads_mentions: bool,
    index: Index,
    size: int,
    salt: Keys,
    keys: Keys,
    numbers: Rows,
    chars: Chars,
    edges: Ints,
) -> int:
    for token in range(len(starts)):
        source, start, end = _as_read(text, starts, ends, token, reads_mentions)
        keys[token] = _quick_key(source, start, end, salt)
    new = edges[0] = 0
    for token in range(len(starts)):
        expect(index, keys, token)
        numbers[token] = number_of(index, keys[token])
        if numbers[token] == 0:
            source, start, end = _as_read(text, starts, ends, token, reads_mentions)
            edges[new + 1] = _spell(source, start, end, chars, edges[new])
            new += 1
            entry, numbers[token] = index[slot_of(index, keys[token])], size + new
            entry["key"], entry["number"] = keys[token], size + new
    return new


@inner
def _quick_key(text: Chars, start: int, end: int, salt: Keys) -> np.uint64:
    """Unlike `key_of` it takes most words in one step, and holds only in this process."""
    key = mix(SEED, end - start)
    for first in range(start, end, LANES):
        key = mix(key, weighed(text, first, min(first + LANES, end), salt))
    return key


@inner
def _as_read(
    text: Chars, starts: Ints, ends: Ints, token: int, reads_mentions: bool
) -> tuple[Chars, int, int]:
    start, end = starts[token], ends[token]
    if is_link(text, start, end):
        return URL, 0, len(URL)
    if end - start > 1 and text[start] == AT and not reads_mentions:
        return MENTION, 0, len(MENTION)
    lone_hyphen = text[start] == HYPHEN and end - start == 1 and 0 < token < len(starts) - 1
    if lone_hyphen and ends[token - 1] == start and starts[token + 1] == end:
        return JOINT, 0, len(JOINT)
    return text, start, end


@inner
def is_link(text: Chars, start: int, end: int) -> bool:
    """It has a slash after a scheme or a host's dot, or it starts with www."""
    if end - start <= LANES:
        marked = has(text, start, end, DOT) | has(text, start, end, SLASH)
        if not marked & (end - start >= len(URL)):  # one branch, which most words take
            return False
    dotted = False
    for at in range(start + 1, end - 1):
        if text[at] == SLASH:
            return bool(text[at + 1] == SLASH or (dotted and text[at - 1] > AT))
        if text[at] == DOT:
            dotted = True
            if at == start + 3 and text[start] == text[start + 1] == text[start + 2] == SMALL_W:
                return True
    return False


@inner
def _spell(text: Chars, at: int, end: int, chars: Chars, size: int) -> int:
    while at < end:
        chars[size], after = text[at], at + 1
        if text[at] == AMPERSAND and one_of(text, at, ESCAPES) > at:
            chars[size], after = _swap(text[after] | 32, UNESCAPED), one_of(text, at, ESCAPES)
        elif text[at] > 127:
            chars[size] = _swap(text[at], STRAIGHTENED)
        size, at = size + 1, after
    chars[size] = 0
    return size + 1


@inner
def _swap(char: int, pairs: Chars) -> int:
    for at in range(0, len(pairs), 2):
        if pairs[at] == char:
            return np.int64(pairs[at + 1])  # type: ignore[return-value]
    return char
