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
        Path | None, msgspec.Meta(description="The model to teach, in place of the shipped model.")
    ] = None


@click.command(context_settings={"show_default": True})
@click.option("--count", default=100, type=click.IntRange(1, MOST), help="How many posts to write.")
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMS)),
    default="jsonl",
    help="JSON Lines or CoNLL to correct and train on, or a labelling tool's import form.",
)
@click.option("--seed", default=0, type=click.IntRange(min=0), help="Of the draw and of ties.")
@with_post_files
@with_settings(SamplingSettings)
def sample(files: PostFiles, count: int, form: str, seed: int, settings: SamplingSettings) -> None:
    """Write the posts in FILES, or on standard input, that are most worth labelling.

    They hold frequent names that the model doubts or misses, and come best first, with its
    guesses. Reads whatever `streamner tag` reads or writes as JSON. A bad record is reported, the
    rest are sampled, and the exit status is 1.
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
