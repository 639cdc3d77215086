from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from offline import training
from offline.cli.options import FILE, ModelOptions, corpus_argument, model_options, say
from offline.corpus import UNTYPED, Sentence, types_of, with_one_spelling
from offline.evaluation import evaluate
from offline.shipped.seen import overlap
from offline.training.calibration import calibrate, calibrated, out_of_fold
from offline.training.continuing import continued, in_types_of
from offline.training.scores import with_scores
from streamner import Tagger
from streamner.errors import UsageError
from streamner.model.directory import load_model
from streamner.model.model import Model
from streamner.text.safe import for_terminal

SHIPPED = "shipped"
FROM_SCRATCH_ONLY = {
    "features": "--features",
    "words": "--words",
    "clusters": "--clusters",
    "gazetteers": "--gazetteer",
}

dev_option = click.option(
    "--dev",
    type=FILE,
    help="Other labelled posts, to score the model on. A new model's confidences are also "
    "calibrated on them.",
)


@click.command()
@corpus_argument
@click.option(
    "--from",
    "parent",
    metavar="MODEL",
    help=f"Start from this model, and keep what it knows. Give its directory, or '{SHIPPED}'.",
)
@model_options
@dev_option
def train(
    corpus: tuple[Path, ...], parent: str | None, options: ModelOptions, dev: Path | None
) -> None:
    """Train a model on the labelled posts in CORPUS, which are CoNLL or JSON files.

    To correct an existing model or add a type to it, use --from. Without --from, a new model is
    trained, which has only the types in CORPUS.

    \b
    Examples:
      streamner train corrections.jsonl --from shipped --output my-model
      streamner train labelled.conll --dev held-out.conll --output my-model
    """
    # Corrections may do nothing but remove entities.
    sentences = options.read(corpus, needs_entities=parent is None)
    held_out = options.read_dev(dev, sentences)
    if parent is not None:
        _go_on(load_model(None if parent == SHIPPED else parent), sentences, options, dev, held_out)
        return
    if _types(sentences) <= set(load_model().types):
        say(
            "This corpus has only the shipped model's types, so `--from shipped` is probably what "
            "you want: it keeps all that the model knows. Training from scratch."
        )
    learn = partial(training.train, recipe=options.recipe(held_out or sentences)[1])
    finish(learn, sentences, options, dev, held_out, options.output)


def finish(
    learn: Callable[[Sequence[Sentence]], Model],
    sentences: Sequence[Sentence],
    options: ModelOptions,
    dev: Path | None,
    held_out: Sequence[Sentence],
    directory: Path,
) -> None:
    """Learn the sentences, calibrate on the dev set or else out of fold, and save."""
    model = learn(sentences)
    if dev and held_out:
        held_out = with_one_spelling(overlap(held_out, model.resources).unseen, model.types)
        model = with_scores(calibrate(model, held_out), for_terminal(dev.name), held_out)
    else:
        model = calibrated(model, out_of_fold(sentences, learn))
    options.save(model, directory)


def _go_on(
    parent: Model,
    sentences: Sequence[Sentence],
    options: ModelOptions,
    dev: Path | None,
    held_out: Sequence[Sentence],
) -> None:
    """The parent's calibration stays, since nearly all of its weights do."""
    source = click.get_current_context().get_parameter_source
    for name, flag in FROM_SCRATCH_ONLY.items():
        if source(name) is not ParameterSource.DEFAULT:
            raise UsageError(f"--from keeps the features of its model: leave out {flag}.")
    if UNTYPED in _types(sentences) and UNTYPED not in parent.types:
        raise UsageError(
            "These labels have no types, and the model has: give each entity its type, as in "
            "B-person, and leave out --untyped."
        )
    own = _types(in_types_of(parent, sentences))
    if own and own.isdisjoint(map(str.lower, parent.types)):
        say(
            "This corpus has none of the model's types, and the model will keep giving those too. "
            "If yours are meant to replace them, leave out --from."
        )
    found = overlap(held_out, parent.resources)
    if found.seen:
        say(f"{found.note()}, so those are left out of the scores on --dev.")
    model = continued(parent, sentences)
    if added := sorted(set(model.types) - set(parent.types)):
        click.echo(for_terminal(f"New types: {', '.join(added)}."))
    taggers = {"before": Tagger(parent), "after": Tagger(model)}
    for name, labelled in ("the corrections", sentences), (dev.name if dev else "", found.unseen):
        for when, tagger in taggers.items() if labelled else ():
            result = evaluate(tagger, in_types_of(model, labelled))
            typed, untyped, errors = result.scores.typed, result.scores.untyped, [*result.errors()]
            figures = f"F1 {typed.f1:.2f}, untyped {untyped.f1:.2f}, errors {len(errors):,}"
            click.echo(for_terminal(f"On {name}, {when + ':':<7} {figures}"))
    if dev and found.unseen:
        model = with_scores(model, for_terminal(dev.name), in_types_of(model, found.unseen))
    options.save(model, options.output)


def _types(sentences: Sequence[Sentence]) -> set[str]:
    return set(map(str.lower, types_of(sentences)))
