"""Training by CRFsuite, which is exact, and right for a few thousand tweets."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pycrfsuite

from offline.training.examples import Examples, Shape
from streamner.crf.scores import VECTOR_SCALE
from streamner.jit import Floats, Records

Item = dict[str, float]


@dataclass(frozen=True)
class Lbfgs:
    l1: float = 0.0
    l2: float = 0.1
    iterations: int = 100

    def fit(self, parts: Sequence[Examples], shape: Shape) -> tuple[Floats, Floats]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "model.crfsuite")
            self.write(parts, shape, file)
            return read_weights(file, shape)

    def write(self, parts: Sequence[Examples], shape: Shape, file: Path) -> None:
        """Train, and leave CRFsuite's own model in the file."""
        trainer = pycrfsuite.Trainer("lbfgs", verbose=False)
        trainer.set_params(
            {
                "c1": self.l1,
                "c2": self.l2,
                "max_iterations": self.iterations,
                "feature.possible_transitions": True,
                # Otherwise a vector's dimension is dropped wherever its values sum below zero.
                "feature.minfreq": -1e30,
            }
        )
        for part in parts:
            bounds = pairwise(part.bounds.tolist())
            for tweet, (first, end) in zip(items(part, shape.dense), bounds, strict=True):
                trainer.append(tweet, list(map(str, part.labels[first:end].tolist())))
        trainer.train(str(file))


def items(examples: Examples, dense: Records) -> Iterator[list[Item]]:
    """Each tweet as CRFsuite takes it. Names are row numbers, which any text is safe in."""
    names = [list(map(str, range(row, row + size))) for _, _, size, row in dense.tolist()]
    for first, end in pairwise(examples.bounds.tolist()):
        tweet = [
            dict.fromkeys(map(str, filter(None, rows)), 1.0)
            for rows in examples.rows[first:end].tolist()
        ]
        vectors = examples.vectors[examples.words[first:end]] * VECTOR_SCALE
        for (offset, start, size, _), dimensions in zip(dense.tolist(), names, strict=True):
            for position, vector in enumerate(vectors[:, start : start + size].tolist()):
                if 0 <= position - offset < len(tweet) and any(vector):
                    tweet[position - offset].update(zip(dimensions, vector, strict=True))
        yield tweet


def read_weights(file: Path, shape: Shape) -> tuple[Floats, Floats]:
    tagger = pycrfsuite.Tagger()
    with tagger.open(str(file)):
        learned = tagger.info()
    weights = np.zeros((shape.rows, shape.labels), np.float32)
    transitions = np.zeros((shape.labels, shape.labels), np.float32)
    for matrix, entries in (weights, learned.state_features), (transitions, learned.transitions):
        for (row, label), weight in entries.items():
            matrix[int(row), int(label)] = weight
    return weights, transitions
