"""A list of phrases, which match in any case and inside hashtags."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from streamner.features.attributes import Attribute, OfTweet
from streamner.features.keys import Index, Keys
from streamner.features.phrases import find_phrases, index_phrases
from streamner.features.vocabulary import distinct_words
from streamner.jit import Ints, Records, kernel
from streamner.text.characters import Chars
from streamner.text.scanner import HASH
from streamner.text.tokens import Tokens, tokenize

LONGEST_PHRASE = 6  # tokens, for a list that is an attribute
# Where in its match a token is.
ALONE, OPENS, CONTINUES, CLOSES, WHOLE_HASHTAG, IN_HASHTAG, PLACES = range(7)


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

    def attributes(self) -> dict[str, Attribute]:
        return {
            "match": OfTweet(self._column, needs=("lower",)),  # the kind, and the token's place
            "kind": OfTweet(
                lambda tokens, lower: self._column(tokens, lower) // PLACES, needs=("lower",)
            ),
        }

    def find(self, tokens: Tokens, lower: Keys) -> Records:
        """Each MATCH, in order. `lower` is the attribute of that name."""
        return find_phrases(tokens, lower, self._index)

    def _column(self, tokens: Tokens, lower: Keys) -> Keys:
        column = np.zeros(len(lower), np.uint64)
        _mark(self.find(tokens, lower), tokens.chars, tokens.starts, column)
        return column

    @cached_property
    def _index(self) -> Index:
        tokens = tokenize(self.phrases)
        numbers, words = distinct_words(tokens)
        return index_phrases(tokens, words.lower.keys[numbers], self.kinds, self.longest)


@kernel
def _mark(matches: Records, text: Chars, starts: Ints, column: Keys) -> None:
    for match in matches:
        first, last = match["first_token"], match["end_token"] - 1
        for token in range(first, last + 1):
            if first < last:
                place = OPENS if token == first else CLOSES if token == last else CONTINUES
            elif match["start"] > starts[token]:
                place = IN_HASHTAG
            else:
                place = WHOLE_HASHTAG if text[starts[token]] == HASH else ALONE
            column[token] = match["kind"] * PLACES + place
