"""From labelled tweets and a recipe to a model."""

from collections.abc import Sequence
from contextlib import closing

import numpy as np

from offline.corpus import Sentence
from offline.training.design import Design, OnDisk
from offline.training.examples import Trainer
from offline.training.lbfgs import Lbfgs
from offline.training.recipe import Recipe
from offline.training.sgd import Sgd
from offline.training.trial import Trial
from streamner.features.words import Words
from streamner.jit import Floats
from streamner.model.model import About, Model
from streamner.model.weights import Crf
from streamner.tagging.familiarity import UNKNOWN, Familiarity

__all__ = ["Lbfgs", "Recipe", "Sgd", "Trainer", "Trial", "assemble", "train"]


def train(sentences: Sequence[Sentence], recipe: Recipe) -> Model:
    """The labels may be anything: `train(...).crf` with POS tags is a resource for other CRFs."""
    design = Design(sentences, recipe)
    with closing(OnDisk(design.training_examples())) as parts:
        crf = assemble(design, recipe, *recipe.trainer.fit(parts, design.shape))
    words = Words.of(list({word.lower() for s in sentences for word in s.tokens}))
    verdicts = Familiarity(np.empty(0, np.uint64), design.resources).judge(words)
    unlisted = np.sort(words.keys[verdicts == UNKNOWN])
    return Model(crf, design.resources, About(credits=recipe.credits), unlisted)


def assemble(design: Design, recipe: Recipe, weights: Floats, transitions: Floats) -> Crf:
    """Rows whose weights are all zero are left out."""
    kept = np.ones(len(weights), bool)
    sparse = slice(1, len(design.keys) + 1)
    kept[sparse] = weights[sparse].any(axis=1)
    return Crf(
        design.labels,
        recipe.features,
        design.keys[kept[sparse]],
        weights[kept],
        transitions,
        design.extractor.reads_mentions,
        design.reads_text,
    )
