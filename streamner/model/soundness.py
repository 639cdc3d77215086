"""Whether a model's parts fit together. Compiled code checks no index, so loading must."""

import math
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from streamner.features.extractor import Extractor
from streamner.features.feature import Feature, Part
from streamner.model.model import Model
from streamner.model.weights import Crf, Resource

LARGEST_WEIGHT = 1e6  # far above any that training gives, and far below the decoder's "impossible"


def check_model(model: Model) -> None:
    """Raises ValueError with the cause. The arrays of each part are checked as they are read."""
    for label in model.crf.labels:
        if label != "O" and not (label.startswith(("B-", "I-")) and label[2:]):
            raise ValueError(f"{label!r} is not a BIO label")
    bias, slope, intercept = astuple(model.about.calibration)
    if not (abs(bias) <= LARGEST_WEIGHT and math.isfinite(slope + intercept)):
        raise ValueError("its calibration is out of range")
    taggers = {name: x for name, x in model.resources.items() if isinstance(x, Crf)}
    reads = {name: {x for f in crf.features for x in f.resources} for name, crf in taggers.items()}
    try:
        TopologicalSorter(reads).prepare()
    except CycleError:
        raise ValueError("one of its taggers reads its own tags") from None
    for crf in model.crf, *taggers.values():
        _check_crf(crf, model.resources)


def _check_crf(crf: Crf, resources: Mapping[str, Resource]) -> None:
    labels = len(crf.labels)
    if not labels or len(set(crf.labels)) < labels:
        raise ValueError("its labels are missing or repeated")
    lists = {name: x for name, x in resources.items() if not isinstance(x, Crf)}
    tags = {f"{name}.tag" for name in resources.keys() - lists}
    # Tags come from running a CRF, and have the shape of any other sparse attribute.
    features = [
        Feature(tuple(Part("bias", 0) if part.attribute in tags else part for part in f.parts))
        for f in crf.features
    ]
    rows = crf.first_dense_row + Extractor(features, lists, crf.reads_mentions).dense_rows
    _check_weights("weights", crf.weights, (rows, labels))
    _check_weights("transitions", crf.transitions, (labels, labels))
    if crf.weights[0].any():
        raise ValueError("the first row of its weights is not zero")


def _check_weights(name: str, weights: NDArray[Any], shape: tuple[int, int]) -> None:
    if weights.shape != shape:
        raise ValueError(f"its {name} have the shape {weights.shape}, where {shape} is needed")
    # numpy is slow with float16, but the bits of a float's size sort as the size does.
    sizes = np.abs(weights).view(f"u{weights.itemsize}").max().view(weights.dtype)
    if not float(sizes) <= LARGEST_WEIGHT:
        raise ValueError(f"its {name} are not all numbers of a sane size")
