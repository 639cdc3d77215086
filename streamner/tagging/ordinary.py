"""Tells rare names from those that are also ordinary words, and judges each use of the latter."""

from typing import Any, NamedTuple

import numpy as np

from streamner.features.keys import SEED, Keys, build_index, look_up, mix
from streamner.features.lexicon import Lexicon
from streamner.jit import Ints, Records, inner, kernel
from streamner.model.directory import load_model
from streamner.model.model import Model
from streamner.text.characters import DIGIT, KINDS, LETTER, LOWER, UPPER, Chars, Kinds
from streamner.text.scanner import AT, DOLLAR, HASH, HYPHEN
from streamner.text.tokens import Tokens

# A name is as ordinary as the least ordinary of its words. Zorblax, Paris and Target are one each.
RARE, FAMILIAR, ORDINARY = range(3)
COMMON_WORDS = 50_000
# Steps of a lexicon's `capitals`: too little evidence, and capitalised 80% and 95% of the time.
UNSEEN, MOSTLY_CAPITALISED, ALWAYS_CAPITALISED = 1, 7, 8
# The model's confidence that protects a longer name, and that needs no support from the case.
SURE, CONVINCED = 0.5, 0.8
LONGEST_ACRONYM = 3

TRAITS = np.dtype(
    [("spelling", "u8"), *((x, "u1") for x in ["tier", "words", "capitals", "letters", "mention"])]
)


class Spelling(NamedTuple):
    key: np.uint64  # of the letters and digits, in their case
    letters: int
    capitals: int


class CommonWords:
    """From the model's statistics of capitals, or from the shipped model's if it has none."""

    def __init__(self, model: Model) -> None:
        lexicon = _with_capitals(model) or _with_capitals(load_model())
        assert lexicon
        words = lexicon.words.first(COMMON_WORDS)
        self._index, self._steps = build_index(words.keys), lexicon.columns["capitals"]

    def traits(self, names: Tokens, lower: Keys) -> Records:
        """The TRAITS of each name."""
        traits = np.empty(len(names.bounds) - 1, TRAITS)
        _describe(names, self._steps[look_up(self._index, lower)].astype(np.int64), KINDS, traits)
        return traits


def _with_capitals(model: Model) -> Lexicon | None:
    lexicons = (x for x in model.resources.values() if isinstance(x, Lexicon))
    return next((lexicon for lexicon in lexicons if "capitals" in lexicon.columns), None)


@kernel
def _describe(names: Tokens, steps: Ints, kinds: Kinds, traits: Records) -> None:
    text = names.chars
    for number in range(len(traits)):
        name, first, limit = traits[number], names.bounds[number], names.bounds[number + 1]
        words = highest = 0
        rare = mention = False
        for token in range(first, limit):
            opening = text[names.starts[token]]
            mention |= opening == AT
            if kinds[opening] & (LETTER | DIGIT):
                words, highest = words + 1, max(highest, steps[token])
                rare |= steps[token] <= UNSEEN or not kinds[opening] & (UPPER | LOWER | DIGIT)
            else:  # whoever lists #Apple or @Apple means just that
                rare |= opening == AT or opening == HASH or opening == DOLLAR
        # Words that are mostly capitalised seldom meet by chance.
        proper = highest >= (MOSTLY_CAPITALISED if words > 1 else ALWAYS_CAPITALISED)
        name["tier"] = RARE if rare or not words else FAMILIAR if proper else ORDINARY
        start, end = (names.starts[first], names.ends[limit - 1]) if first < limit else (0, 0)
        name["spelling"], name["letters"], name["capitals"] = spelling_of(text, start, end, kinds)
        name["words"], name["mention"] = words, mention


@inner
def spelling_of(text: Chars, start: int, end: int, kinds: Kinds) -> Spelling:
    key, letters, capitals = SEED, 0, 0
    for at in range(start, end):
        if kinds[text[at]] & (LETTER | DIGIT):
            key, letters = mix(key, text[at]), letters + 1
            capitals += kinds[text[at]] & UPPER != 0
    return Spelling(key, letters, capitals)


@inner
def is_meant(
    name: Any, match: Any, tokens: Tokens, kinds: Kinds, nearby: Records, foreign: bool
) -> bool:
    """Whether a match is the name. `nearby` has the model's findings that overlap it."""
    text, start, end = tokens.chars, match["start"], match["end"]
    if name["tier"] == RARE or text[start] == AT or text[start] == DOLLAR:
        return True
    in_hashtag = text[tokens.starts[match["first_token"]]] == HASH
    confidence = 0.0
    for finding in nearby:
        if finding["start"] == start and finding["end"] == end:
            confidence = finding["confidence"]
        elif not in_hashtag and _is_longer(finding, match) and finding["confidence"] >= SURE:
            return False
    if name["tier"] == FAMILIAR:
        return True

    written = spelling_of(text, start, end, kinds)
    own_case = written.capitals > 0 and (written.key == name["spelling"] or not name["capitals"])
    if in_hashtag and name["words"] > 1:
        return bool(own_case or text[start] == HASH)
    if in_hashtag:  # where every word has a capital
        return bool(text[start] == HASH and (own_case or confidence >= CONVINCED))
    if not own_case:
        is_acronym = name["capitals"] == name["letters"] <= LONGEST_ACRONYM
        return confidence >= CONVINCED and not is_acronym
    if confidence >= CONVINCED or name["words"] > 1 or foreign:
        return True
    return _stands_out(match, written.capitals, tokens, kinds)


@inner
def _is_longer(finding: Any, match: Any) -> bool:
    return bool(finding["end"] - finding["start"] > match["end"] - match["start"])


@inner
def _stands_out(match: Any, capitals: int, tokens: Tokens, kinds: Kinds) -> bool:
    """Whether its capitals are the writer's choice, and not those of a sentence or a headline."""
    first, limit, text = match["first_token"], match["end_token"], tokens.chars
    line = np.searchsorted(tokens.lines, first, side="right")
    if not kinds[text[match["start"]]] & UPPER:  # as in 3M
        return True
    opening = tokens.lines[line - 1]
    if first > opening + 1 and text[match["start"] - 1] == HYPHEN:  # as in anti-Apple
        first -= 1
    before = kinds[text[tokens.starts[first - 1]]] if first > opening else 0
    after = kinds[text[tokens.starts[limit]]] if limit < tokens.lines[line] else 0
    if _has_no_case(before) or _has_no_case(after):
        return True
    shouted = before & UPPER and kinds[text[tokens.starts[first - 1] + 1]] & UPPER  # LOVE IT
    return (
        bool(before & LOWER or (capitals > 1 and after & LOWER and not shouted))
        and not after & UPPER
    )


@inner
def _has_no_case(kind: int) -> bool:
    return kind & (LETTER | UPPER | LOWER) == LETTER
