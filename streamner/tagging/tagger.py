"""Text in, entities out."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from streamner.crf.spans import END, SPAN_COLUMNS, START, TWEET, TYPE, bio_scheme, find_spans
from streamner.errors import UsageError
from streamner.features.attributes import BUILT_IN
from streamner.formats.name_lists import read_names
from streamner.jit import Ints, kernel
from streamner.model.directory import load_model
from streamner.model.model import Model
from streamner.tagging.batches import check_strings, collection_paused, listed, pieces
from streamner.tagging.familiarity import KNOWN, UNKNOWN, Familiarity
from streamner.tagging.names import Confidences, Names
from streamner.tagging.scorer import Scorer
from streamner.text.labels import bio_labels, type_spellings
from streamner.text.tokens import Tokens, tokenize

# Work goes through the compiled code in pieces that fit the processor's cache.
CHARACTERS_AT_ONCE = 50_000
TOKENS_AT_ONCE = 10_000
COMMON_WORDS = 16_000


class Entity(msgspec.Struct, frozen=True, gc=False):
    text: str
    type: str
    start: int
    end: int
    confidence: float


class Tagger:
    """May be shared between threads, which take turns, and may be pickled."""

    def __init__(
        self,
        model: Model,
        names: Mapping[str, str] | None = None,
        types: Iterable[str] | None = None,
        min_confidence: float = 0.0,
    ) -> None:
        self.model = model
        self._names = Names(names, model.types) if names else None
        self._all_types = self._names.types if self._names else model.types
        self.types = _chosen(self._all_types, types)
        if not 0 <= min_confidence <= 1:
            raise UsageError(f"The least confidence must be from 0 to 1, not {min_confidence}.")
        self._options = (names, self.types, min_confidence)
        self._thresholds = np.array(
            [min_confidence if kind in self.types else np.inf for kind in self._all_types]
        )
        self._filters = bool(self._thresholds.any())

        labels, self._calibration = model.crf.labels, model.about.calibration
        self._scheme = bio_scheme(labels, self._all_types)
        self._familiarity = Familiarity(model.vocabulary, model.resources)
        self._scorer = Scorer(
            model.crf,
            model.resources,
            label_bias=np.float32(-self._calibration.entity_bias) * (np.array(labels) == "O"),
            extras={"lower": BUILT_IN["lower"], "familiarity": self._familiarity.attribute},  # type: ignore[dict-item]
        )
        # One new word costs as much as thirty together, which matters to those who tag one text
        # at a time, so the common words are folded now.
        common = self._familiarity.commonest(COMMON_WORDS)
        for piece in pieces([*common, *map(str.capitalize, common)], CHARACTERS_AT_ONCE):
            self._scorer.number(Tokens.from_words([piece]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tagger, (self.model, *self._options)

    @property
    def tokens_seen(self) -> int:
        return int(self._familiarity.counts.sum())

    @property
    def words_seen(self) -> int:
        return int(self._familiarity.counts[[UNKNOWN, KNOWN]].sum())

    @property
    def unknown_words_seen(self) -> int:
        return int(self._familiarity.counts[UNKNOWN])

    def tag(self, text: str) -> list[Entity]:
        return self._entities([text])[0]

    def tag_batch(self, texts: Iterable[str]) -> list[list[Entity]]:
        """The entities of each text. This is the fast path."""
        texts = listed(texts, "texts")
        found: list[list[Entity]] = []
        try:
            # The results hold no cycles, yet their lists would set off collection after collection.
            with collection_paused():
                for piece in pieces(texts, CHARACTERS_AT_ONCE):
                    found += self._entities(piece)
        except TypeError:  # checking only now spares a good batch the cost
            check_strings(texts, "text")
            raise
        return found

    def tag_tokens(self, tweets: Iterable[Sequence[str]]) -> list[list[str]]:
        """A BIO label for each token of tweets that are already split."""
        found: list[list[str]] = []
        for piece in pieces([listed(words, "tokens") for words in tweets], TOKENS_AT_ONCE):
            tokens = Tokens.from_words(piece)
            spans, _ = self._spans(tokens)
            offsets = tokens.origins[spans[:, TWEET]]
            firsts = tokens.starts.searchsorted(spans[:, START] + offsets, "right") - 1
            ends = tokens.ends.searchsorted(spans[:, END] + offsets) + 1
            kinds = [self._all_types[kind] for kind in spans[:, TYPE]]
            entities = zip(firsts, ends, kinds, strict=True)
            found += tokens.by_tweet(bio_labels(entities, len(tokens.starts)))
        return found

    def _entities(self, texts: Sequence[str]) -> list[list[Entity]]:
        spans, confidences = self._spans(tokenize(texts))
        found: list[list[Entity]] = [[] for _ in texts]
        types = self._all_types
        for tweet, start, end, kind, confidence in zip(
            *spans.T.tolist(), confidences.tolist(), strict=True
        ):
            found[tweet].append(
                Entity(texts[tweet][start:end], types[kind], start, end, confidence)
            )
        return found

    def _spans(self, tokens: Tokens) -> tuple[Ints, Confidences]:
        """The entities, each with offsets into its own text."""
        spans = np.empty((len(tokens.starts), SPAN_COLUMNS), np.int64)
        confidences = np.empty(len(spans))
        with self._scorer.lock:
            labels, scores, work, columns = self._scorer.decode(tokens)
            count = find_spans(
                labels,
                scores,
                tokens.bounds,
                self._scorer.tables,
                self._scheme,
                work,
                spans,
                confidences,
            )
            self._familiarity.count(columns[1])
        spans, confidences = spans[:count], confidences[:count]
        if count:
            calibration = self._calibration
            _locate(spans, tokens.starts, tokens.ends)
            _calibrate(confidences, calibration.slope, calibration.intercept)
        if self._names:
            spans, confidences = self._names.overrule(tokens, columns[0], spans, confidences)
        if self._filters:
            wanted = confidences >= self._thresholds[spans[:, TYPE]]
            spans, confidences = spans[wanted], confidences[wanted]
        _make_relative(spans, tokens.origins)
        return spans, confidences


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    names: str | os.PathLike[str] | Mapping[str, str] | None = None,
    types: Iterable[str] | None = None,
    min_confidence: float = 0.0,
) -> Tagger:
    """A tagger for the model in this directory, or for the shipped one.

    `names` is a file or folder of names, or a mapping from name to type. Only entities of the
    given `types`, and of at least `min_confidence`, are returned.
    """
    if names is not None:
        names = read_names(names if isinstance(names, Mapping) else Path(names))
    return Tagger(load_model(path), names, types, min_confidence)


def _chosen(types: tuple[str, ...], wanted: Iterable[str] | None) -> tuple[str, ...]:
    asked, spellings = [] if wanted is None else listed(wanted, "types"), type_spellings(types)
    check_strings(asked, "type")
    for kind in asked:
        if kind.lower() not in spellings:
            raise UsageError(f"There is no type {kind!r}: choose from {', '.join(types)}.")
    return tuple(dict.fromkeys(spellings[kind.lower()] for kind in asked)) or types


@kernel
def _locate(spans: Ints, starts: Ints, ends: Ints) -> None:
    """From token numbers to positions in the batch's characters."""
    for span in range(len(spans)):
        spans[span, START], spans[span, END] = (
            starts[spans[span, START]],
            ends[spans[span, END] - 1],
        )


@kernel
def _make_relative(spans: Ints, origins: Ints) -> None:
    for span in range(len(spans)):
        spans[span, START] -= origins[spans[span, TWEET]]
        spans[span, END] -= origins[spans[span, TWEET]]


@kernel
def _calibrate(confidences: Confidences, slope: float, intercept: float) -> None:
    for span in range(len(confidences)):
        against = (1 - confidences[span]) / confidences[span]
        confidences[span] = np.rint(1e4 / (1 + against**slope * np.exp(-intercept))) / 1e4
