"""The compiled path from tokens to labels.

A CRF is linear, so all that depends on one word folds into a row of scores for each offset at
which the word is seen. That happens when a word first appears; from then on it costs a look-up.
"""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, IMPOSSIBLE, load, prefetch_row, store
from streamner.crf.chain import transition_tables, viterbi, workspace
from streamner.crf.dense import weigh
from streamner.features.attributes import VECTOR_SCALE, OfWord, Resource
from streamner.features.extractor import (
    DIMENSIONS,
    FIRST_DIMENSION,
    FIRST_WEIGHT,
    OFFSET,
    Combiner,
    Extractor,
)
from streamner.features.feature import Feature
from streamner.features.keys import Keys, Rows, look_up
from streamner.features.vocabulary import Vocabulary
from streamner.features.words import Words
from streamner.jit import Floats, Ints, kernel, prefetch
from streamner.model.weights import Crf
from streamner.text.tokens import Tokens

WORD_TABLE_BYTES = 48 << 20
USUAL_TOKENS = 20_000  # in a batch; buffers that grew far past this shrink again
AHEAD = 8  # tokens, between asking memory for a row and using it


class Decoded(NamedTuple):
    labels: Ints  # of each token
    scores: Floats  # [token, label]
    work: Floats  # scratch rows, enough for forward-backward on any of the tweets
    columns: Keys  # [attribute, token], starting with the scorer's `extras`


