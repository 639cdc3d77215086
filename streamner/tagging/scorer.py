"""The compiled path from tokens to labels.

A CRF is linear, so all that depends on one word folds into a row of scores for each offset at
which the word is seen. That happens when a word first appears; from then on it costs a look-up.
"""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, load, prefetch_block, store
from streamner.crf.chain import Odds, Transitions, viterbi
from streamner.crf.scores import Vectors, no_scores, plus_rows, plus_vector
from streamner.features.attributes import Attribute, OfTweet, OfWord, Source
from streamner.features.extractor import Combiner, Extractor
from streamner.features.feature import Feature
from streamner.features.keys import Keys, look_up
from streamner.features.vocabulary import Vocabulary
from streamner.features.words import Words
from streamner.jit import Floats, Ints, Records, Rows, kernel, prefetch
from streamner.model.weights import Crf, Resource
from streamner.text.tokens import Tokens

WORD_TABLE_BYTES = 48 << 20
USUAL_TOKENS = 20_000  # in a batch; buffers that grew far past this shrink again
AHEAD = 8  # tokens, between asking memory for a row and using it


class Decoded(NamedTuple):
    labels: Ints  # of each token
    scores: Floats  # [token, label]
    odds: Odds  # room for forward-backward on any of the lines
    extras: dict[str, Keys]  # each token's value of the attributes that were asked for


class _Folded(NamedTuple):
    """What folds into a word's row for each offset."""

    offsets: Ints
    edges: Ints  # the sparse features are in order of offset, and these part them
    dense: Records
    start: Floats  # the row for offset 0 starts from this


class Scorer:
    """`scores` and `odds` of a result are reused by the next call: hold `lock` while reading."""

    def __init__(
        self,
        crf: Crf,
        resources: Mapping[str, Resource],
        label_bias: Floats | None = None,
        extras: Mapping[str, OfWord] | None = None,
        table_bytes: int = WORD_TABLE_BYTES,
    ) -> None:
        self.lock = threading.RLock()
        self.transitions = Transitions.of(crf.transitions)
        self._crf = crf
        self._weights = blocks.padded(crf.weights)
        start = no_scores(len(crf.labels))
        start[0, : len(crf.labels)] = 0 if label_bias is None else label_bias

        self._extractor = extractor = Extractor(
            crf.features, sources(resources), crf.reads_mentions
        )
        self._extras = {name: row for row, name in enumerate(extras or {})}
        extractor.of_word |= extras or {}
        folded = sorted(filter(extractor.folds, extractor.sparse_features), key=_offset)
        others = [feature for feature in extractor.sparse_features if feature not in folded]
        offsets = np.unique([0, *map(_offset, folded + extractor.vector_features)])
        edges = np.searchsorted(list(map(_offset, folded)), [*offsets, np.inf])
        self._folded = _Folded(offsets, edges, extractor.dense(crf.first_dense_row), start)
        self._word_keys = Combiner(folded, list(extractor.of_word), shift=False)

        # Other features need the words' own values, which are therefore kept beside their rows.
        read = [part.attribute for feature in others for part in feature.parts]
        read += [name for attribute in extractor.of_tweet.values() for name in attribute.needs]
        self._kept = [x for x in dict.fromkeys([*self._extras, *read]) if x in extractor.of_word]
        self._kept_rows = np.array([list(extractor.of_word).index(x) for x in self._kept], np.int64)
        self._tweet_keys = Combiner(others, [*self._kept, *extractor.of_tweet], shift=True)

        self._capacity = table_bytes // (len(offsets) * start.nbytes)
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
            rows = look_up(
                self._crf.index, self._tweet_keys(columns, tokens.lines)
            )  # [feature, token]
            scores, labels = self._scores, np.empty(count, np.int64)
            offsets = self._folded.offsets
            _sum(numbers, tokens.lines, self._rows, offsets, rows, self._weights, scores)
            viterbi(scores, tokens.lines, self.transitions, self._odds.own, labels)
            extras = {name: columns[row] for name, row in self._extras.items()}
            return Decoded(labels, scores, self._odds, extras)

    def _make_word_table(self, capacity: int) -> None:
        self._vocabulary = Vocabulary(capacity, self._crf.reads_mentions)
        rows = (capacity + 1) * len(self._folded.offsets)
        self._rows = blocks.zeros(rows, len(self._crf.labels))
        self._values = np.empty((capacity + 1, len(self._kept)), np.uint64)

    def _make_buffers(self, tokens: int) -> None:
        self._scores = blocks.zeros(2 * tokens, len(self._crf.labels))
        self._odds = Odds.room_for(2 * tokens, len(self._crf.labels))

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
            self._extractor.word_vectors(words),
            self._weights,
            self._folded,
            self._rows[first * len(self._folded.offsets) :],
        )


def _offset(feature: Feature) -> int:
    return feature.parts[0].offset


class _Tags(NamedTuple):
    """A CRF that serves another, as one for parts of speech does."""

    crf: Crf
    resources: Mapping[str, Resource]

    def attributes(self) -> dict[str, Attribute]:
        scorer = Scorer(self.crf, self.resources)
        return {"tag": OfTweet(lambda tokens: scorer.decode(tokens).labels + 1)}


def sources(resources: Mapping[str, Resource]) -> dict[str, Source]:
    """The resources as features read them. A stored CRF has to be run to give its attribute."""
    return {name: _Tags(x, resources) if isinstance(x, Crf) else x for name, x in resources.items()}


@kernel
def _fold(rows: Rows, vectors: Vectors, weights: Floats, folded: _Folded, table: Floats) -> None:
    offsets, edges = folded.offsets, folded.edges
    for word in range(len(vectors)):
        if word + 1 < len(vectors):
            for row in rows[:, word + 1]:
                prefetch_block(weights, row, 0)
        for slot in range(len(offsets)):
            for column in range(0, weights.shape[1], BLOCK):
                score = load(folded.start if offsets[slot] == 0 else weights, 0, column)
                score = plus_rows(score, weights, rows[edges[slot] : edges[slot + 1], word], column)
                for feature in folded.dense:
                    if feature["offset"] == offsets[slot]:
                        score = plus_vector(score, weights, feature, vectors[word], column)
                store(table, word * len(offsets) + slot, column, score)


@kernel
def _gather(values: Keys, numbers: Rows, columns: Keys) -> None:
    for token in range(len(numbers)):
        later = numbers[min(token + 4 * AHEAD, len(numbers) - 1)]
        for column in range(values.shape[1]):
            if column == 0:
                prefetch(values, (later, 0))
            columns[column, token] = values[numbers[token], column]


@kernel
def _sum(
    numbers: Rows,
    bounds: Ints,
    table: Floats,
    offsets: Ints,
    rows: Rows,
    weights: Floats,
    scores: Floats,
) -> None:
    slots = len(offsets)
    for column in range(0, weights.shape[1], BLOCK):
        for line in range(len(bounds) - 1):
            first, limit = bounds[line], bounds[line + 1]
            for token in range(first, limit):
                score, later = load(weights, 0, column), min(token + AHEAD, len(numbers) - 1)
                for slot in range(slots):
                    prefetch_block(table, numbers[later] * slots + slot, column)
                    other = token + offsets[slot]
                    if first <= other < limit:
                        score = score + load(table, numbers[other] * slots + slot, column)
                for row in rows[:, later]:
                    prefetch_block(weights, row, column)
                store(scores, token, column, plus_rows(score, weights, rows[:, token], column))
