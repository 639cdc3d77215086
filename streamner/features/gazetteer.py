"""Finds listed phrases in tweets, whatever their case, and inside hashtags."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamner.crf.spans import END, SPAN_COLUMNS, START, TWEET, TYPE
from streamner.features.attributes import Attribute, OfTweet, Resource
from streamner.features.keys import SEED, Keys, empty_index, mix, number_of, slot_of
from streamner.features.vocabulary import distinct_words
from streamner.features.words import LOWER_CASE
from streamner.jit import Ints, inner, kernel
from streamner.text.characters import DIGIT, KINDS, LETTER, LOWER, UPPER, Chars, Kinds
from streamner.text.scanner import AT, HASH, WIDE_HASH
from streamner.text.tokens import Tokens, tokenize

LONGEST_PHRASE = 6  # tokens, for a list that is an attribute
LONGEST_HASHTAG = 100  # characters; phrases are not looked for in a longer one
# A match is a span in characters, followed by the same span in tokens.
FIRST_TOKEN, END_TOKEN, MATCH_COLUMNS = range(SPAN_COLUMNS, SPAN_COLUMNS + 3)
# Where in its match a token is.
ALONE, OPENS, CONTINUES, CLOSES, WHOLE_HASHTAG, IN_HASHTAG, PLACES = range(7)
_HASHTAG_SEED = np.uint64(0x13198A2E03707344)


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Phrases, each of a kind numbered above 0. The longest match wins, from left to right."""

    phrases: Sequence[str]
    kinds: Ints
    longest: int = LONGEST_PHRASE

    @classmethod
    def of(cls, phrases: Sequence[str] | Mapping[str, str]) -> "Gazetteer":
        """From a plain list, or from a mapping of each phrase to its type."""
        types = list(phrases.values()) if isinstance(phrases, Mapping) else [""] * len(phrases)
        # By name, so that lists made from different folds agree.
        numbers = {name: 1 + zlib.crc32(name.encode()) // 4 for name in set(types)}
        return cls(list(phrases), np.array([numbers[name] for name in types], np.int64))

    def attributes(self, resources: Mapping[str, Resource]) -> dict[str, Attribute]:
        return {
            "match": OfTweet(self._column, needs=("lower",)),  # the kind, and the token's place
            "kind": OfTweet(
                lambda tokens, lower: self._column(tokens, lower) // PLACES, needs=("lower",)
            ),
        }

    def find(self, tokens: Tokens, lower: Keys) -> Ints:
        """The matches, in order. `lower` is the attribute of that name."""
        matches = np.empty((len(tokens.chars), MATCH_COLUMNS), np.int64)
        return matches[
            : _find(*tokens[:3], tokens.bounds, lower, self._index, KINDS, LOWER_CASE, matches)
        ]

    def _column(self, tokens: Tokens, lower: Keys) -> Keys:
        column = np.zeros(len(lower), np.uint64)
        _mark(self.find(tokens, lower), tokens.chars, tokens.starts, column)
        return column

    @cached_property
    def _index(self) -> Keys:
        tokens = tokenize(self.phrases)
        numbers, words = distinct_words(tokens)
        index = empty_index(len(numbers) + len(self.phrases))
        lower = words.lower.keys[numbers]
        _build(
            *tokens[:3], tokens.bounds, lower, self.kinds, self.longest, KINDS, LOWER_CASE, index
        )
        return index


# The index holds 2 * kind for a phrase, plus 1 if it is also the start of a longer one.
@kernel
def _build(
    text: Chars,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    lower: Keys,
    kinds: Ints,
    longest: int,
    classes: Kinds,
    lower_case: Chars,
    index: Keys,
) -> None:
    for phrase in range(len(kinds)):
        first, limit = bounds[phrase], bounds[phrase + 1]
        if 0 < limit - first <= longest:
            key, joined = SEED, _HASHTAG_SEED
            for token in range(first, limit):
                key = mix(
                    key, _token_key(text, starts[token], ends[token], lower[token], lower_case)
                )
                _note(index, key, 2 * kinds[phrase] if token == limit - 1 else 1)
                joined = _join(joined, text, starts[token], ends[token], classes, lower_case)
            if joined != _HASHTAG_SEED:
                _note(index, joined, 2 * kinds[phrase])


@inner
def _token_key(text: Chars, start: int, end: int, lower: np.uint64, lower_case: Chars) -> np.uint64:
    """Mentions are all one word to a model, but a list may name one."""
    if text[start] == AT:
        lower = SEED
        for at in range(start, end):
            lower = mix(lower, lower_case[text[at]])
    return lower


@inner
def _note(index: Keys, key: np.uint64, value: int) -> None:
    slot = slot_of(index, key)
    known = np.int64(index[slot, 1])
    index[slot, 0], index[slot, 1] = key, known | value if value == 1 or known < 2 else known


@inner
def _join(
    key: np.uint64, text: Chars, start: int, end: int, classes: Kinds, lower_case: Chars
) -> np.uint64:
    """A hashtag has only a phrase's letters and digits."""
    for at in range(start, end):
        if classes[text[at]] & (LETTER | DIGIT):
            key = mix(key, lower_case[text[at]])
    return key


@kernel
def _find(
    text: Chars,
    starts: Ints,
    ends: Ints,
    bounds: Ints,
    lower: Keys,
    index: Keys,
    classes: Kinds,
    lower_case: Chars,
    matches: Ints,
) -> int:
    count = 0
    for tweet in range(len(bounds) - 1):
        first, limit = bounds[tweet], bounds[tweet + 1]
        while first < limit:
            key, kind, end = SEED, 0, first + 1
            for token in range(first, limit):
                key = mix(
                    key, _token_key(text, starts[token], ends[token], lower[token], lower_case)
                )
                value = number_of(index, key)
                if value >= 2:
                    kind, end = value // 2, token + 1
                if value % 2 == 0:
                    break
            before, sign = count, text[starts[first]]
            if kind:
                matches[count, START], matches[count, END] = starts[first], ends[end - 1]
                matches[count, TYPE] = kind
                count += 1
            elif (sign == HASH or sign == WIDE_HASH) and ends[first] - starts[
                first
            ] <= LONGEST_HASHTAG:
                count = _in_hashtag(
                    text, starts[first], ends[first], index, classes, lower_case, matches, count
                )
            for match in range(before, count):
                matches[match, TWEET] = tweet
                matches[match, FIRST_TOKEN], matches[match, END_TOKEN] = first, end
            first = end
    return count


@inner
def _in_hashtag(
    text: Chars,
    sign: int,
    limit: int,
    index: Keys,
    classes: Kinds,
    lower_case: Chars,
    matches: Ints,
    count: int,
) -> int:
    """Match runs of the hashtag's words. One that is the whole hashtag includes the sign."""
    start = sign + 1
    while start < limit:
        key, kind, end = _HASHTAG_SEED, 0, 0
        if not classes[text[start]] & (LETTER | DIGIT):
            start += 1
            continue
        for at in range(start + 1, limit + 1):
            key = _join(key, text, at - 1, at, classes, lower_case)
            if at == limit or _word_ends(
                classes[text[at - 1]], classes[text[at]], classes[text[at + 1]]
            ):
                value = number_of(index, key)
                if value or end == 0:
                    kind, end = value // 2, at
        if kind:
            matches[count, START] = sign if start == sign + 1 and end == limit else start
            matches[count, END], matches[count, TYPE] = end, kind
            count += 1
        start = end
    return count


@inner
def _word_ends(before: int, here: int, after: int) -> bool:
    """As in New|Delhi, NYC|Marathon, Euro|2016 and new|_york."""
    if not before & (LETTER | DIGIT):
        return False
    if here & UPPER and before & LETTER:
        return bool(before & LOWER or after & LOWER)
    return not before & here & (LETTER | DIGIT)


@kernel
def _mark(matches: Ints, text: Chars, starts: Ints, column: Keys) -> None:
    for match in range(len(matches)):
        first, last = matches[match, FIRST_TOKEN], matches[match, END_TOKEN] - 1
        for token in range(first, last + 1):
            if first < last:
                place = OPENS if token == first else CLOSES if token == last else CONTINUES
            elif matches[match, START] > starts[token]:
                place = IN_HASHTAG
            else:
                place = WHOLE_HASHTAG if text[starts[token]] == HASH else ALONE
            column[token] = matches[match, TYPE] * PLACES + place
