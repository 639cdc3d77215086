"""The compiled path from tokens to labels.

A CRF is linear, so all that depends on one word folds into a row of scores for each offset at
which the word is seen. That happens when a word first appears; from then on it costs a look-up.
"""

import threading
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from streamner.crf import blocks
from streamner.crf.blocks import BLOCK, Weights, filled, load, prefetch_row, store
from streamner.crf.chain import Odds, Transitions, viterbi
from streamner.crf.scores import DENSE_FEATURE, no_scores, plus_rows, plus_vector
from streamner.features.attributes import Attribute, OfTweet, OfWord, Source
from streamner.features.extractor import Combiner, Extractor
from streamner.features.feature import Feature
from streamner.features.keys import KEYS_AT_ONCE, Index, Keys, find_hits, look_up, room_for_hits
from streamner.features.vocabulary import Vocabulary
from streamner.features.words import Words
from streamner.jit import Floats, Ints, Records, Rows, kernel, prefetch
from streamner.model.weights import Crf, Resource
from streamner.text.tokens import Tokens

WORD_TABLE_BYTES = 26 << 20
USUAL_TOKENS = 20_000  # in a batch; buffers that grew far past this shrink again
AHEAD = 16  # tokens, between asking memory for a row and using it


class Decoded(NamedTuple):
    labels: Ints  # of each token
    scores: Floats  # [token, label]
    odds: Odds  # room for forward-backward on any of the lines
    extras: dict[str, Keys]  # each token's value of the attributes that were asked for


class _Layout(NamedTuple):
    """A word's row has a score for each label at each offset, with no padding between them.

    A block that is loaded from it runs on into other scores, which only reach its unused labels.
    """

    labels: int
    offsets: Ints
    edges: Ints  # the sparse features are in order of offset, and these part them
    dense: Floats  # for each dimension of the word's vectors, what it adds to the row
    all_dimensions: Records  # those as one DENSE_FEATURE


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
        self._weights = crf.padded_weights
        self._start = no_scores(len(crf.labels))
        self._start[0, : len(crf.labels)] = 0 if label_bias is None else label_bias

        self._extractor = extractor = extractor_of(crf, resources)
        self._extras = {name: row for row, name in enumerate(extras or {})}
        extractor.of_word |= extras or {}
        folded = sorted(filter(extractor.folds, extractor.sparse_features), key=_offset)
        others = [feature for feature in extractor.sparse_features if feature not in folded]
        offsets = np.unique([0, *map(_offset, folded + extractor.vector_features)])
        edges = np.searchsorted(list(map(_offset, folded)), [*offsets, np.inf])
        dense = _side_by_side(crf, extractor.dense(crf.first_dense_row), offsets)
        whole = np.array([(0, 0, len(dense), 0)], DENSE_FEATURE)
        self._layout = _Layout(len(crf.labels), offsets, edges, dense, whole)
        self._word_keys = Combiner(folded, list(extractor.of_word), shift=False)

        # Other features need the words' own values, which are therefore kept beside their rows.
        read = [part.attribute for feature in others for part in feature.parts]
        read += [name for attribute in extractor.of_tweet.values() for name in attribute.needs]
        self._kept = [x for x in dict.fromkeys([*self._extras, *read]) if x in extractor.of_word]
        self._kept_rows = np.array([list(extractor.of_word).index(x) for x in self._kept], np.int64)
        self._tweet_keys = Combiner(others, [*self._kept, *extractor.of_tweet], shift=True)

        self._capacity = table_bytes // (dense.shape[1] * dense.itemsize)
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
            keys, scores = self._tweet_keys(columns, tokens.lines), self._scores
            _sum_words(numbers, tokens.lines, self._rows, self._layout, self._start, scores)
            _add_keys(keys, self._crf.index, self._weights, room_for_hits(count), scores)
            labels = np.empty(count, np.int64)
            viterbi(scores, tokens.lines, self.transitions, self._odds.own, labels)
            extras = {name: columns[row] for name, row in self._extras.items()}
            return Decoded(labels, scores, self._odds, extras)

    def _make_word_table(self, capacity: int) -> None:
        self._vocabulary = Vocabulary(capacity, self._crf.reads_mentions)
        self._rows = blocks.zeros(capacity + 2, self._layout.dense.shape[1])  # one to run on into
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
            self._extractor.word_vectors(words).astype(np.float32),
            self._weights,
            self._layout,
            self._rows[first:],
        )


def _side_by_side(crf: Crf, features: Records, offsets: Ints) -> Floats:
    """The dense features' weights, laid out as a word's row is."""
    dimensions = (features["first_dimension"] + features["dimensions"]).max(initial=0)
    weights = np.zeros((dimensions, len(offsets), len(crf.labels)), np.float32)
    for offset, first, size, row in features.tolist():
        weights[first : first + size, offsets.searchsorted(offset)] += crf.weights[row : row + size]
    return blocks.padded(weights.reshape(dimensions, len(offsets) * len(crf.labels)))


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


def extractor_of(crf: Crf, resources: Mapping[str, Resource]) -> Extractor:
    return Extractor(crf.features, sources(resources), crf.reads_mentions)


@kernel
def _fold(rows: Rows, vectors: Floats, weights: Weights, layout: _Layout, table: Floats) -> None:
    edges, dense, feature = layout.edges, layout.dense, layout.all_dimensions[0]
    for word in range(len(vectors)):
        for row in rows[:, min(word + 2, len(vectors) - 1)]:
            prefetch_row(weights, row)
        for slot in range(len(layout.offsets)):
            for column in range(0, layout.labels, BLOCK):
                own = rows[edges[slot] : edges[slot + 1], word]
                score = plus_rows(filled(0.0), weights, own, column)
                store(table, word, slot * layout.labels + column, score)
        for column in range(0, table.shape[1], BLOCK):
            score = plus_vector(load(table, word, column), dense, feature, vectors[word], column)
            store(table, word, column, score)


@kernel
def _gather(values: Keys, numbers: Rows, columns: Keys) -> None:
    for column in range(values.shape[1]):  # the first brings each word's values into the cache
        for token in range(len(numbers)):
            columns[column, token] = values[np.uint32(numbers[token]), column]


@kernel
def _sum_words(
    numbers: Rows, bounds: Ints, table: Floats, layout: _Layout, start: Floats, scores: Floats
) -> None:
    for column in range(0, layout.labels, BLOCK):
        for line in range(len(bounds) - 1):
            first, limit = bounds[line], bounds[line + 1]
            for token in range(first, limit):
                prefetch_row(table, numbers[min(token + AHEAD, len(numbers) - 1)])
                score = load(start, 0, column)
                for slot, offset in enumerate(layout.offsets):
                    if first <= token + offset < limit:
                        word = numbers[token + offset]
                        score = score + load(table, word, slot * layout.labels + column)
                store(scores, token, column, score)


@kernel
def _add_keys(keys: Keys, index: Index, weights: Weights, room: Records, scores: Floats) -> None:
    """Given [feature, token]. Most are absent, and a stretch of scores stays in the cache."""
    for first in range(0, keys.shape[1], KEYS_AT_ONCE):
        for feature in range(len(keys)):
            hits = room[: find_hits(index, keys[feature, first : first + KEYS_AT_ONCE], room)]
            for column in range(0, weights.shape[1], BLOCK):
                for at, hit in enumerate(hits):
                    prefetch(weights, (hits[min(at + AHEAD, len(hits) - 1)]["number"], column))
                    token, row = first + hit["place"], load(weights, hit["number"], column)
                    store(scores, token, column, load(scores, token, column) + row)
