"""CRFsuite's own tagger, to hold ours to its labels and to its speed."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import pycrfsuite

from offline.training import assemble
from offline.training.design import Design
from offline.training.lbfgs import items, read_weights


@contextmanager
def trained_by_crfsuite(sentences, recipe):
    """Our CRF, its design, CRFsuite's tagger of the same training, and that tagger's input."""
    design = Design(sentences, recipe)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "model")
        recipe.trainer.write(list(design.training_examples()), design.shape, file)
        crf = assemble(design, recipe, *read_weights(file, design.shape))
        oracle = pycrfsuite.Tagger()
        with oracle.open(str(file)):
            yield crf, design, oracle, lambda s: list(items(design.examples(s), design.shape.dense))
