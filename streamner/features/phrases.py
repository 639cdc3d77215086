"""Indexes phrases, and finds them among tokens and among the words of a hashtag.

The index is a trie kept in a hash table. A run of tokens has one key, made by mixing each token's
word into the key of the run before it. The key's number packs two facts:

    bit 0          GOES_ON: a longer phrase starts with this run
    higher bits    the kind of the phrase that is this run, or 0 if there is none

So most tokens cost one look-up, which finds 0. A phrase has a further key, of only its letters and
digits, for hashtags.

Links are all one word to a model, as mentions are, but a list names a particular one. Each
therefore takes two steps, its class and then its spelling, and most end at the first.
"""

from typing import NamedTuple

import numpy as np

from streamner.features.keys import (
    SEED,
    Index,
    Keys,
    empty_index,
    expect,
    expect_pair,
    mix,
    number_of,
    slot_of,
)
from streamner.features.vocabulary import is_link
from streamner.features.words import LOWER_CASE, key_of
from streamner.jit import Ints, Records, inner, kernel, record_type
from streamner.text.characters import (
    DIGIT,
    KINDS,
    LETTER,
    LOWER,
    MODIFIER,
    STOP,
    UPPER,
    WORD,
    Chars,
    Kinds,
)
from streamner.text.scanner import AT, HASH, WIDE_HASH
from streamner.text.tokens import Tokens

LONGEST_HASHTAG = 100  # characters; phrases are not looked for in a longer one
MATCH = record_type("start end first_token end_token kind")  # start and end count characters
GOES_ON, KIND_SHIFT = 1, 1
_HASHTAG_SEED = np.uint64(0x13198A2E03707344)
_ANY_MENTION = np.uint64(0xA4093822299F31D0)


class Alphabet(NamedTuple):
    """Tables by code point."""

    kinds: Kinds
    lower: Chars


_ALPHABET = Alphabet(KINDS.copy(), LOWER_CASE)
# In a hashtag, an accent or an Indic vowel sign belongs to its word as a small letter does.
_ALPHABET.kinds[KINDS & (WORD | MODIFIER) == WORD | MODIFIER] = LETTER | LOWER


def index_phrases(phrases: Tokens, lower: Keys, kinds: Ints, longest: int) -> Index:
    """Of equal phrases the first keeps its kind. Those of over `longest` tokens are left out."""
    most = 2 * len(lower) + len(kinds)  # two steps for each token, and a hashtag for each phrase
    keys, numbers = np.empty(most, np.uint64), np.empty(most, np.int64)
    count = _list_runs(phrases, lower, kinds, longest, _ALPHABET, keys, numbers)
    index = empty_index(count)
    _enter(keys[:count], numbers, index)
    return index


def find_phrases(tokens: Tokens, lower: Keys, index: Index) -> Records:
    """The longest phrase at each place, from left to right."""
    matches = np.empty(len(tokens.chars), MATCH)
    return matches[: _find(tokens, lower, index, _ALPHABET, matches)]


@kernel
def _list_runs(
    phrases: Tokens,
    lower: Keys,
    kinds: Ints,
    longest: int,
    alphabet: Alphabet,
    keys: Keys,
    numbers: Ints,
) -> int:
    text, count = phrases.chars, 0
    for phrase in range(len(kinds)):
        first, limit = phrases.bounds[phrase], phrases.bounds[phrase + 1]
        if not 0 < limit - first <= longest:
            continue
        key, joined, whole = SEED, _HASHTAG_SEED, kinds[phrase] << KIND_SHIFT
        for token in range(first, limit):
            start, end = phrases.starts[token], phrases.ends[token]
            word = _ANY_MENTION if text[start] == AT else lower[token]
            key = word if token == first else mix(key, word)
            if _has_class(text, start, end):
                keys[count], numbers[count] = key, GOES_ON
                count += 1
                key = _spell(key, text, start, end, alphabet)
            keys[count], numbers[count] = key, whole if token == limit - 1 else GOES_ON
            count += 1
            joined = _join(joined, text, start, end, alphabet)
        if joined != _HASHTAG_SEED:
            keys[count], numbers[count] = joined, whole
            count += 1
    return count


