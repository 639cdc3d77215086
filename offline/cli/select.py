from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from offline import training
from offline.cli.options import FILE, ModelOptions, corpus_argument, model_options
from offline.corpus import Sentence
from offline.mode.evolution import SMALLEST_POPULATION
from offline.selection import search
from offline.selection.front import Goal, Preference
from offline.selection.report import REPORT, write_results
from offline.selection.search import QUICK, Settings
from offline.training import Lbfgs
from offline.training.calibration import calibrated, out_of_fold
from streamner.errors import UsageError
from streamner.model.model import Model

LARGEST_POPULATION = 2000  # sorting compares every pair
PERCENT = click.FloatRange(0, 100)

option = partial(click.option, show_default=True)


@click.command()
@corpus_argument
@model_options
@option("--dev", type=FILE, help="Score candidates on these tweets, not by folds.")
@option(
    "--folds",
    type=click.IntRange(2, 100),
    help=f"Score candidates by cross-validation.  [default: {Settings.folds}]",
)
@option("--extra", type=FILE, multiple=True, help="Tweets to train on but never score. Repeatable.")
@option(
    "--population",
    default=Settings.population,
    type=click.IntRange(SMALLEST_POPULATION, LARGEST_POPULATION),
    help="Candidates in each generation.",
)
@option("--generations", default=Settings.generations, type=click.IntRange(0), help="Of evolution.")
@option("--seed", default=Settings.seed, type=click.IntRange(0), help="Decides the result.")
@option("--cost", is_flag=True, help="Make tagging cost a third objective.")
@option(
    "--fitness",
    default="sgd",
    type=click.Choice(["sgd", "lbfgs"]),
    help="Screen candidates with quick SGD, or train every one with L-BFGS.",
)
@option(
    "--finalists",
    default=Settings.finalists,
    type=click.IntRange(1),
    help="How many screened candidates are trained in full.",
)
@option("--jobs", type=click.IntRange(1), help="Local processes.  [default: one for each core]")
@option("--scheduler", metavar="ADDRESS", help="Use the workers of this Dask scheduler instead.")
@option(
    "--maximise",
    default=Preference.maximise,
    type=click.Choice(get_args(Goal)),
    help="How to choose among the points on the front that meet the limits below.",
)
@option("--min-precision", type=PERCENT, help="In percent.")
@option("--min-recall", type=PERCENT, help="In percent.")
@option("--min-f1", type=PERCENT, help="In percent.")
@option("--max-cost", type=click.FloatRange(1), help="In multiples of the simplest model's time.")
def select(
    corpus: tuple[Path, ...],
    options: ModelOptions,
    dev: Path | None,
    folds: int | None,
    extra: tuple[Path, ...],
    population: int,
    generations: int,
    seed: int,
    cost: bool,
    fitness: str,
    finalists: int,
    jobs: int | None,
    scheduler: str | None,
    **choice: Any,
) -> None:
    """Choose among the --features with MODE, and write a model, the front and a report.

    Repeat the command to resume it. Repeat it with --maximise or a limit to take another point on
    the front, without searching again.
    """
    if dev and folds:
        raise UsageError("--dev and --folds are two ways to score candidates: give only one.")
    if dev and any(dev.samefile(file) for file in corpus):
        raise UsageError(f"{dev} is also to be trained on: give --dev other tweets, or omit it.")
    sentences = options.read(corpus)
    held_out, more = options.read([dev]) if dev else [], options.read(extra) if extra else []
    preset, recipe = options.recipe(held_out or sentences)
    lbfgs = recipe.trainer if isinstance(recipe.trainer, Lbfgs) else Lbfgs()
    screen = lbfgs if fitness == "lbfgs" else QUICK
    outcome = search.select(
        sentences,
        recipe,
        options.output,
        Settings(population, generations, seed, folds or Settings.folds, cost, screen, finalists),
        dev=held_out,
        extra=more,
        jobs=jobs,
        scheduler=scheduler,
        say=partial(click.echo, err=True),
    )
    preference = Preference(**{name: value for name, value in choice.items() if value is not None})
    chosen = preference.choose(outcome.front)

    def learn(own: Sequence[Sentence]) -> Model:
        return training.train([*own, *more], chosen.applied_to(recipe))

    # No bias, which would move the model off the point that was chosen.
    model = calibrated(learn(sentences), out_of_fold(sentences, learn, with_bias=False))
    options.save(model, options.output / "model")
    write_results(outcome, chosen, preset, options.output)
    click.echo(
        f"Kept {len(chosen.features)} of {len(recipe.features)} features: precision "
        f"{chosen.precision:.2f}, recall {chosen.recall:.2f}, F1 {chosen.f1:.2f} (with all, "
        f"{outcome.everything.f1:.2f}). See {options.output / REPORT}."
    )
