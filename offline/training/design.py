"""Turns a corpus and a recipe into examples, with lists from labels made out of fold."""

import tempfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from offline.corpus import Marked, Sentence, has_text
from offline.training.examples import Examples, Shape, frequent_keys
from offline.training.recipe import Recipe
from streamner.features.extractor import Extractor
from streamner.features.keys import Keys, build_index, look_up
from streamner.model.weights import Resource, resources_for
from streamner.tagging.scorer import sources
from streamner.text.labels import bio_labels, token_spans
from streamner.text.tokens import Tokens, tokenize

FOLDS = 5
TWEETS_PER_PART = 5_000


class Design:
    """The rows of weights that a corpus calls for, and its examples in those terms."""

    def __init__(self, sentences: Sequence[Sentence], recipe: Recipe) -> None:
        self._recipe = recipe
        self._mentions = reads_mentions(sentences)
        self.reads_text = recipe.reads_text or has_text(sentences)
        self.resources = self._resources(sentences)
        self.extractor = self._extractor(self.resources)
        self._parts = list(self._cut(sentences))
        labels: set[str] = set()
        self.keys = frequent_keys(self._survey(labels), recipe.min_count)
        self.labels = tuple(sorted(labels))
        self._index = build_index(self.keys)
        dense = self.extractor.dense(len(self.keys) + 1)
        self.shape = Shape(len(self.keys) + 1 + self.extractor.dense_rows, len(self.labels), dense)

    def training_examples(self) -> Iterator[Examples]:
        return (self._examples(part, extractor) for part, extractor in self._parts)

    def examples(self, held_out: Sequence[Sentence]) -> Examples:
        """Other tweets, as the finished model sees them."""
        return self._examples(held_out, self.extractor)

    def _survey(self, labels: set[str]) -> Iterator[Keys]:
        """Each part's keys. Its labels are added to the set on the way."""
        for part, extractor in self._parts:
            tokens, own = read(part, self.reads_text)
            labels.update(own)
            yield extractor.columns(tokens).keys

    def _examples(self, sentences: Sequence[Sentence], extractor: Extractor) -> Examples:
        tokens, labels = read(sentences, self.reads_text)
        keys, words, vectors = extractor.columns(tokens)
        numbers = {label: number for number, label in enumerate(self.labels)}
        wanted = np.array([numbers.get(label, -1) for label in labels])
        return Examples(look_up(self._index, keys), words, vectors, tokens.lines, wanted)

    def _resources(self, sentences: Sequence[Sentence]) -> Mapping[str, Resource]:
        made = {name: self._recipe.from_labels[name](sentences) for name in self._lists()}
        return resources_for(self._recipe.features, {**self._recipe.resources, **made})

    def _extractor(self, resources: Mapping[str, Resource]) -> Extractor:
        return Extractor(self._recipe.features, sources(resources), self._mentions)

    def _lists(self) -> set[str]:
        used = chain.from_iterable(feature.resources for feature in self._recipe.features)
        return set(self._recipe.from_labels).intersection(used)

    def _cut(self, sentences: Sequence[Sentence]) -> Iterator[tuple[list[Sentence], Extractor]]:
        for outside, inside in by_fold(sentences, FOLDS if self._lists() else 1):
            extractor = self.extractor
            if inside and self._lists():
                extractor = self._extractor(self._resources(outside))
            count = -(-len(inside) // TWEETS_PER_PART)
            yield from ((inside[first::count], extractor) for first in range(count))


class OnDisk(Sequence[Examples]):
    """Keeps parts in temporary files, so that training holds only one at a time."""

    def __init__(self, parts: Iterator[Examples]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="streamner-")
        self._files = []
        for number, part in enumerate(parts):
            self._files.append(Path(self._folder.name, f"{number}.npz"))
            np.savez(self._files[-1], *part)

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, number: Any) -> Any:
        with np.load(self._files[number]) as arrays:
            return Examples(*arrays.values())

    def close(self) -> None:
        self._folder.cleanup()


def reads_mentions(sentences: Sequence[Sentence]) -> bool:
    """Whether the corpus labels mentions as entities, rather than one or two by mistake."""
    labelled = [
        label.startswith(("B-", "I-"))
        for sentence in sentences
        for token, label in zip(sentence.tokens, sentence.labels, strict=True)
        if token.startswith("@") and len(token) > 1
    ]
    return sum(labelled) > len(labelled) / 10


def fold_of(sentence: Sentence, folds: int) -> int:
    """By its text, so that copies of a tweet, in any case, share a fold."""
    return zlib.crc32(" ".join(sentence.tokens).casefold().encode(errors="replace")) % folds


def by_fold(
    sentences: Sequence[Sentence], folds: int
) -> Iterator[tuple[list[Sentence], list[Sentence]]]:
    """For each fold, the sentences outside it and those inside it."""
    placed = [(fold_of(sentence, folds), sentence) for sentence in sentences]
    for fold in range(folds):
        yield [x for own, x in placed if own != fold], [x for own, x in placed if own == fold]


def read(sentences: Sequence[Sentence], as_text: bool) -> tuple[Tokens, list[str]]:
    """The tokens that a model sees, and the label of each."""
    if not as_text:
        labels = [label for sentence in sentences for label in sentence.labels]
        return Tokens.from_words([sentence.tokens for sentence in sentences]), labels
    return read_marked([sentence.marked() for sentence in sentences], splits_compounds=True)


def read_marked(marked: Sequence[Marked], splits_compounds: bool) -> tuple[Tokens, list[str]]:
    tokens = tokenize([text for text, _ in marked], splits_compounds)
    spans = token_spans(tokens, [entities for _, entities in marked])
    return tokens, bio_labels(spans, len(tokens.starts))
