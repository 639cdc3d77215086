from functools import partial
from pathlib import Path

import click

from offline.reproduction.experiments import reproduce
from offline.reproduction.page import render
from offline.selection.search import Settings
from streamner.errors import StreamnerError

REDUCED = Settings(population=20, generations=20)


@click.command()
@click.argument("page", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("checkpoints", type=click.Path(file_okay=False, path_type=Path))
@click.option("--jobs", type=click.IntRange(1), help="Local processes for the searches.")
def main(page: Path, checkpoints: Path, jobs: int | None) -> None:
    """Repeat the papers' experiments, and write PAGE."""
    try:
        results = reproduce(checkpoints, Settings(), REDUCED, jobs, partial(click.echo, err=True))
    except StreamnerError as error:
        raise click.ClickException(str(error)) from error
    page.write_text(render(results), encoding="utf-8")


if __name__ == "__main__":
    main()
