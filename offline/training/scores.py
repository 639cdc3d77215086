"""Stores in a model how well it did."""

from collections.abc import Sequence

from offline.corpus import Sentence
from offline.evaluation import evaluate
from streamner.model.model import Model
from streamner.tagging.tagger import Tagger


def with_scores(model: Model, corpus_name: str, sentences: Sequence[Sentence]) -> Model:
    scores = evaluate(Tagger(model), sentences).scores
    return model.with_about(scores={**model.about.scores, corpus_name: scores.as_data()})
