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
@option(
    "--dev",
    type=FILE,
    help="Score candidates on these labelled posts, instead of by cross-validation.",
)
@option(
    "--folds",
    type=click.IntRange(2, 100),
    help=f"How many folds to use in cross-validation.  [default: {Settings.folds}]",
)
@option(
    "--extra",
    type=FILE,
    multiple=True,
    help="More labelled posts, to train on but never score on. Repeatable.",
)
@option(
    "--population",
    default=Settings.population,
    type=click.IntRange(SMALLEST_POPULATION, LARGEST_POPULATION),
    help="How many candidates each generation has.",
)
@option(
    "--generations",
    default=Settings.generations,
    type=click.IntRange(0),
    help="How many generations to run.",
)
@option(
    "--seed",
    default=Settings.seed,
    type=click.IntRange(0),
    help="The random seed. The same seed gives the same result.",
)
@option("--cost", is_flag=True, help="Also look for models that tag quickly.")
@option(
    "--algorithm",
    type=click.Choice(["graded", "paper"]),
    help="graded is our search, which starts from candidates of every size. paper is that of "
    "Akhtar et al. (2015).  [default: graded]",
)
@option(
    "--fitness",
    default="sgd",
    type=click.Choice(["sgd", "lbfgs"]),
    help="How to train candidates during the search: sgd is a quick approximation, and lbfgs "
    "trains each one in full.",
)
@option(
    "--finalists",
    default=Settings.finalists,
    type=click.IntRange(1),
    help="How many of the best candidates to train in full at the end.",
)
@option(
    "--jobs",
    type=click.IntRange(1),
    help="How many local processes to use.  [default: one for each core]",
)
@option(
    "--scheduler",
    metavar="ADDRESS",
    help="Use this Dask scheduler's workers instead of local processes.",
)
@option(
    "--maximise",
    default=Preference.maximise,
    type=click.Choice(get_args(Goal)),
    help="Choose the point on the front that is best by this measure, within the limits below.",
)
@option("--min-precision", type=PERCENT, help="The lowest precision to accept, in percent.")
@option("--min-recall", type=PERCENT, help="The lowest recall to accept, in percent.")
@option("--min-f1", type=PERCENT, help="The lowest F1 to accept, in percent.")
@option(
    "--max-cost",
    type=click.FloatRange(1),
    help="The longest tagging time to accept, as a multiple of a one-feature model's.",
)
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
    """Search for the features that work best on the labelled posts in CORPUS.

    The search, called MODE, evolves candidates, which are subsets of --features. It writes a model,
    a report, and the front: the best trade-offs that it found between precision and recall, and
    with --cost also speed. The printed score comes from posts that the search never used.

    Repeat the command to resume it. To choose another point on the front without searching again,
    repeat it with --maximise or a limit. Limits apply to the search's own scores, so the model may
    fall short of them on new posts.

    \b
    Examples:
      streamner select labelled.conll --output search
      streamner select labelled.conll --output search --min-precision 70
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
