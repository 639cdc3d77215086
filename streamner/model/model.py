"""A model: a CRF, the resources that its features read, and what is known about it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from streamner.features.gazetteer import Gazetteer
from streamner.features.keys import Keys
from streamner.features.lexicon import Lexicon
from streamner.model.storage import Arrays, store_all
from streamner.model.weights import Crf, Resource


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
    parent: str | None = None  # the id of the model that it was continued from


@dataclass(frozen=True, eq=False)
class Model:
    crf: Crf
    resources: Mapping[str, Resource]
    about: About = field(default_factory=About)
    # Training words, in lower case, that none of the resources lists.
    vocabulary: Keys = field(default_factory=lambda: np.empty(0, np.uint64))

    @cached_property
    def checksum(self) -> str:
        """Of all that it holds. No field keeps it, so a changed copy of a model gets its own."""
        arrays: Arrays = {"vocabulary": self.vocabulary}
        stored = store_all(self.crf, self.resources, arrays)
        digest = hashlib.sha256(repr((self.about, stored)).encode())
        for array in arrays.values():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def as_stored(self, checksum: str) -> "Model":
        """The same model, known by the checksum of the directory that holds it."""
        stored = replace(self)
        vars(stored)["checksum"] = checksum
        return stored

    def with_about(self, **changes: Any) -> "Model":
        """A copy with these fields of `about` changed."""
        return replace(self, about=msgspec.structs.replace(self.about, **changes))

    def build_tables(self) -> list[object]:
        """Those that its parts would otherwise build, and keep, when they are first used."""
        tables: list[object] = []
        for part in self.crf, *self.resources.values():
            match part:
                case Crf():
                    tables += [part.index, part.padded_weights]
                case Lexicon():
                    tables += [part.index]
                case Gazetteer():
                    tables += [part.index(self.crf.splits_compounds)]
        return tables

    @property
    def id(self) -> str:
        return f"{self.about.name}@{self.checksum[:8]}"

    @property
    def languages(self) -> tuple[str, ...]:
        return self.about.languages

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted({label[2:] for label in self.crf.labels if label != "O"}))
