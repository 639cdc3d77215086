"""A table of what is known about words: lists, clusters, statistics and vectors."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamner.crf.scores import VECTOR_SCALE
from streamner.features.attributes import Attribute, OfTweet, OfWord, Vector
from streamner.features.keys import Index, Keys, build_index, expect, number_of
from streamner.features.words import Words
from streamner.jit import Ints, Rows, kernel
from streamner.text.tokens import Tokens

MOST_VOTES = 3  # more are not told apart


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Each column is an attribute: whole numbers (0 says nothing), or a matrix of vectors.

    A word is looked for as it is written, then in lower case, then without a hashtag's sign.
    A column of bytes, such as `theme`, also gives `theme_of_post`: the value that most words of the
    post have, and how many of them.
    """

    words: Words
    columns: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, words: Iterable[str], **columns: NDArray[Any]) -> "Lexicon":
        """Vectors should have lengths near 1; they are kept to a byte a number."""
        packed = {name: _pack(column) for name, column in columns.items()}
        return cls(Words.of(list(words)), packed)

    def attributes(self) -> dict[str, Attribute]:
        found: dict[str, Attribute] = {"listed": OfWord(lambda words: self.rows(words) > 0)}
        for name, column in self.columns.items():
            values = partial(self._values, column)
            found[name] = OfWord(values) if column.ndim == 1 else Vector(values, column.shape[1])
            if column.dtype == np.uint8:
                found[f"{name}_of_post"] = OfTweet(_prevailing, needs=(f".{name}",))
        return found

    def rows(self, words: Words) -> Rows:
        """Each word's row, from 1, or 0. Remembered, since several columns ask for it."""
        if self not in words.memo:
            rows = words.memo[self] = np.empty(len(words), np.int32)
            _first_found(
                self.index, words.keys, words.lower.keys, words.lower.keys_without_hash, rows
            )
        found: Rows = words.memo[self]
        return found

    def _values(self, column: NDArray[Any], words: Words) -> NDArray[Any]:
        return column.take(self.rows(words), axis=0)

    @cached_property
    def index(self) -> Index:
        return build_index(self.words.keys)


def _pack(column: NDArray[Any]) -> NDArray[Any]:
    """In the smallest type, below a row of zeros for the words that are not listed."""
    if column.ndim == 2:
        column = np.clip(np.round(column / VECTOR_SCALE), -127, 127).astype(np.int8)
    else:
        column = column.astype(np.min_scalar_type(int(column.max(initial=0))))
    return np.concatenate([np.zeros((1, *column.shape[1:]), column.dtype), column])


def _prevailing(tokens: Tokens, values: Keys) -> Keys:
    result = np.empty(len(values), np.uint64)
    _vote(tokens.bounds, values, np.zeros(256, np.int64), result)
    return result


@kernel
def _vote(bounds: Ints, values: Keys, votes: Ints, result: Keys) -> None:
    for post in range(len(bounds) - 1):
        own, winner = values[bounds[post] : bounds[post + 1]], 0
        for value in own:
            if value:
                votes[value] += 1
                winner = np.int64(value) if votes[value] > votes[winner] else winner  # type: ignore[assignment]
        verdict = 1 + winner * MOST_VOTES + min(votes[winner], MOST_VOTES)
        for token in range(len(own)):
            votes[own[token]], result[bounds[post] + token] = 0, verdict


@kernel
def _first_found(index: Index, written: Keys, lower: Keys, bare: Keys, rows: Rows) -> None:
    for word in range(len(rows)):
        expect(index, written, word)
        expect(index, lower, word)
        rows[word] = number_of(index, written[word])
        if rows[word] == 0 and lower[word] != written[word]:
            rows[word] = number_of(index, lower[word])
        if rows[word] == 0 and bare[word] != lower[word]:
            rows[word] = number_of(index, bare[word])
