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
    help="A file of unlabelled posts, or a folder of such files. Repeatable.",
)
@click.option("--count", default=100_000, type=POSITIVE, help="How many posts the teacher labels.")
@click.option(
    "--teacher",
    default=FineTuning.base,
    help="The name or folder of a Hugging Face encoder to fine-tune. It may also be the directory "
    "of a streamner model.",
)
@click.option(
    "--epochs",
    default=FineTuning.epochs,
    type=POSITIVE,
    help="How many passes over CORPUS to fine-tune the teacher for.",
)
@click.option(
    "--learning-rate",
    default=FineTuning.learning_rate,
    type=click.FloatRange(min=0, min_open=True),
    help="The learning rate for fine-tuning the teacher.",
)
@click.option(
    "--seed",
    default=0,
    type=click.IntRange(min=0),
    help="The random seed for fine-tuning and for choosing posts.",
)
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
    """Train a model with the help of a transformer and your unlabelled posts.

    The transformer, called the teacher, is fine-tuned on the labelled posts in CORPUS. It then
    labels the posts in --tweets, and the model is trained on both sets.

    The model is written to model/ in the --output directory. The teacher and its labels are saved
    there too, so you can repeat the command to resume it. If you raise --count, only the extra
    posts are labelled.

    \b
    Example:
      streamner distill labelled.conll --tweets unlabelled/ --output taught
    """
    gold = options.read(corpus)
    held_out = options.read_dev(dev, gold)
    recipe = student_recipe(options.recipe(held_out or gold)[1])
    files = list(dict.fromkeys(file for path in tweets for file in list_files(path)))
    lines = choose(files, count, seed)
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
