"""Trains on any subset of a recipe's features without computing a column twice."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from offline.corpus import Sentence
from offline.training.design import Design, read
from offline.training.examples import Examples, Trainer, predict
from offline.training.recipe import Recipe


class Trial:
    """One split of a corpus. It holds only arrays, so it is cheap to send to a worker."""

    def __init__(
        self, train: Sequence[Sentence], held_out: Sequence[Sentence], recipe: Recipe
    ) -> None:
        design = Design(train, recipe)
        self._labels = np.array(design.labels)
        self._shape = design.shape
        self._parts = list(design.training_examples())
        self._held_out = design.examples(held_out)
        self.gold = self._by_line(read(held_out, design.reads_text)[1])
        self._is_vector = np.array([f in design.extractor.vector_features for f in recipe.features])

    def predict(
        self, mask: Sequence[bool] | np.ndarray, trainer: Trainer, biases: Sequence[float] = (0,)
    ) -> list[list[list[str]]]:
        """The held-out tweets' labels at each entity bias, from a CRF of the mask's features."""
        kept = np.asarray(mask, bool)
        shape = self._shape._replace(dense=self._shape.dense[kept[self._is_vector]])

        def narrowed(examples: Examples) -> Examples:
            return examples._replace(rows=examples.rows.compress(kept[~self._is_vector], axis=1))

        learned = trainer.fit([narrowed(part) for part in self._parts], shape)
        against_o = -np.outer(biases, self._labels == "O").astype(np.float32)
        found = predict(narrowed(self._held_out), shape, *learned, against_o)
        return list(map(self._by_line, self._labels[found].tolist()))

    def _by_line(self, labels: list[str]) -> list[list[str]]:
        return [labels[first:end] for first, end in pairwise(self._held_out.bounds.tolist())]
