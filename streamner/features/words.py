"""A column of words, with the string operations that attributes are written in."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from streamner.cache.prepared import prepared
from streamner.features.keys import ABSENT, SEED, Keys, mix
from streamner.jit import Ints, inner, kernel
from streamner.text.characters import (
    DIGIT,
    EMOJI,
    FLAG,
    KINDS,
    LETTER,
    UPPER,
    Chars,
    Kinds,
    decode,
    encode,
)
from streamner.text.plain import plain
from streamner.text.scanner import HASH
from streamner.text.tokens import pack

WHOLE = 1 << 30


def _alphabet(*replacements: tuple[int, str]) -> Chars:
    """A translation that keeps each character unless one of these kinds replaces it."""
    table = np.arange(len(KINDS), dtype=np.uint32)
    for kind, replacement in replacements:
        table[KINDS & kind > 0] = ord(replacement)
    return table


def _lower_case() -> Chars:
    """One character for one, unlike `str.lower`, which lengthens a dotted capital I."""
    table, capitals = _alphabet(), np.flatnonzero(KINDS & UPPER)
    table[capitals] = encode("".join(chr(capital).lower()[0] for capital in capitals))
    return table


def _shapes() -> Chars:
    return _alphabet((LETTER, "x"), (UPPER, "X"), (DIGIT, "d"), (EMOJI | FLAG, "e"))


LOWER_CASE, SHAPES = prepared("lower-case", _lower_case), prepared("shapes", _shapes)


class Words(Collection[str]):
    """Operations give a key, or a number, for each word."""

    def __init__(self, chars: Chars, edges: Ints) -> None:
        self.chars = chars
        self.edges = edges  # word n is chars[edges[n] : edges[n + 1] - 1]
        self.memo: dict[object, Any] = {}  # for what resources work out about these words

    @classmethod
    def of(cls, words: Sequence[str]) -> "Words":
        chars, edges = pack(words)
        return cls(chars.copy(), edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __iter__(self) -> Iterator[str]:
        return iter(self.strings())

    def __contains__(self, word: object) -> bool:
        return word in self.strings()

    def strings(self) -> list[str]:
        text, edges = decode(self.chars), self.edges.tolist()
        return [text[start : end - 1] for start, end in pairwise(edges)]

    def first(self, count: int) -> "Words":
        return Words(self.chars, self.edges[: count + 1])

    def translate(self, table: Chars) -> "Words":
        return Words(table.take(self.chars), self.edges)

    @cached_property
    def lower(self) -> "Words":
        return self.translate(LOWER_CASE)

    @cached_property
    def shape(self) -> "Words":
        """McCoy2 becomes XxXxxd."""
        return self.translate(SHAPES)

    @cached_property
    def length(self) -> Ints:
        return self.edges[1:] - self.edges[:-1] - 1

    @cached_property
    def keys(self) -> Keys:
        return self._keys()

    @cached_property
    def keys_without_hash(self) -> Keys:
        return self._keys(skip=HASH)

    def prefix(self, size: int) -> Keys:
        return self._keys(size)

    def suffix(self, size: int) -> Keys:
        return self._keys(-size)

    def squeezed(self, repeats: int) -> Keys:
        """The word with every run of one character cut to this many."""
        return self._keys(repeats=repeats)

    def count(self, kind: int, start: int = 0, end: int = WHOLE) -> Ints:
        """How many characters of this kind each word[start:end] has."""
        counts = np.empty(len(self), np.int64)
        _count(self.chars, self.edges, KINDS, kind, start, end, counts)
        return counts

    def has(self, character: str) -> np.ndarray:
        found = np.concatenate([[0], np.cumsum(self.chars == ord(character))])
        return np.diff(found[self.edges]) > 0

    def _keys(self, size: int = 0, repeats: int = WHOLE, skip: int = -1) -> Keys:
        keys = np.empty(len(self.edges) - 1, np.uint64)
        _hash(self.chars, self.edges, size, repeats, skip, keys)
        return keys


def as_matched(names: Sequence[str]) -> list[str]:
    """In plain small letters, as a gazetteer compares them. `str.lower` differs for İ and Σ."""
    chars, edges, _ = plain(*pack(names))
    return Words(chars, edges).lower.strings()


@inner
def key_of(chars: Chars, start: int, end: int) -> np.uint64:
    key = SEED
    for at in range(start, end):
        key = mix(key, chars[at])
    return key


@kernel
def _hash(chars: Chars, edges: Ints, size: int, repeats: int, skip: int, keys: Keys) -> None:
    """The key of each word's first `size` characters, its last if negative, or all of it if 0."""
    for word in range(len(keys)):
        start, end = edges[word], edges[word + 1] - 1
        key = SEED if abs(size) <= end - start else ABSENT
        if key != ABSENT:
            start, end = end + size if size < 0 else start, start + size if size > 0 else end
            run = 0
            for at in range(start + (chars[start] == skip), end):
                run = run + 1 if at > start and chars[at] == chars[at - 1] else 1
                if run <= repeats:
                    key = mix(key, chars[at])
        keys[word] = key


@kernel
def _count(
    chars: Chars, edges: Ints, kinds: Kinds, kind: int, start: int, end: int, counts: Ints
) -> None:
    for word in range(len(counts)):
        counts[word] = 0
        for at in range(edges[word] + start, min(edges[word] + end, edges[word + 1] - 1)):
            counts[word] += kinds[chars[at]] & kind != 0