@kernel
def _enter(keys: Keys, numbers: Ints, index: Index) -> None:
    for at in range(len(keys)):
        expect(index, keys, at)
        entry = index[slot_of(index, keys[at])]
        entry["key"] = keys[at]
        if numbers[at] == GOES_ON or not entry["number"] >> KIND_SHIFT:
            entry["number"] |= numbers[at]


@inner
def _has_class(text: Chars, start: int, end: int) -> bool:
    return bool(text[start] == AT) or is_link(text, start, end)


@inner
def _spell(key: np.uint64, text: Chars, start: int, end: int, alphabet: Alphabet) -> np.uint64:
    for at in range(start, end):
        key = mix(key, alphabet.lower[text[at]])
    return key


@inner
def _join(key: np.uint64, text: Chars, start: int, end: int, alphabet: Alphabet) -> np.uint64:
    """A hashtag has only a phrase's letters and digits."""
    for at in range(start, end):
        if alphabet.kinds[text[at]] & (LETTER | DIGIT):
            key = mix(key, alphabet.lower[text[at]])
    return key


@kernel
def _find(tokens: Tokens, lower: Keys, index: Index, alphabet: Alphabet, matches: Records) -> int:
    text, starts, ends, count = tokens.chars, tokens.starts, tokens.ends, 0
    for chain in range(len(tokens.bounds) - 1):
        first, limit = tokens.bounds[chain], tokens.bounds[chain + 1]
        while first < limit:
            expect(index, lower, first)
            expect_pair(index, lower, first)
            key, kind, end_token, last = SEED, 0, first + 1, 0
            for token in range(first, limit):
                start, end, so_far = starts[token], ends[token], key
                word = _ANY_MENTION if text[start] == AT else lower[token]
                key = word if token == first else mix(key, word)
                number = number_of(index, key)
                if number == GOES_ON and _has_class(text, start, end):
                    key = _spell(key, text, start, end, alphabet)
                    number = number_of(index, key)
                elif number == 0 and token > first and _is_stops(text, start, end, alphabet):
                    end = start + 1  # "Acme Inc." ends inside the token ".,"
                    number = number_of(index, mix(so_far, key_of(text, start, end))) & ~GOES_ON
                if number >> KIND_SHIFT:
                    kind, end_token, last = number >> KIND_SHIFT, token + 1, end
                if not number & GOES_ON:
                    break
            before, start = count, starts[first]
            hashtag = text[start] == HASH or text[start] == WIDE_HASH
            if kind:
                match = matches[count]
                match["start"], match["end"], match["kind"] = start, last, kind
                count += 1
            elif hashtag and ends[first] - start <= LONGEST_HASHTAG:
                count = _in_hashtag(text, start, ends[first], index, alphabet, matches, count)
            for at in range(before, count):
                matches[at]["first_token"], matches[at]["end_token"] = first, end_token
            first = end_token
    return count


@inner
def _is_stops(text: Chars, start: int, end: int, alphabet: Alphabet) -> bool:
    kinds = alphabet.kinds
    return end - start > 1 and bool(kinds[text[start]] & kinds[text[start + 1]] & STOP)


@inner
def _in_hashtag(
    text: Chars,
    sign: int,
    limit: int,
    index: Index,
    alphabet: Alphabet,
    matches: Records,
    count: int,
) -> int:
    """Match runs of the hashtag's words. One that is the whole hashtag includes the sign."""
    start, kinds = sign + 1, alphabet.kinds
    while start < limit:
        key, kind, end = _HASHTAG_SEED, 0, 0
        if not kinds[text[start]] & (LETTER | DIGIT):
            start += 1
            continue
        for at in range(start + 1, limit + 1):
            key = _join(key, text, at - 1, at, alphabet)
            if at == limit or _word_ends(kinds[text[at - 1]], kinds[text[at]], kinds[text[at + 1]]):
                number = number_of(index, key)
                if number or end == 0:
                    kind, end = number >> KIND_SHIFT, at
        if kind:
            match = matches[count]
            match["start"] = sign if start == sign + 1 and end == limit else start
            match["end"], match["kind"] = end, kind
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