class Scorer:
    """`scores` and `work` of a result are reused by the next call: hold `lock` while reading."""

    def __init__(
        self,
        crf: Crf,
        resources: Mapping[str, Resource],
        label_bias: Floats | None = None,
        extras: Mapping[str, OfWord] | None = None,
        table_bytes: int = WORD_TABLE_BYTES,
    ) -> None:
        self.lock = threading.RLock()
        self.tables = transition_tables(crf.transitions)
        self._crf = crf
        self._weights = blocks.padded(crf.weights)
        bias = np.zeros(len(crf.labels), np.float32) if label_bias is None else label_bias
        self._start = blocks.padded(bias[None], IMPOSSIBLE)

        self._extractor = extractor = Extractor(crf.features, resources, crf.reads_mentions)
        extractor.of_word |= extras or {}
        folded = [feature for feature in extractor.sparse_features if self._folds(feature)]
        others = [feature for feature in extractor.sparse_features if feature not in folded]
        self._feature_offsets = np.array([f.parts[0].offset for f in folded], np.int64)
        self._offsets = np.unique([0, *self._feature_offsets, *extractor.dense[:, OFFSET]])
        self._word_keys = Combiner(folded, list(extractor.of_word), shift=False)

        # Other features need the words' own values, which are therefore kept beside their rows.
        read = [part.attribute for feature in others for part in feature.parts]
        read += [name for attribute in extractor.of_tweet.values() for name in attribute.needs]
        self._kept = [x for x in dict.fromkeys([*(extras or {}), *read]) if x in extractor.of_word]
        self._kept_rows = np.array([list(extractor.of_word).index(x) for x in self._kept], np.int64)
        self._tweet_keys = Combiner(others, [*self._kept, *extractor.of_tweet], shift=True)

        self._capacity = table_bytes // (len(self._offsets) * self._start.nbytes)
        self._make_word_table(self._capacity)
        self._make_buffers(0)

    def decode(self, tokens: Tokens) -> Decoded:
        count = len(tokens.starts)
        with self.lock:
            if not count <= len(self._scores) <= 4 * max(count, USUAL_TOKENS):
                self._make_buffers(count)
            numbers = self.number(tokens)
            columns = np.empty((len(self._kept) + len(self._extractor.of_tweet), count), np.uint64)
            _gather(self._values, numbers, columns)
            self._extractor.add_tweet_values(tokens, self._kept, columns)
            rows = look_up(self._crf.index, self._tweet_keys(columns, tokens.bounds))
            scores, labels = self._scores, np.empty(count, np.int64)
            _sum(numbers, tokens.bounds, self._rows, self._offsets, rows, self._weights, scores)
            viterbi(scores, tokens.bounds, self.tables, self._work, labels)
            return Decoded(labels, scores, self._work, columns)

    def _folds(self, feature: Feature) -> bool:
        offsets = {part.offset for part in feature.parts}
        of_word = self._extractor.of_word
        return len(offsets) == 1 and all(part.attribute in of_word for part in feature.parts)

    def _make_word_table(self, capacity: int) -> None:
        self._vocabulary = Vocabulary(capacity, self._crf.reads_mentions)
        self._rows = blocks.zeros((capacity + 1) * len(self._offsets), len(self._crf.labels))
        self._values = np.empty((capacity + 1, len(self._kept)), np.uint64)

    def _make_buffers(self, tokens: int) -> None:
        self._scores = blocks.zeros(2 * tokens, len(self._crf.labels))
        self._work = workspace(2 * tokens, len(self._crf.labels))

    def number(self, tokens: Tokens) -> Rows:
        """Each token's place in the word table. A full table forgets its newer half."""
        count = len(tokens.starts)
        if self._vocabulary.size + count > self._vocabulary.capacity:
            if max(count, self._capacity) == self._vocabulary.capacity:
                # The words that came first are mostly the common ones.
                self._vocabulary.keep_first((self._vocabulary.capacity - count) // 2)
            else:  # one text with more tokens than the table has places, or the batch after it
                self._make_word_table(max(count, self._capacity))
        first = self._vocabulary.size + 1
        try:
            numbers, new = self._vocabulary.add(tokens)
            if len(new):
                self._fold(new, first)
        except BaseException:  # such as Ctrl-C, which must not leave words without rows
            self._vocabulary.keep_first(first - 1)
            raise
        return numbers

    def _fold(self, words: Words, first: int) -> None:
        values = self._extractor.word_values(words)
        self._values[first : first + len(words)] = values.take(self._kept_rows, axis=0).T
        _fold(
            look_up(self._crf.index, self._word_keys(values, np.array([0, len(words)]))),
            self._feature_offsets,
            self._extractor.word_vectors(words),
            self._extractor.dense,
            self._weights,
            self._crf.first_dense_row,
            self._start,
            self._offsets,
            self._rows[first * len(self._offsets) :],
        )


@kernel
def _fold(
    rows: Rows,
    feature_offsets: Ints,
    vectors: NDArray[np.int8],
    dense: Ints,
    weights: Floats,
    first_dense_row: int,
    start: Floats,
    offsets: Ints,
    folded: Floats,
) -> None:
    for word in range(len(rows)):
        if word + 1 < len(rows):
            for row in rows[word + 1]:
                prefetch_row(weights, row)
        for slot in range(len(offsets)):
            for column in range(0, weights.shape[1], BLOCK):
                score = load(start if offsets[slot] == 0 else weights, 0, column)
                for feature in range(len(feature_offsets)):
                    if feature_offsets[feature] == offsets[slot]:
                        score = score + load(weights, rows[word, feature], column)
                for feature in range(len(dense)):
                    if dense[feature, OFFSET] == offsets[slot]:
                        first = dense[feature, FIRST_DIMENSION]
                        vector = vectors[word, first : first + dense[feature, DIMENSIONS]]
                        row = first_dense_row + dense[feature, FIRST_WEIGHT]
                        score = score + weigh(vector, weights, row, column) * VECTOR_SCALE
                store(folded, word * len(offsets) + slot, column, score)


@kernel
def _gather(values: Keys, numbers: Rows, columns: Keys) -> None:
    for token in range(len(numbers)):
        prefetch(values, numbers[min(token + 4 * AHEAD, len(numbers) - 1)], 0)
        for column in range(values.shape[1]):
            columns[column, token] = values[numbers[token], column]


@kernel
def _sum(
    numbers: Rows,
    bounds: Ints,
    folded: Floats,
    offsets: Ints,
    rows: Rows,
    weights: Floats,
    scores: Floats,
) -> None:
    for tweet in range(len(bounds) - 1):
        first, limit = bounds[tweet], bounds[tweet + 1]
        for token in range(first, limit):
            if token + AHEAD < len(numbers):
                for slot in range(len(offsets)):
                    prefetch_row(folded, numbers[token + AHEAD] * len(offsets) + slot)
                for row in rows[token + AHEAD]:
                    prefetch_row(weights, row)
            for column in range(0, weights.shape[1], BLOCK):
                score = load(weights, 0, column)
                for slot in range(len(offsets)):
                    other = token + offsets[slot]
                    if first <= other < limit:
                        score = score + load(folded, numbers[other] * len(offsets) + slot, column)
                for feature in range(rows.shape[1]):
                    score = score + load(weights, rows[token, feature], column)
                store(scores, token, column, score)
