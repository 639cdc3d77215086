"""Trains the CRF on gold and model-labelled tweets together."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from offline.corpus import Sentence
from offline.distill.mining import mine_names
from offline.training import Recipe, Sgd, train
from streamner.features.feature import window
from streamner.model.model import Model

GOLD_COPIES = 3
RECASED = ((str.lower, 0.1), (str.upper, 0.05))  # with the share of tweets that get such a copy
TRAINER = Sgd(epochs=8, rate=0.25, vector_rate=5, dropout=0.1)
MINED_FEATURES = window("own.match own.trust|case own.types|case own.types[-1] own.types[1]")
MIN_COUNT = 2
WEIGHT_STEP = 1 / 64
MOST_ROWS = 170_000  # of sparse weights


def student_recipe(recipe: Recipe) -> Recipe:
    """The recipe with names mined from the labels, and a trainer for a large corpus."""
    return replace(
        recipe,
        features=recipe.features + MINED_FEATURES,
        from_labels={**recipe.from_labels, "own": mine_names},
        trainer=TRAINER,
        min_count=MIN_COUNT,
    )


def train_student(
    gold: Sequence[Sentence], model_labelled: Sequence[Sentence], recipe: Recipe
) -> Model:
    sentences = [*gold] * GOLD_COPIES + [*model_labelled]
    return compact(train(sentences + recased(sentences), recipe))


def recased(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Copies for people who never, or always, press Shift."""
    rng = random.Random(0)
    return [
        sentence.recased(recase)
        for recase, share in RECASED
        for sentence in rng.sample(sentences, round(share * len(sentences)))
    ]


def compact(model: Model) -> Model:
    """Round the sparse weights and drop the rows that hardly matter, to shrink the files."""
    crf = model.crf
    sparse, dense = crf.weights[1 : crf.first_dense_row], crf.weights[crf.first_dense_row :]
    # Keys come commonest first, so a row's rank tells how often its weights count.
    worth = np.linalg.norm(sparse, axis=1) / np.sqrt(np.arange(1, len(sparse) + 1))
    kept = np.sort(np.argsort(-worth, kind="stable")[:MOST_ROWS])
    rounded = np.round(sparse[kept] / WEIGHT_STEP) * WEIGHT_STEP + 0  # + 0 turns -0.0 into 0.0
    weights = np.concatenate([crf.weights[:1], rounded, dense.astype(np.float16)], dtype=np.float32)
    return replace(model, crf=replace(crf, keys=crf.keys[kept], weights=weights))
