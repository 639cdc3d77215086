"""Computes a set of features: the columns that training and tagging share."""

import difflib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamner.errors import UsageError
from streamner.features.attributes import BUILT_IN, Attribute, OfTweet, OfWord, Resource, Vector
from streamner.features.feature import Feature
from streamner.features.keys import ABSENT, Keys, Rows, mix
from streamner.features.vocabulary import distinct_words
from streamner.features.words import Words
from streamner.jit import Ints, kernel
from streamner.text.tokens import Tokens

# Columns of `Extractor.dense`, which has a row for each vector feature.
OFFSET, FIRST_DIMENSION, DIMENSIONS, FIRST_WEIGHT = range(4)


class Columns(NamedTuple):
    keys: Keys  # [token, sparse feature]
    words: Rows  # each token's row in `vectors`
    vectors: NDArray[np.int8]  # [distinct word, dimension]


class Combiner:
    """Gives the value of each feature a key that no other feature's value has."""

    def __init__(self, features: Sequence[Feature], columns: Sequence[str], shift: bool) -> None:
        parts = [part for feature in features for part in feature.parts]
        self._columns = np.array([columns.index(part.attribute) for part in parts], np.int64)
        self._offsets = np.array([part.offset * shift for part in parts], np.int64)
        self._edges = np.cumsum([0, *(len(feature.parts) for feature in features)])
        self._seeds = Words.of([str(feature) for feature in features]).keys

    def __call__(self, values: Keys, bounds: Ints) -> Keys:
        keys = np.empty((values.shape[1], len(self._seeds)), np.uint64)
        _combine(values, bounds, self._columns, self._offsets, self._edges, self._seeds, keys)
        return keys


class Extractor:
    """Only the attributes that these features name are ever computed."""

    def __init__(
        self, features: Sequence[Feature], resources: Mapping[str, Resource], reads_mentions: bool
    ) -> None:
        self.reads_mentions = reads_mentions
        used = {p.attribute: _resolve(p.attribute, resources) for f in features for p in f.parts}
        self.of_tweet = {name: a for name, a in used.items() if isinstance(a, OfTweet)}
        used |= {name: BUILT_IN[name] for a in self.of_tweet.values() for name in a.needs}
        self.of_word = {name: a for name, a in used.items() if isinstance(a, OfWord)}
        self._vectors = {name: a for name, a in used.items() if isinstance(a, Vector)}

        self.vector_features = [f for f in features if self._is_vector(f)]
        self.sparse_features = [f for f in features if not self._is_vector(f)]
        self.dense, self.dense_rows = self._lay_out_vectors()
        self._combine = Combiner(self.sparse_features, [*self.of_word, *self.of_tweet], shift=True)

    def columns(self, tokens: Tokens) -> Columns:
        numbers, words = distinct_words(tokens, self.reads_mentions)
        values = np.empty((len(self.of_word) + len(self.of_tweet), len(numbers)), np.uint64)
        values[: len(self.of_word)] = self.word_values(words)[:, numbers]
        self.add_tweet_values(tokens, list(self.of_word), values)
        return Columns(self._combine(values, tokens.bounds), numbers, self.word_vectors(words))

    def word_values(self, words: Words) -> Keys:
        values = np.empty((len(self.of_word), len(words)), np.uint64)
        for row, attribute in enumerate(self.of_word.values()):
            values[row] = attribute.compute(words)
        return values

    def word_vectors(self, words: Words) -> NDArray[np.int8]:
        vectors = [vector.compute(words) for vector in self._vectors.values()]
        return np.concatenate(vectors, axis=1) if vectors else np.empty((len(words), 0), np.int8)

    def add_tweet_values(self, tokens: Tokens, names: list[str], values: Keys) -> None:
        """Fill the rows of `values` that follow those of the named word attributes."""
        for row, attribute in enumerate(self.of_tweet.values(), len(names)):
            needed = [values[names.index(name)] for name in attribute.needs]
            values[row] = attribute.compute(tokens, *needed)

    def _is_vector(self, feature: Feature) -> bool:
        vector = any(part.attribute in self._vectors for part in feature.parts)
        if vector and len(feature.parts) > 1:
            raise UsageError(f"{feature} joins a vector to another attribute: use a cluster.")
        return vector

    def _lay_out_vectors(self) -> tuple[Ints, int]:
        """A vector feature has a row of weights for each dimension, in order of feature."""
        sizes = {name: vector.dimensions for name, vector in self._vectors.items()}
        firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
        layout, rows = [], 0
        for name, offset in (feature.parts[0] for feature in self.vector_features):
            layout.append((offset, firsts[name], sizes[name], rows))
            rows += sizes[name]
        return np.array(layout, np.int64).reshape(-1, 4), rows


def _resolve(name: str, resources: Mapping[str, Resource]) -> Attribute:
    owner = name.rpartition(".")[0]
    known = BUILT_IN
    if owner in resources:
        known = {f"{owner}.{x}": a for x, a in resources[owner].attributes(resources).items()}
    if name not in known:
        nearest = difflib.get_close_matches(name, [*known, *resources], 1, cutoff=0)[0]
        raise UsageError(f"There is no attribute {name!r}; the nearest name is {nearest!r}.")
    return known[name]


@kernel
def _combine(
    values: Keys, bounds: Ints, columns: Ints, offsets: Ints, edges: Ints, seeds: Keys, keys: Keys
) -> None:
    for tweet in range(len(bounds) - 1):
        first, limit = bounds[tweet], bounds[tweet + 1]
        for feature in range(len(seeds)):
            for token in range(first, limit):
                keys[token, feature] = seeds[feature]
            for part in range(edges[feature], edges[feature + 1]):
                column, offset = columns[part], offsets[part]
                for token in range(first, limit):
                    key = keys[token, feature]
                    value = (
                        values[column, token + offset]
                        if first <= token + offset < limit
                        else ABSENT
                    )
                    keys[token, feature] = mix(key, value) if key and value else ABSENT
