"""The options of every command that makes a model."""

import functools
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from offline import corpus, presets
from offline.corpus import Sentence
from offline.presets.additions import with_additions
from offline.presets.fairness import fair_to
from offline.training import Recipe
from streamner.errors import UsageError
from streamner.messages.languages import language_of
from streamner.model.directory import save_model
from streamner.model.model import Model
from streamner.text.safe import for_terminal

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)
corpus_argument = click.argument("corpus", nargs=-1, required=True, type=FILE)
tweets_argument = click.argument("tweets", nargs=-1, required=True, type=FILE)
OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
say = functools.partial(click.echo, err=True)

_OPTIONS = [
    click.option(
        "--output",
        required=True,
        type=click.Path(file_okay=False, path_type=Path),
        help="The directory to write the results to.",
    ),
    click.option(
        "--features",
        default=presets.DEFAULT,
        show_default=True,
        help=f"The features to use: a preset ({', '.join(presets.PRESETS)}), or a selection.json "
        "from `select`.",
    ),
    click.option("--words", type=FILE, help="Add the word vectors in this file from `embed`."),
    click.option(
        "--clusters", type=FILE, help="Add the word clusters in this file from `cluster`."
    ),
    click.option(
        "--gazetteer",
        "gazetteers",
        multiple=True,
        type=click.Path(exists=True, path_type=Path),
        help="Add a list of phrases for the model to use as evidence: a file with one on each "
        "line, or a folder of such files. Repeatable.",
    ),
    click.option("--untyped", is_flag=True, help="Make a model that gives its entities no types."),
    click.option(
        "--name",
        default="model",
        show_default=True,
        help="The model's name, which appears in every message.",
    ),
    click.option(
        "--language",
        "languages",
        multiple=True,
        help="A language that the model covers, such as en. Posts marked as any other are not "
        "tagged. Repeatable.",
    ),
    click.option(
        "--credit",
        "credits",
        multiple=True,
        help="A credit for your data, to store in the model. Repeatable.",
    ),
]


@dataclass(frozen=True)
class ModelOptions:
    output: Path
    features: str
    words: Path | None
    clusters: Path | None
    gazetteers: tuple[Path, ...]
    untyped: bool
    name: str
    languages: tuple[str, ...]
    credits: tuple[str, ...]

    def __post_init__(self) -> None:
        """Training may take hours, so whatever would spoil its result is refused first."""
        check_writable(self.output)
        for code in self.languages:
            if language_of(code) is None:
                raise UsageError(f"--language {code!r} is not a language's code, such as en or pt.")
        for option, text in [("--name", self.name), *(("--credit", x) for x in self.credits)]:
            if not text.strip() or for_terminal(text) != text:
                raise UsageError(f"{option} {text!r} is blank or unprintable: give a line of text.")

    def read(self, paths: Iterable[Path], needs_entities: bool = True) -> Sequence[Sentence]:
        sentences = corpus.read_corpus(paths, needs_entities)
        return corpus.untyped(sentences) if self.untyped else sentences

    def read_dev(self, dev: Path | None, learned: Sequence[Sentence]) -> Sequence[Sentence]:
        """Less the posts that the model will be trained on."""
        given = self.read([dev]) if dev else []
        others = corpus.without_copies(given, learned)
        if copies := len(given) - len(others):
            outcome = "so those are left out of it" if others else "so it is not used"
            say(f"The corpus has {copies:,} of the {len(given):,} posts in --dev, {outcome}.")
        return others

    def recipe(self, scored: Sequence[Sentence]) -> tuple[str, Recipe]:
        """The preset's name, and a recipe that can be scored and calibrated on these posts."""
        name, recipe = presets.load_recipe(self.features)
        is_preset = name == self.features  # a selection already says which additions it uses
        recipe = with_additions(recipe, self.words, self.gazetteers, is_preset, self.clusters)
        return name, fair_to(recipe, scored, say)

    def described(self, model: Model) -> Model:
        credits = tuple(dict.fromkeys([*self.credits, *model.about.credits]))
        languages = self.languages or model.about.languages
        return model.with_about(name=self.name, languages=languages, credits=credits)

    def save(self, model: Model, directory: Path) -> None:
        saved = save_model(self.described(model), directory)
        click.echo(f"Wrote {saved.id} to {directory}.")


def check_writable(folder: Path) -> None:
    """The folder need not exist yet, and is not made."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise UsageError(f"{nearest} is not a folder that you can write in: change --output.")


def model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives the command one more argument, `options`."""

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        options = ModelOptions(*(given.pop(field.name) for field in fields(ModelOptions)))
        command(options=options, **given)

    for option in reversed(_OPTIONS):
        with_options = option(with_options)
    return with_options
