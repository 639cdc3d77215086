import sys
from pathlib import Path
from typing import Annotated

import click
import msgspec

from offline.sampling.choice import most_instructive
from offline.sampling.forms import FORMS
from offline.sampling.pool import LONGEST
from streamner.cli.post_files import PostFiles, report, with_post_files
from streamner.cli.settings import with_settings
from streamner.errors import StreamnerError
from streamner.formats.settings import ReadingSettings
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings

MOST = 100_000


class SamplingSettings(ReadingSettings, frozen=True, kw_only=True):
    """None of the filters, since a guess that they removed would be learnt as no entity."""

    model: Annotated[
        Path | None,
        msgspec.Meta(description="The model that you will correct, if not the shipped one."),
    ] = None


@click.command(context_settings={"show_default": True})
@click.option("--count", default=100, type=click.IntRange(1, MOST), help="How many posts to write.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMS)),
    default="jsonl",
    help="What to write: jsonl or conll to correct in an editor, or a file for a labelling tool.",
)
@click.option(
    "--seed",
    default=0,
    type=click.IntRange(min=0),
    help="The random seed for drawing posts and breaking ties.",
)
@with_post_files
@with_settings(SamplingSettings)
def sample(files: PostFiles, count: int, form: str, seed: int, settings: SamplingSettings) -> None:
    """Choose the posts in FILES, or on standard input, that are most worth labelling.

    These are posts with frequent names that the model misses or is unsure of. They are written to
    standard output with the model's guesses, most useful first. Correct them, and give the file to
    `streamner train --from`.

    The input may be anything that `streamner tag` reads, or its JSON output. If a record is bad,
    the command reports it, samples the rest, and exits with status 1.

    \b
    Example:
      streamner sample posts.jsonl.gz --count 100 > corrections.jsonl
    """
    batches = files.read(settings, shows_progress=True)
    chosen = most_instructive(
        batches, Annotator(TaggingSettings(model=settings.model)), count, seed
    )
    if not chosen:
        raise StreamnerError(
            "There are no posts to sample: give some in the model's language, "
            f"of at most {LONGEST:,} characters."
        )
    click.echo(FORMS[form](chosen), nl=False)
    if len(chosen) < count:
        report(f"Wrote {len(chosen):,}: any others are near-copies, too long or foreign.")
    if files.failed:
        sys.exit(1)
