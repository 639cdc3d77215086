"""The words of a batch of posts, and which of them are written as names are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamner.features.attributes import CAPITALISED, CAPITALS, SMALL, case, place
from streamner.features.keys import Keys
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import Tokens, tokenize

BUCKETS = 1 << 22  # words are counted by hash, in fixed memory
MOSTLY = 0.7


class PostWords(NamedTuple):
    tokens: Tokens
    keys: Keys  # of each token in lower case; all links are one word, and so are all mentions
    cases: Keys

    @classmethod
    def of(cls, texts: Sequence[str], splits_compounds: bool = False) -> "PostWords":
        tokens = tokenize(texts, splits_compounds)
        numbers, words = distinct_words(tokens)
        return cls(tokens, words.lower.keys[numbers], case(words)[numbers])

    def per_post(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sums of a value for each token."""
        totals = np.concatenate([np.zeros(1, values.dtype), np.cumsum(values)])
        return np.diff(totals[self.tokens.bounds])


class NameCounts:
    """A name is a word that is mostly capitalised, where it does not begin a post."""

    def __init__(self) -> None:
        self._seen, self._capitalised = np.zeros((2, BUCKETS), np.int32)

    def add(self, words: PostWords) -> None:
        tokens, keys, cases = words
        inside = (place(tokens) % 2 == 0) & np.isin(cases, [SMALL, CAPITALISED, CAPITALS])
        np.add.at(self._seen, keys[inside] % BUCKETS, np.int32(1))
        np.add.at(self._capitalised, keys[inside & (cases != SMALL)] % BUCKETS, np.int32(1))

    def of(self, words: PostWords) -> NDArray[np.int32]:
        """For each token, how often it was seen if it is a name, and otherwise 0."""
        buckets = words.keys % BUCKETS
        seen = self._seen[buckets]
        return np.where(self._capitalised[buckets] > MOSTLY * seen, seen, 0)
