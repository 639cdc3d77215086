from functools import partial
from pathlib import Path

import click

from offline.cli.options import POSITIVE, ModelOptions, corpus_argument, model_options
from offline.cli.train import dev_option, finish
from offline.corpus import has_text, untyped, with_one_spelling
from offline.distill.labels import label, read_labelled
from offline.distill.sampling import choose
from offline.distill.student import student_recipe, train_student
from offline.distill.teachers import FineTuning, teacher_for, with_types_of
from streamner import Tagger
from streamner.formats.name_lists import list_files


@click.command(context_settings={"show_default": True})
@corpus_argument
@click.option(
    "--tweets",
    required=True,
    multiple=True,
    type=click.Path(exists=True, path_type=Path),
    help="A file of unlabelled tweets, or a folder of such files. Repeatable.",
)
@click.option("--count", default=100_000, type=POSITIVE, help="How many tweets the teacher labels.")
@click.option(
    "--teacher",
    default=FineTuning.base,
    help="A Hugging Face encoder to fine-tune, by name or folder; or a streamner model to use.",
)
@click.option("--epochs", default=FineTuning.epochs, type=POSITIVE, help="Of fine-tuning.")
@click.option(
    "--learning-rate",
    default=FineTuning.learning_rate,
    type=click.FloatRange(min=0, min_open=True),
    help="Of fine-tuning.",
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Of the teacher and sample.")
@model_options
@dev_option
def distill(
    corpus: tuple[Path, ...],
    tweets: tuple[Path, ...],
    count: int,
    teacher: str,
    epochs: int,
    learning_rate: float,
    seed: int,
    options: ModelOptions,
    dev: Path | None,
) -> None:
    """Fine-tune a teacher on CORPUS, have it label tweets, and train a CRF on both.

    The model goes to OUTPUT/model. The teacher and its labels are kept beside it, so the same
    command resumes a stopped run, and a larger --count labels only the extra tweets.
    """
    gold, held_out = options.read(corpus), options.read([dev]) if dev else []
    recipe = student_recipe(options.recipe(held_out or gold)[1])
    files = list(dict.fromkeys(file for path in tweets for file in list_files(path)))
    lines = choose(dict.fromkeys(files, 1.0), count, seed)
    options.output.mkdir(parents=True, exist_ok=True)
    tuning = FineTuning(teacher, epochs, learning_rate, seed)
    name, tagger = teacher_for(gold, tuning, options.output)
    renamed: dict[str, str] = {}
    if isinstance(tagger, Tagger) and not options.untyped:
        gold = with_one_spelling(gold, tagger.types)
        tagger, renamed = with_types_of(gold, tagger)
        name = tagger.model.id
    labels = options.output / f"labels-{name[-8:]}-{seed}.jsonl"
    label(tagger, name, files, lines, labels, splits_compounds=has_text(gold))
    del tagger  # a transformer's memory is better spent on training
    taught = read_labelled(labels, files, count)
    if renamed:
        taught = [sentence.retyped(lambda kind: renamed.get(kind, kind)) for sentence in taught]
    taught = untyped(taught) if options.untyped else taught
    learn = partial(train_student, model_labelled=taught, recipe=recipe)
    finish(learn, gold, options, dev, held_out, options.output / "model")
