"""Computes a set of features: the columns that training and tagging share."""

import difflib
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamner.crf.scores import DENSE_FEATURE, Vectors
from streamner.errors import UsageError
from streamner.features.attributes import BUILT_IN, Attribute, OfTweet, OfWord, Source, Vector
from streamner.features.feature import Feature
from streamner.features.keys import ABSENT, Keys, mix
from streamner.features.vocabulary import distinct_words
from streamner.features.words import Words
from streamner.jit import Ints, Records, Rows, inner, kernel
from streamner.text.tokens import Tokens


class Columns(NamedTuple):
    keys: Keys  # [token, sparse feature]
    words: Rows  # each token's row in `vectors`
    vectors: Vectors  # [distinct word, dimension]


class Combiner:
    """Gives the value of each feature a key that no other feature's value has."""

    def __init__(self, features: Sequence[Feature], columns: Sequence[str], shift: bool) -> None:
        parts = [part for feature in features for part in feature.parts]
        self._columns = np.array([columns.index(part.attribute) for part in parts], np.int64)
        self._offsets = np.array([part.offset * shift for part in parts], np.int64)
        self._edges = np.cumsum([0, *(len(feature.parts) for feature in features)])
        self._seeds = Words.of([str(feature) for feature in features]).keys

    def __call__(self, values: Keys, bounds: Ints) -> Keys:
        """From [attribute, token] to [feature, token]."""
        keys = np.empty((len(self._seeds), values.shape[1]), np.uint64)
        _combine(values, bounds, self._columns, self._offsets, self._edges, self._seeds, keys)
        return keys


class Extractor:
    """Only the attributes that these features name are ever computed."""

    def __init__(
        self, features: Sequence[Feature], sources: Mapping[str, Source], reads_mentions: bool
    ) -> None:
        self.reads_mentions = reads_mentions
        used = _resolve([part.attribute for f in features for part in f.parts], sources)
        self.of_tweet = {name: a for name, a in used.items() if isinstance(a, OfTweet)}
        self.of_word = {name: a for name, a in used.items() if isinstance(a, OfWord)}
        self._vectors = {name: a for name, a in used.items() if isinstance(a, Vector)}

        self.vector_features = [f for f in features if self._is_vector(f)]
        self.sparse_features = [f for f in features if not self._is_vector(f)]
        self.dense_rows = int(self.dense(0)["dimensions"].sum())
        self._combine = Combiner(self.sparse_features, [*self.of_word, *self.of_tweet], shift=True)

    def folds(self, feature: Feature) -> bool:
        """Whether it reads one word and nothing else, so that a tagger works it out only once."""
        offsets = {part.offset for part in feature.parts}
        return len(offsets) == 1 and not any(x.attribute in self.of_tweet for x in feature.parts)

    def dense(self, first_row: int) -> Records:
        """A DENSE_FEATURE for each vector feature. Their weights follow on from this row."""
        sizes = {name: vector.dimensions for name, vector in self._vectors.items()}
        firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
        layout = []
        for name, offset in (feature.parts[0] for feature in self.vector_features):
            layout.append((offset, firsts[name], sizes[name], first_row))
            first_row += sizes[name]
        return np.array(layout, DENSE_FEATURE)

    def columns(self, tokens: Tokens) -> Columns:
        numbers, words = distinct_words(tokens, self.reads_mentions)
        values = np.empty((len(self.of_word) + len(self.of_tweet), len(numbers)), np.uint64)
        values[: len(self.of_word)] = self.word_values(words)[:, numbers]
        self.add_tweet_values(tokens, list(self.of_word), values)
        keys = np.ascontiguousarray(self._combine(values, tokens.lines).T)
        return Columns(keys, numbers, self.word_vectors(words))

    def word_values(self, words: Words) -> Keys:
        values = np.empty((len(self.of_word), len(words)), np.uint64)
        for row, attribute in enumerate(self.of_word.values()):
            values[row] = attribute.compute(words)
        return values

    def word_vectors(self, words: Words) -> Vectors:
        vectors = [vector.compute(words) for vector in self._vectors.values()]
        return np.concatenate(vectors, axis=1) if vectors else np.empty((len(words), 0), np.int8)

    def add_tweet_values(self, tokens: Tokens, names: list[str], values: Keys) -> None:
        """Fill the rows of `values` that follow those of the named word attributes."""
        rows = [*names, *self.of_tweet]
        for row, attribute in enumerate(self.of_tweet.values(), len(names)):
            needed = [values[rows.index(name)] for name in attribute.needs]
            values[row] = attribute.compute(tokens, *needed)

    def _is_vector(self, feature: Feature) -> bool:
        vector = any(part.attribute in self._vectors for part in feature.parts)
        if vector and len(feature.parts) > 1:
            raise UsageError(f"{feature} joins a vector to another attribute: use a cluster.")
        return vector


def _resolve(names: Sequence[str], sources: Mapping[str, Source]) -> dict[str, Attribute]:
    """The named attributes, each after all that it needs."""
    used: dict[str, Attribute] = {}
    for name in dict.fromkeys(names):
        attribute, owner = _find(name, sources), name.rpartition(".")[0]
        if isinstance(attribute, OfTweet):
            needs = tuple(owner + x if x.startswith(".") else x for x in attribute.needs)
            used |= _resolve(needs, sources)
            attribute = attribute._replace(needs=needs)
        used[name] = attribute
    return used


def _find(name: str, sources: Mapping[str, Source]) -> Attribute:
    owner = name.rpartition(".")[0]
    known = BUILT_IN
    if owner in sources:
        known = {f"{owner}.{x}": a for x, a in sources[owner].attributes().items()}
    if name not in known:
        nearest = difflib.get_close_matches(name, [*known, *sources], 1, cutoff=0)[0]
        raise UsageError(f"There is no attribute {name!r}; the nearest name is {nearest!r}.")
    return known[name]


@kernel
def _combine(
    values: Keys, bounds: Ints, columns: Ints, offsets: Ints, edges: Ints, seeds: Keys, keys: Keys
) -> None:
    """Runs over the whole batch, which vectorises, and then clears what reached past a line."""
    count = values.shape[1]
    for feature in range(len(seeds)):
        own, back, ahead = keys[feature], 0, 0
        own[:] = seeds[feature]
        for part in range(edges[feature], edges[feature + 1]):
            offset = offsets[part]
            back, ahead = max(back, -offset), max(ahead, offset)
            first, limit = min(max(-offset, 0), count), max(count - max(offset, 0), 0)
            _mix_in(own[first:limit], values[columns[part], max(offset, 0) :])
        for line in range(len(bounds) - 1 if back or ahead else 0):
            first, limit = bounds[line], bounds[line + 1]
            for token in range(first, min(first + back, limit)):
                own[token] = ABSENT
            for token in range(max(limit - ahead, first), limit):
                own[token] = ABSENT


@inner
def _mix_in(keys: Keys, values: Keys) -> None:
    for at in range(len(keys)):
        keys[at] = mix(keys[at], values[at]) * np.uint64((keys[at] != 0) & (values[at] != 0))
