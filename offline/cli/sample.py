import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import click
import msgspec
from tqdm import tqdm

from offline.sampling.choice import most_instructive
from offline.sampling.forms import FORMS
from offline.sampling.pool import LONGEST
from offline.tweets import STANDARD_INPUT, post_batches
from streamner.cli.settings import with_settings
from streamner.errors import StreamnerError
from streamner.formats.post_files.readers import FILE_FORMATS
from streamner.formats.posts import Post
from streamner.formats.settings import ReadingSettings
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings
from streamner.text.safe import for_terminal

MOST = 100_000


class SamplingSettings(ReadingSettings, frozen=True, kw_only=True):
    """None of the filters, since a guess that they removed would be learnt as no entity."""

    model: Annotated[
        Path | None, msgspec.Meta(description="The model to teach, in place of the shipped model.")
    ] = None


@click.command(context_settings={"show_default": True})
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option("--count", default=100, type=click.IntRange(1, MOST), help="How many posts to write.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMS)),
    default="jsonl",
    help="JSON Lines or CoNLL to correct and train on, or a labelling tool's import form.",
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Of the draw and of ties.")
@click.option(
    "--file-format", type=click.Choice(FILE_FORMATS), default="auto", help="As for `streamner tag`."
)
@with_settings(SamplingSettings)
def sample(
    files: tuple[Path, ...],
    count: int,
    form: str,
    seed: int,
    file_format: str,
    settings: SamplingSettings,
) -> None:
    """Write the posts in FILES, or on standard input, that are most worth labelling.

    They hold frequent names that the model doubts or misses, and come best first, with its
    guesses. Reads whatever `streamner tag` reads or writes as JSON. A bad record is reported, the
    rest are sampled, and the exit status is 1.
    """
    annotator = Annotator(TaggingSettings(model=settings.model))
    failed = False

    def batches() -> Iterator[list[Post]]:
        nonlocal failed
        with tqdm(desc="Reading", unit=" posts", unit_scale=True, disable=None) as progress:
            for path in files or [STANDARD_INPUT]:
                for posts, problems in post_batches(path, file_format, settings):
                    for problem in problems:
                        _report(problem)
                        failed = True
                    progress.update(len(posts))
                    yield posts

    chosen = most_instructive(batches(), annotator, count, seed)
    if not chosen:
        raise StreamnerError(
            "There are no posts to sample: give some in the model's language, "
            f"of at most {LONGEST:,} characters."
        )
    click.echo(FORMS[form](chosen), nl=False)
    if len(chosen) < count:
        _report(f"Wrote {len(chosen):,}: any others are near-copies, too long or foreign.")
    if failed:
        sys.exit(1)


def _report(message: str) -> None:
    tqdm.write(for_terminal(message), file=sys.stderr)
