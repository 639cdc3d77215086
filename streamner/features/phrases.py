"""Indexes phrases, and finds them among tokens and among the words of a hashtag."""

import numpy as np

from streamner.crf.spans import END, SPAN_COLUMNS, START, TWEET, TYPE
from streamner.features.keys import SEED, Keys, expect, expect_pair, mix, number_of, slot_of
from streamner.features.vocabulary import is_link
from streamner.features.words import key_of
from streamner.jit import Ints, inner, kernel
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

LONGEST_HASHTAG = 100  # characters; phrases are not looked for in a longer one
# A match is a span in characters, followed by the same span in tokens.
FIRST_TOKEN, END_TOKEN, MATCH_COLUMNS = range(SPAN_COLUMNS, SPAN_COLUMNS + 3)
_HASHTAG_SEED = np.uint64(0x13198A2E03707344)
_ANY_MENTION = np.uint64(0xA4093822299F31D0)
# In a hashtag, an accent or an Indic vowel sign belongs to its word as a small letter does.
CLASSES = KINDS.copy()
CLASSES[KINDS & (WORD | MODIFIER) == WORD | MODIFIER] = LETTER | LOWER


# The index holds 2 * kind for a phrase, plus 1 if it is also the start of a longer one.
# Links are all one word to a model, as mentions are, but a list names a particular one. Each
# therefore takes two steps, its class and then its spelling, and most end at the first.
@kernel
def index_phrases(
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
                start, end = starts[token], ends[token]
                word = _ANY_MENTION if text[start] == AT else lower[token]
                key = word if token == first else mix(key, word)
                if _has_class(text, start, end):
                    _note(index, key, 1)
                    key = _spell(key, text, start, end, lower_case)
                _note(index, key, 2 * kinds[phrase] if token == limit - 1 else 1)
                joined = _join(joined, text, start, end, classes, lower_case)
            if joined != _HASHTAG_SEED:
                _note(index, joined, 2 * kinds[phrase])


@inner
def _has_class(text: Chars, start: int, end: int) -> bool:
    return bool(text[start] == AT) or is_link(text, start, end)


@inner
def _spell(key: np.uint64, text: Chars, start: int, end: int, lower_case: Chars) -> np.uint64:
    for at in range(start, end):
        key = mix(key, lower_case[text[at]])
    return key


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
def find_phrases(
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
            expect(index, lower, first)
            expect_pair(index, lower, first)
            key, kind, end_token, last = SEED, 0, first + 1, 0
            for token in range(first, limit):
                start, end, so_far = starts[token], ends[token], key
                word = _ANY_MENTION if text[start] == AT else lower[token]
                key = word if token == first else mix(key, word)
                value = number_of(index, key)
                if value == 1 and _has_class(text, start, end):
                    key = _spell(key, text, start, end, lower_case)
                    value = number_of(index, key)
                elif value == 0 and token > first and _is_stops(text, start, end, classes):
                    end = start + 1  # "Acme Inc." ends inside the token ".,"
                    value = number_of(index, mix(so_far, key_of(text, start, end))) & ~1
                if value >= 2:
                    kind, end_token, last = value // 2, token + 1, end
                if value % 2 == 0:
                    break
            before, start = count, starts[first]
            hashtag = text[start] == HASH or text[start] == WIDE_HASH
            if kind:
                matches[count, START], matches[count, END] = start, last
                matches[count, TYPE] = kind
                count += 1
            elif hashtag and ends[first] - start <= LONGEST_HASHTAG:
                count = _in_hashtag(
                    text, start, ends[first], index, classes, lower_case, matches, count
                )
            for match in range(before, count):
                matches[match, TWEET] = tweet
                matches[match, FIRST_TOKEN], matches[match, END_TOKEN] = first, end_token
            first = end_token
    return count


@inner
def _is_stops(text: Chars, start: int, end: int, classes: Kinds) -> bool:
    return end - start > 1 and bool(classes[text[start]] & classes[text[start + 1]] & STOP)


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
