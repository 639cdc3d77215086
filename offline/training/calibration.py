"""Fits what a model adds on top of its weights: a bias towards entities, and honest confidences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from offline.corpus import Sentence
from offline.evaluation import evaluate
from streamner.model.model import Calibration, Model
from streamner.tagging.tagger import Tagger

BIASES = np.arange(-1.5, 3.01, 0.25)
BINS = 10
ENOUGH = 20  # right entities, and wrong ones, to fit a curve to

Outcomes = tuple[NDArray[np.float64], NDArray[np.bool_]]  # confidences, and which were right


def calibrate(model: Model, held_out: Sequence[Sentence]) -> Model:
    """The bias with the best F1, typed and untyped, then Platt scaling."""
    merits = []
    for bias in BIASES:
        scores = evaluate(Tagger(calibrated(model, Calibration(bias))), held_out, True).scores
        merits.append(scores.typed.f1 + scores.untyped.f1)
    # Each bias is judged with its neighbours, since one small corpus gives a ragged curve.
    smoothed = np.convolve(np.pad(merits, 1, "edge"), np.ones(3), "valid")
    bias = float(BIASES[smoothed.argmax()])
    confidences, right = outcomes(Tagger(calibrated(model, Calibration(bias))), held_out)
    if min(right.sum(), (~right).sum()) < ENOUGH:
        return calibrated(model, Calibration(bias))
    clipped = confidences.clip(1e-4, 1 - 1e-4)
    curve = LogisticRegression().fit(np.log(clipped / (1 - clipped))[:, None], right)
    slope, intercept = round(float(curve.coef_[0, 0]), 3), round(float(curve.intercept_[0]), 3)
    return calibrated(model, Calibration(bias, slope, intercept))


def calibrated(model: Model, calibration: Calibration) -> Model:
    return replace(model, about=structs.replace(model.about, calibration=calibration))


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
