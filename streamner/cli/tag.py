import gc
import os
import sys
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property
from typing import Any

import click
import msgspec

from streamner.cli.post_files import PostFiles, with_post_files
from streamner.cli.settings import with_settings
from streamner.errors import UsageError
from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings
from streamner.messages.writers import FORMATS, USE_OFFSETS, Writer, writer_for

MOST_JOBS = 256


class Job:
    """Tags and renders batches. A process that is sent one loads the model for itself."""

    def __init__(self, settings: TaggingSettings, output_format: str, on_terminal: bool) -> None:
        self._settings, self._format, self._on_terminal = settings, output_format, on_terminal

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, (self._settings, self._format, self._on_terminal)

    def __call__(self, posts: list[Post]) -> Any:
        return self.writer.render(self._annotator.outputs(posts))

    @cached_property
    def writer(self) -> Writer:
        names = self._annotator.tagger.names
        return writer_for(self._format, self._settings, names, self._on_terminal)

    @cached_property
    def _annotator(self) -> Annotator:
        annotator = Annotator(self._settings)
        gc.freeze()  # tagging makes no cycles: collections would only walk numba's many objects
        gc.set_threshold(100_000)
        return annotator


@click.command()
@click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    default="jsonl",
    show_default=True,
    help="What to write: a line of JSON for each post (jsonl), text with the entities marked "
    "(pretty), labelled tokens to correct and train on (conll), or a row for each entity "
    "(csv, parquet).",
)
@click.option("--pretty", is_flag=True, help="The same as --format pretty.")
@click.option(
    "--jobs",
    type=click.IntRange(1, MOST_JOBS),
    default=1,
    show_default=True,
    help="How many processes to tag with. This does not change the output.",
)
@with_post_files
@with_settings(TaggingSettings)
def tag(
    files: PostFiles, output_format: str, pretty: bool, jobs: int, settings: TaggingSettings
) -> None:
    """Find the entities in the posts in FILES, or on standard input.

    A file may have one post on each line, as text or JSON. It may also be a JSON array, the
    tweets.js of an X archive, CSV, TSV or Parquet, and it may be compressed. If a record is bad,
    the command reports it, tags the rest, and exits with status 1.

    \b
    Examples:
      echo "Just landed in London" | streamner tag --pretty
      streamner tag posts.jsonl.gz --jobs 4 > tagged.jsonl
      streamner tag survey.csv --text-field answer --format csv > entities.csv
    """
    output_format = "pretty" if pretty else output_format
    on_terminal = sys.stdout.isatty()
    if output_format == "parquet" and on_terminal:
        raise UsageError("Parquet is not text: send it to a file, as in > entities.parquet.")
    if output_format in USE_OFFSETS:
        settings = msgspec.structs.replace(settings, offsets="code-points")
    job = Job(settings, output_format, on_terminal)
    try:
        with closing(files.map(job, settings, not on_terminal, jobs)) as rendered:
            _write(rendered, job.writer)
    except BrokenPipeError:  # the reader has all it wants; let the final flush succeed too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if files.failed:
        sys.exit(1)


def _write(rendered: Iterable[Any], writer: Writer) -> None:
    """To standard output, as the posts arrive. What was tagged before Ctrl-C can still be read."""
    click.echo(writer.header, nl=False)
    try:
        for batch in rendered:
            click.echo(writer.encode(batch), nl=False)
    finally:
        click.echo(writer.finish(), nl=False)
