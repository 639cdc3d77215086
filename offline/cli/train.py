from collections.abc import Sequence
from pathlib import Path

import click

from offline import training
from offline.cli.options import FILE, ModelOptions, corpus_argument, model_options
from offline.corpus import Sentence, with_one_spelling
from offline.training.calibration import calibrate
from offline.training.scores import with_scores
from streamner.model.model import Model
from streamner.text.safe import for_terminal

dev_option = click.option(
    "--dev",
    type=FILE,
    help="Other labelled tweets, to calibrate confidences on and to store scores for.",
)


@click.command()
@corpus_argument
@model_options
@dev_option
def train(corpus: tuple[Path, ...], options: ModelOptions, dev: Path | None) -> None:
    """Train a model on labelled tweets, in CoNLL or as JSON Lines with character spans."""
    sentences, held_out = options.read(corpus), options.read([dev]) if dev else []
    model = training.train(sentences, options.recipe()[1])
    finish(model, options, dev, held_out, options.output)


def finish(
    model: Model,
    options: ModelOptions,
    dev: Path | None,
    held_out: Sequence[Sentence],
    directory: Path,
) -> None:
    if dev:
        held_out = with_one_spelling(held_out, model.types)
        model = with_scores(calibrate(model, held_out), for_terminal(dev.name), held_out)
    options.save(model, directory)
