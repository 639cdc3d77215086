"""A model: a CRF, the resources that its features read, and what is known about it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from streamner.features.attributes import Resource
from streamner.features.keys import Keys
from streamner.model.weights import Crf


class Calibration(msgspec.Struct, frozen=True):
    """Applied on top of the trained weights."""

    entity_bias: float = 0.0  # taken from the score of O at every token
    slope: float = 1.0  # confidence = sigmoid(slope * logit(probability) + intercept)
    intercept: float = 0.0


class About(msgspec.Struct, frozen=True):
    name: str = "model"
    languages: tuple[str, ...] = ()  # none means all
    credits: tuple[str, ...] = ()
    scores: dict[str, dict[str, Any]] = {}  # by corpus, as `evaluate --json` prints them
    calibration: Calibration = Calibration()


@dataclass(frozen=True, eq=False)
class Model:
    crf: Crf
    resources: Mapping[str, Resource]
    about: About = field(default_factory=About)
    # Training words, in lower case, that none of the resources lists.
    vocabulary: Keys = field(default_factory=lambda: np.empty(0, np.uint64))
    checksum: str = ""  # of the directory that it was read from

    @cached_property
    def id(self) -> str:
        checksum = self.checksum or hashlib.sha256(self.crf.weights.tobytes()).hexdigest()
        return f"{self.about.name}@{checksum[:8]}"

    @property
    def languages(self) -> tuple[str, ...]:
        return self.about.languages

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted({label[2:] for label in self.crf.labels if label != "O"}))
