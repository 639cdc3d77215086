"""Fits what a model adds on top of its weights: a bias towards entities, and honest confidences."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from offline.corpus import Sentence, spans
from offline.scoring import score_spans
from offline.shipped.seen import overlap
from offline.training.design import by_fold, read_marked
from streamner.crf.chain import viterbi
from streamner.jit import Ints
from streamner.model.model import Calibration, Model
from streamner.tagging.scorer import Scorer
from streamner.tagging.tagger import Tagger

BIASES = np.arange(-1.5, 3.01, 0.25)
BINS = 10
FOLDS = 4
PLENTY = 600  # held-out entities, after which no further fold is trained
ENOUGH = 20  # right entities, and wrong ones, to fit a curve to

Check = tuple[Model, Sequence[Sentence]]  # a model, and sentences that it was not trained on
Outcomes = tuple[NDArray[np.float64], NDArray[np.bool_]]  # confidences, and which were right


def calibrate(model: Model, held_out: Sequence[Sentence], bias: float | None = None) -> Model:
    """The given bias, or else the one with the best F1, typed and untyped. Then Platt scaling."""
    return calibrated(model, _fit([(model, held_out)], bias))


def out_of_fold(
    sentences: Sequence[Sentence],
    learn: Callable[[list[Sentence]], Model],
    bias: float | None = None,
) -> Calibration:
    """For what `learn` makes of all the sentences, from stand-ins that each lack a fold."""
    checks: list[Check] = []
    for rest, held_out in by_fold(sentences, FOLDS):
        if _entities(held_out) and _entities(rest) >= ENOUGH:
            model = learn(rest)
            if unseen := overlap(held_out, model.resources).unseen:
                checks.append((model, unseen))
        if sum(_entities(own) for _, own in checks) >= PLENTY:
            break
    return _fit(checks, bias) if checks else Calibration(bias or 0.0)


def _entities(sentences: Sequence[Sentence]) -> int:
    return sum(len(spans(sentence.labels)) for sentence in sentences)


def _fit(checks: Sequence[Check], given: float | None) -> Calibration:
    biases = BIASES if given is None else np.array([given])
    counts = sum(_counts(model, held_out, biases) for model, held_out in checks)
    typed, untyped, total = np.transpose(counts)
    # Each bias is judged with its neighbours, since one small corpus gives a ragged curve.
    merits = np.convolve(np.pad((typed + untyped) / total.clip(1), 1, "edge"), np.ones(3), "valid")
    bias = float(min(biases[merits == merits.max()], key=abs))
    found = [outcomes(Tagger(calibrated(model, Calibration(bias))), own) for model, own in checks]
    confidences, right = map(np.concatenate, zip(*found, strict=True))
    if min(right.sum(), (~right).sum()) < ENOUGH:
        return Calibration(bias)
    clipped = confidences.clip(1e-4, 1 - 1e-4)
    curve = LogisticRegression().fit(np.log(clipped / (1 - clipped))[:, None], right)
    slope, intercept = round(float(curve.coef_[0, 0]), 3), round(float(curve.intercept_[0]), 3)
    return Calibration(bias, slope, intercept)


def _counts(model: Model, held_out: Sequence[Sentence], biases: NDArray[np.float64]) -> Ints:
    """For each bias: the right entities, the right spans, and the gold and found ones together."""
    tokens, gold = read_marked([x.marked() for x in held_out], model.crf.splits_compounds)
    scorer, labels = Scorer(model.crf, model.resources), np.array(model.crf.labels)
    decoded, wanted = scorer.decode(tokens), list(map(spans, tokens.by_tweet(gold)))
    counts = []
    for bias in biases:
        scores = decoded.scores.copy()
        scores[:, : len(labels)] -= bias * (labels == "O")
        viterbi(scores, tokens.lines, scorer.transitions, decoded.odds.own, decoded.labels)
        found = score_spans(
            wanted, list(map(spans, tokens.by_tweet(labels[decoded.labels].tolist())))
        )
        counts.append(
            (found.typed.correct, found.untyped.correct, found.typed.gold + found.typed.predicted)
        )
    return np.array(counts)


def calibrated(model: Model, calibration: Calibration) -> Model:
    return model.with_about(calibration=calibration)


def outcomes(tagger: Tagger, sentences: Sequence[Sentence]) -> Outcomes:
    """Each entity found in the sentences' text, and whether its span and type are right."""
    marked = [sentence.marked() for sentence in sentences]
    found = tagger.tag_batch([text for text, _ in marked])
    confidences, right = [], []
    for (_, gold), entities in zip(marked, found, strict=True):
        confidences += [entity.confidence for entity in entities]
        right += [(entity.start, entity.end, entity.type) in gold for entity in entities]
    return np.array(confidences), np.array(right, bool)


def calibration_error(confidences: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """Expected calibration error: the mean gap between confidence and accuracy, in ten bins."""
    bins = np.minimum(confidences * BINS, BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, confidences - right)).sum() / len(right))
