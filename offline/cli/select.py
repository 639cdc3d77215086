from functools import partial
from pathlib import Path
from typing import Any, get_args

import click

from offline.cli.options import FILE, ModelOptions, corpus_argument, model_options, say
from offline.mode.evolution import SMALLEST_POPULATION
from offline.selection import search
from offline.selection.checkpoint import sets_aside
from offline.selection.front import Goal, Preference
from offline.selection.posts import Posts
from offline.selection.report import REPORT, summary, write_results
from offline.selection.search import QUICK, Settings
from offline.selection.verdict import conclude
from offline.training import Lbfgs
from streamner.errors import UsageError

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
@option("--cost", is_flag=True, help="Also look for models that tag quickly.")
@option(
    "--algorithm",
    type=click.Choice(["graded", "paper"]),
    help="Start from candidates of every size and vary the entity bias, or follow Akhtar et al. "
    "[default: graded]",
)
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
    algorithm: str | None,
    fitness: str,
    finalists: int,
    jobs: int | None,
    scheduler: str | None,
    **choice: Any,
) -> None:
    """Choose among the --features with MODE, and write a model, the front and a report.

    The score that it prints comes from posts that it set aside, and made no choice on.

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
    aside = sets_aside(options.output / search.CHECKPOINT)
    posts = Posts(sentences, held_out, more, recipe, aside)
    # A search that set nothing aside began in the first release, which had only the paper's way.
    as_in_paper = algorithm == "paper" if algorithm else not aside
    folds = folds or Settings.folds
    settings = Settings(
        population, generations, seed, folds, cost, screen, finalists, aside, as_in_paper
    )
    outcome = search.select(
        posts.searched,
        recipe,
        options.output,
        settings,
        dev=posts.dev,
        extra=posts.extra,
        jobs=jobs,
        scheduler=scheduler,
        say=say,
    )
    preference = Preference(**{name: value for name, value in choice.items() if value is not None})
    verdict = conclude(outcome, preference, posts, recipe)
    options.save(verdict.model, options.output / "model")
    write_results(outcome, verdict, preset, options.output)
    click.echo("\n".join([*summary(outcome, verdict), f"See {options.output / REPORT}."]))
