"""Which features made a span an entity, and which made it one of that type."""

from bisect import bisect_left
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from streamner.crf import blocks
from streamner.crf.scores import score_tokens
from streamner.features.feature import Feature
from streamner.features.keys import look_up
from streamner.jit import Floats
from streamner.model.model import Model
from streamner.tagging.scorer import extractor_of
from streamner.tagging.tagger import Entity
from streamner.text.tokens import Tokens, tokenize


class Reason(NamedTuple):
    feature: str
    words: str  # those that it read
    for_entity: float  # score for the entity's labels, less that for O
    for_type: float  # the same, less that for the rival type


class Explanation(NamedTuple):
    entity: Entity
    rival: str | None  # the type that came second
    reasons: list[Reason]  # the strongest first


def explain(model: Model, text: str, entities: list[Entity]) -> list[Explanation]:
    """For entities that the model found in the text."""
    tokens = tokenize([text], model.crf.splits_compounds)
    words, starts = tokens.strings()[0], tokens.written_spans()[0].tolist()
    features, scores = _scores(model, tokens)
    explanations = []
    for entity in entities:
        inside = range(bisect_left(starts, entity.start), bisect_left(starts, entity.end))
        by_type = {kind: _along(model, scores[inside], kind) for kind in (*model.types, None)}
        others = [kind for kind in model.types if kind != entity.type]
        rival = max(others, key=lambda kind: by_type[kind].sum(), default=None)
        margins = [by_type[entity.type] - by_type[other] for other in (None, rival)]
        totals: dict[tuple[str, str], Floats] = defaultdict(lambda: np.zeros(2, np.float32))
        for row, column in zip(*np.nonzero(np.any(margins, axis=0)), strict=True):
            read = dict.fromkeys(inside[row] + part.offset for part in features[column].parts)
            key = str(features[column]), " ".join(words[token] for token in read)
            totals[key] += np.array([margin[row, column] for margin in margins])
        reasons = [Reason(*key, *total.tolist()) for key, total in totals.items()]
        reasons.sort(key=lambda reason: -abs(reason.for_entity) - abs(reason.for_type))
        explanations.append(Explanation(entity, rival, reasons))
    return explanations


def _scores(model: Model, tokens: Tokens) -> tuple[list[Feature], Floats]:
    """The features, and what each adds: [token, feature, label]."""
    crf = model.crf
    extractor = extractor_of(crf, model.resources)
    keys, words, vectors = extractor.columns(tokens)
    rows, dense = look_up(crf.index, keys), extractor.dense(crf.first_dense_row)
    alone = [(rows[:, [n]].copy(), dense[:0]) for n in range(rows.shape[1])]
    alone += [(rows[:, :0].copy(), dense[[n]]) for n in range(len(dense))]
    weights = blocks.padded(crf.weights)
    scores = [
        score_tokens(weights, len(crf.labels), own_rows, own_dense, words, vectors, tokens.lines)
        for own_rows, own_dense in alone
    ]
    features = extractor.sparse_features + extractor.vector_features
    return features, np.stack(scores, axis=1)[..., : len(crf.labels)]


def _along(model: Model, scores: Floats, kind: str | None) -> Floats:
    """[token, feature] for one entity of this type across all the tokens, or for none."""
    labels = model.crf.labels
    wanted = [f"{'I' if n else 'B'}-{kind}" if kind else "O" for n in range(len(scores))]
    return np.array(
        [
            row[:, labels.index(label)] if label in labels else np.zeros(len(row))
            for row, label in zip(scores, wanted, strict=True)
        ]
    )
