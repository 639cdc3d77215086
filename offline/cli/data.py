from pathlib import Path

import click
from tqdm import tqdm

from offline.download import GITHUB, TERMS, download, upstream_files
from offline.public import data_directory


@click.command()
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder to download to.  [default: STREAMNER_DATA, or else your cache folder]",
)
@click.option(
    "--mirror",
    default=GITHUB,
    show_default=True,
    metavar="URL",
    help="The server to download from. It must have each file at URL/OWNER/REPOSITORY/COMMIT/PATH.",
)
def data(output: Path | None, mirror: str) -> None:
    """Download the public corpora, verify their checksums and print their licences.

    A file that is already there and undamaged is not downloaded again. The corpora include no
    unlabelled posts, so you need your own for `embed`, `cluster` and `distill`.

    \b
    Examples:
      streamner data
      streamner data --output corpora
    """
    directory, files = output or data_directory(), upstream_files()
    fetched = sum(
        download(file, directory, mirror) for file in tqdm(files, unit="file", disable=None)
    )
    click.echo(f"{'Path':30}{'Licence':20}Credit")
    for paths, (licence, credit) in TERMS.items():
        click.echo(f"{paths:30}{licence:20}{credit}")
    click.echo(f"\nDownloaded {fetched} of {len(files)} files; all are in {directory}.")
    if directory != data_directory():
        click.echo("Set STREAMNER_DATA to that folder, so that the other commands find them.")
