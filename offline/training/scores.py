"""Stores in a model how well it did."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from offline.corpus import Sentence
from offline.scoring import score
from streamner.model.model import Model
from streamner.tagging.tagger import Tagger


def with_scores(model: Model, corpus_name: str, sentences: Sequence[Sentence]) -> Model:
    found = Tagger(model).tag_tokens([sentence.tokens for sentence in sentences])
    scores = score([sentence.labels for sentence in sentences], found)
    about = structs.replace(
        model.about, scores={**model.about.scores, corpus_name: scores.as_data()}
    )
    return replace(model, about=about)
