"""A list of phrases, which match in any case and inside hashtags."""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from streamner.features.attributes import Attribute, OfTweet
from streamner.features.keys import Keys
from streamner.features.phrases import PhraseIndex
from streamner.jit import Ints, Records, kernel
from streamner.text.characters import Chars
from streamner.text.scanner import HASH
from streamner.text.tokens import Tokens

LONGEST_PHRASE = 6  # tokens, for a list that is an attribute
# Where in its match a token is.
ALONE, OPENS, CONTINUES, CLOSES, WHOLE_HASHTAG, IN_HASHTAG, PLACES = range(7)
PLACE_BITS = 3  # the attribute `phrase` has the phrase, counted from 1, above its place
PLACE_MASK = np.uint64((1 << PLACE_BITS) - 1)


@dataclass(frozen=True, eq=False)
class Gazetteer:
    """Phrases, each of a kind numbered above 0. The longest match wins, from left to right.

    Each column gives every phrase another such number, and is an attribute like `match`.
    """

    phrases: Collection[str]
    kinds: Ints
    longest: int = LONGEST_PHRASE
    columns: Mapping[str, Ints] = field(default_factory=dict)
    _indexes: dict[bool, PhraseIndex] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, phrases: Sequence[str] | Mapping[str, str]) -> "Gazetteer":
        """From a plain list, or from a mapping of each phrase to its type."""
        types = list(phrases.values()) if isinstance(phrases, Mapping) else [""] * len(phrases)
        return cls(list(phrases), numbered(types))

    def attributes(self) -> dict[str, Attribute]:
        """Each joins a number to the token's place in its match, but for `kind`."""
        found: dict[str, Attribute] = {
            "phrase": OfTweet(self._phrases, needs=("lower",)),
            "kind": OfTweet(lambda tokens, match: match // PLACES, needs=(".match",)),
        }
        for column, name in enumerate(["match", *self.columns]):
            found[name] = OfTweet(partial(_column, self._table, column), needs=(".phrase",))
        return found

    @cached_property
    def _table(self) -> NDArray[np.uint32]:
        """[phrase, column], below a row for no phrase. A phrase's numbers share a cache line."""
        table = np.column_stack([self.kinds, *self.columns.values()]).astype(np.uint32)
        return np.pad(table, ((1, 0), (0, 0)))

    def find(self, tokens: Tokens, lower: Keys) -> Records:
        """Each MATCH, in order. `lower` is the attribute of that name."""
        return self.index(tokens.splits_compounds).find(tokens, lower)

    def index(self, splits_compounds: bool) -> PhraseIndex:
        """Phrases are split as the texts are."""
        if splits_compounds not in self._indexes:
            index = PhraseIndex(list(self.phrases), splits_compounds, self.longest)
            self._indexes[splits_compounds] = index
        return self._indexes[splits_compounds]

    def _phrases(self, tokens: Tokens, lower: Keys) -> Keys:
        column = np.zeros(len(lower), np.uint64)
        _mark(self.find(tokens, lower), tokens.chars, tokens.starts, column)
        return column


def numbered(names: Sequence[str]) -> Ints:
    """A number above 0 for each. It depends on the name alone, so that all lists agree."""
    numbers = {name: 1 + zlib.crc32(name.encode()) // 4 for name in set(names)}
    return np.array([numbers[name] for name in names], np.int64)


def _column(table: NDArray[np.uint32], column: int, tokens: Tokens, phrases: Keys) -> Keys:
    values = np.empty(len(phrases), np.uint64)
    _renumber(phrases, table, column, values)
    return values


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
            column[token] = (match["phrase"] + 1) << PLACE_BITS | place


@kernel
def _renumber(phrases: Keys, table: NDArray[np.uint32], column: int, values: Keys) -> None:
    for token in range(len(phrases)):
        phrase, place = phrases[token] >> np.uint64(PLACE_BITS), phrases[token] & PLACE_MASK
        values[token] = table[phrase, column] * np.uint64(PLACES) + place
