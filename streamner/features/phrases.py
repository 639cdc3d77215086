"""Indexes phrases, and finds them among tokens and among the words of a hashtag.

The index is a trie kept in a hash table. A run of tokens has one key, made by mixing each token's
word into the key of the run before it. The key's number packs two facts:

    bit 0          GOES_ON: a longer phrase starts with this run
    higher bits    the phrase that is this run, counted from 1, or 0 if there is none

A phrase has a further key, of only its letters and digits, for hashtags. The table is far larger
than the processor's cache, so a small set of bits stands before it. It has three for each key, and
three for the first two tokens of each phrase. Most tokens get no further than that.

Links are all one word to a model, as mentions are, but a list names a particular one. Each
therefore takes two steps, its class and then its spelling, and most end at the first.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamner.cache.prepared import prepared
from streamner.features.keys import (
    SEED,
    Index,
    Keys,
    empty_index,
    expect,
    fetch,
    mix,
    number_of,
    slot_of,
)
from streamner.features.vocabulary import distinct_words, is_link
from streamner.features.words import LOWER_CASE, key_of
from streamner.jit import Ints, Records, Rows, inner, kernel, record_type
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
from streamner.text.scanner import AT, DOLLAR, DOT, HASH
from streamner.text.tokens import Tokens, tokenize

LONGEST_HASHTAG = 100  # characters; phrases are not looked for in a longer one
# Start and end count characters. A match by letters ignores the phrase's spaces and punctuation.
MATCH = record_type("start end first_token end_token phrase by_letters")
UNSPACED = 1 << 30  # a kind that an alphabet may give to the letters of scripts without spaces
GOES_ON, PHRASE_SHIFT = 1, 1
_ITS_OWN = 1  # mixed into a key, so that its own bits are not those of an opening
PHRASES_AT_ONCE = 5_000
BITS_FOR_A_PHRASE = 32
AHEAD = 12  # openings, between asking memory for an entry and reading it
_HASHTAG_SEED = np.uint64(0x13198A2E03707344)
_ANY_MENTION = np.uint64(0xA4093822299F31D0)
_NO_LIMITS = np.empty(0, np.int64)

Bits = NDArray[np.int64]


class Alphabet(NamedTuple):
    """Tables by code point."""

    kinds: Kinds
    lower: Chars


def _kinds_in_hashtags() -> Kinds:
    """An accent or an Indic vowel sign belongs to its word as a small letter does."""
    return np.where(KINDS & (WORD | MODIFIER) == WORD | MODIFIER, LETTER | LOWER, KINDS)


ALPHABET = Alphabet(prepared("kinds-in-hashtags", _kinds_in_hashtags), LOWER_CASE)


class Trie(NamedTuple):
    entries: Index
    bits: Bits


class PhraseIndex:
    def __init__(self, phrases: Sequence[str], splits_compounds: bool, longest: int) -> None:
        """Of equal phrases the first is found. Those of over `longest` tokens are left out."""
        batches = (
            tokenize(phrases[first : first + PHRASES_AT_ONCE], splits_compounds)
            for first in range(0, len(phrases), PHRASES_AT_ONCE)
        )
        keyed = ((tokens, lower_keys(tokens)) for tokens in batches)
        self.trie = build_trie(keyed, len(phrases), longest, ALPHABET, handles=False)

    def find(self, tokens: Tokens, lower: Keys) -> Records:
        return find_phrases(tokens, lower, self.trie, ALPHABET, False, _NO_LIMITS)


def lower_keys(tokens: Tokens) -> Keys:
    positions, words = distinct_words(tokens)
    return words.lower.keys[positions]


def build_trie(
    batches: Iterable[tuple[Tokens, Keys]],
    phrases: int,
    longest: int,
    alphabet: Alphabet,
    handles: bool,
) -> Trie:
    """From this many phrases in all, each batch with its `lower_keys`.

    With `handles`, the letters of @Acme or Acme+ stand for Acme, if that is a phrase too.
    """
    bits = np.zeros(1 << (BITS_FOR_A_PHRASE * phrases // 64).bit_length(), np.int64)
    runs, earlier = [], 0
    for tokens, lower in batches:
        _note_openings(tokens, lower, alphabet, bits)
        most = 2 * len(lower) + len(tokens.bounds)  # two steps a token, a hashtag a phrase
        keys, numbers = np.empty(most, np.uint64), np.empty(most, np.int32)
        count = _list_runs(tokens, lower, earlier, longest, alphabet, handles, keys, numbers)
        runs.append((keys[:count].copy(), numbers[:count].copy()))
        earlier += len(tokens.bounds) - 1
    trie = Trie(empty_index(_count_distinct([keys for keys, _ in runs])), bits)
    for keys, numbers in runs:
        _enter(keys[numbers > 0], numbers[numbers > 0], trie)
    for keys, numbers in runs:
        _enter(keys[numbers < 0], -numbers[numbers < 0], trie)
    return trie


def find_phrases(
    tokens: Tokens, lower: Keys, trie: Trie, alphabet: Alphabet, handles: bool, limits: Ints
) -> Records:
    """The longest phrase at each place, from left to right.

    With `handles`, a phrase's letters also match as a whole mention or cashtag. Where `limits` is
    above 0 for a token, a match that starts there ends before the token of that number.
    """
    matches = np.empty(len(tokens.chars), MATCH)
    places = np.empty(len(lower) + 1, np.int64)
    return matches[: _find(tokens, lower, trie, alphabet, handles, limits, places, matches)]


def _count_distinct(batches: list[Keys]) -> int:
    keys = np.concatenate([np.empty(0, np.uint64), *batches])
    keys.sort()
    return 1 + int(np.count_nonzero(keys[1:] != keys[:-1]))


@kernel
def _list_runs(
    phrases: Tokens,
    lower: Keys,
    earlier: int,
    longest: int,
    alphabet: Alphabet,
    handles: bool,
    keys: Keys,
    numbers: Rows,
) -> int:
    """A number is negative if its key is to be entered last, and so gives way to any other."""
    text, count = phrases.chars, 0
    for phrase in range(len(phrases.bounds) - 1):
        first, limit = phrases.bounds[phrase], phrases.bounds[phrase + 1]
        if not 0 < limit - first <= longest:
            continue
        key, joined, whole = SEED, _HASHTAG_SEED, (earlier + phrase + 1) << PHRASE_SHIFT
        for token in range(first, limit):
            start, end = phrases.starts[token], phrases.ends[token]
            key = mix(key, _word(text, start, lower[token]))
            if _has_class(text, start, end):
                keys[count], numbers[count] = key, GOES_ON
                count += 1
                key = _spell(key, text, start, end, alphabet)
            keys[count], numbers[count] = key, whole if token == limit - 1 else GOES_ON
            count += 1
            joined = _join(joined, text, start, end, alphabet)
        if joined != _HASHTAG_SEED:
            gives_way = handles and (text[phrases.starts[first]] == AT or limit - first > 1)
            keys[count], numbers[count] = joined, -whole if gives_way else whole
            count += 1
    return count


@kernel
def _enter(keys: Keys, numbers: Rows, trie: Trie) -> None:
    index = trie.entries
    for at in range(len(keys)):
        _set_bits(trie.bits, mix(keys[at], _ITS_OWN))
        expect(index, keys, at)
        entry = index[slot_of(index, keys[at])]
        entry["key"] = keys[at]
        if numbers[at] == GOES_ON or not entry["number"] >> PHRASE_SHIFT:
            entry["number"] |= numbers[at]


@kernel
def _note_openings(phrases: Tokens, lower: Keys, alphabet: Alphabet, bits: Bits) -> None:
    text, starts = phrases.chars, phrases.starts
    for phrase in range(len(phrases.bounds) - 1):
        first, limit = phrases.bounds[phrase], phrases.bounds[phrase + 1]
        if first < limit:
            key, second = mix(SEED, lower[first]), first + 1
            # A mention or a stop may be matched by another word than its own.
            if (
                second < limit
                and text[starts[second]] != AT
                and not alphabet.kinds[text[starts[second]]] & STOP
            ):
                key = mix(key, lower[second])
            _set_bits(bits, key)


@inner
def _bits_of(bits: Bits, key: Any) -> tuple[int, int]:
    """An item of the array, and three bits in it."""
    key = np.int64(key)
    three = 1 << (key & 63) | 1 << (key >> 6 & 63) | 1 << (key >> 12 & 63)
    return key >> 18 & (len(bits) - 1), three


@inner
def _set_bits(bits: Bits, key: np.uint64) -> None:
    item, own = _bits_of(bits, key)
    bits[item] |= own


@inner
def _has_bits(bits: Bits, key: np.uint64) -> bool:
    item, own = _bits_of(bits, key)
    return bool(bits[np.uint64(item)] & own == own)


@inner
def _number(trie: Trie, key: np.uint64) -> int:
    return number_of(trie.entries, key) if _has_bits(trie.bits, mix(key, _ITS_OWN)) else 0


@inner
def _word(text: Chars, start: int, lower: np.uint64) -> np.uint64:
    return _ANY_MENTION if text[start] == AT else lower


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
def _find(
    tokens: Tokens,
    lower: Keys,
    trie: Trie,
    alphabet: Alphabet,
    handles: bool,
    limits: Ints,
    places: Ints,
    matches: Records,
) -> int:
    text, starts, last = tokens.chars, tokens.starts, len(lower) - 1
    hopeful = 0
    for token in range(len(lower)):  # without a branch, which could not be foreseen
        one, sign = mix(SEED, lower[token]), text[starts[token]]
        two = mix(one, lower[min(token + 1, last)])
        opens = _has_bits(trie.bits, one) | _has_bits(trie.bits, two)
        places[hopeful] = token
        hopeful += opens | (sign == HASH) | (sign == AT) | (sign == DOLLAR)
    count = line = done = 0
    for turn in range(hopeful):
        later = places[min(turn + AHEAD, hopeful - 1)]
        one = mix(SEED, lower[later])
        fetch(trie.entries, one)
        fetch(trie.entries, mix(one, lower[min(later + 1, last)]))
        first = places[turn]
        if first < done:
            continue
        while tokens.lines[line] <= first:
            line += 1
        before, start, end = count, starts[first], tokens.ends[first]
        limit = limits[first] if len(limits) and limits[first] else tokens.lines[line]
        count += _longest(tokens, lower, first, limit, trie, alphabet, matches[count])
        if count > before:
            done = matches[before]["end_token"]
        elif text[start] == HASH and end - start <= LONGEST_HASHTAG:
            count = _in_hashtag(text, start, end, trie, alphabet, matches, count)
        elif handles and (text[start] == AT or text[start] == DOLLAR):
            count += _as_handle(text, start, end, trie, alphabet, matches[count])
        if first >= done:
            for match in matches[before:count]:
                match["first_token"], match["end_token"], match["by_letters"] = first, first + 1, 1
    return count


@inner
def _longest(
    tokens: Tokens,
    lower: Keys,
    first: int,
    limit: int,
    trie: Trie,
    alphabet: Alphabet,
    match: Any,
) -> bool:
    """Fill in the longest match that starts at this token, if there is one."""
    text, key, found = tokens.chars, SEED, False
    for token in range(first, limit):
        start, end, so_far = tokens.starts[token], tokens.ends[token], key
        key = mix(key, _word(text, start, lower[token]))
        number = _number(trie, key)
        if number == GOES_ON and _has_class(text, start, end):
            key = _spell(key, text, start, end, alphabet)
            number = _number(trie, key)
        elif number == 0 and token > first and _is_stops(text, start, end, alphabet):
            end = start + 1  # "Acme Inc." ends inside the token ".,"
            number = _number(trie, mix(so_far, key_of(text, start, end))) & ~GOES_ON
        if number >> PHRASE_SHIFT:
            match["start"], match["end"] = tokens.starts[first], end
            match["first_token"], match["end_token"] = first, token + 1
            match["by_letters"] = 0
            match["phrase"], found = (number >> PHRASE_SHIFT) - 1, True
        if not number & GOES_ON:
            break
    return found


@inner
def _is_stops(text: Chars, start: int, end: int, alphabet: Alphabet) -> bool:
    kinds = alphabet.kinds
    return end - start > 1 and bool(kinds[text[start]] & kinds[text[start + 1]] & STOP)


@inner
def _in_hashtag(
    text: Chars,
    sign: int,
    limit: int,
    trie: Trie,
    alphabet: Alphabet,
    matches: Records,
    count: int,
) -> int:
    """Match runs of the hashtag's words. One that is the whole hashtag includes the sign."""
    start, kinds = sign + 1, alphabet.kinds
    while start < limit:
        key, found, end = _HASHTAG_SEED, 0, 0
        if not kinds[text[start]] & (LETTER | DIGIT):
            start += 1
            continue
        for at in range(start + 1, limit + 1):
            key = _join(key, text, at - 1, at, alphabet)
            if at == limit or _word_ends(kinds[text[at - 1]], kinds[text[at]], kinds[text[at + 1]]):
                number = _number(trie, key)
                if number or end == 0:
                    found, end = number >> PHRASE_SHIFT, at
        if found:
            match = matches[count]
            match["start"] = sign if start == sign + 1 and end == limit else start
            match["end"], match["phrase"] = end, found - 1
            count += 1
        start = end
    return count


@inner
def _as_handle(
    text: Chars, sign: int, limit: int, trie: Trie, alphabet: Alphabet, match: Any
) -> bool:
    """Match all of a cashtag or mention, or failing that, all that comes before its host."""
    host = sign + 1
    while host < limit and text[host] != DOT and text[host] != AT:
        host += 1
    for end in (limit, host):
        found = _number(trie, _join(_HASHTAG_SEED, text, sign, end, alphabet)) >> PHRASE_SHIFT
        if found:
            match["start"], match["end"], match["phrase"] = sign, end, found - 1
        if found or host == limit:
            break
    return found > 0


@inner
def parts_letters(before: int, here: int) -> bool:
    """In a script without spaces, a word may end at any letter that has all its marks."""
    return bool((before | here) & UNSPACED) and not here & MODIFIER


@inner
def _word_ends(before: int, here: int, after: int) -> bool:
    """As in New|Delhi, NYC|Marathon, Euro|2016 and new|_york."""
    if not before & (LETTER | DIGIT):
        return False
    if parts_letters(before, here):
        return True
    if here & UPPER and before & LETTER:
        return bool(before & LOWER or after & LOWER)
    return not before & here & (LETTER | DIGIT)
