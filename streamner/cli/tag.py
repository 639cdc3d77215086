import gc
import os
import sys
from collections.abc import Iterable

import click
import msgspec

from streamner.cli.post_files import PostFiles, with_post_files
from streamner.cli.settings import with_settings
from streamner.errors import UsageError
from streamner.formats.posts import Post
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings
from streamner.messages.writers import FORMATS, USE_OFFSETS, Writer, writer_for


@click.command()
@click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS),
    default="jsonl",
    show_default=True,
    help="A message a line, text for people, CoNLL to correct and train on, or an entity a row.",
)
@click.option("--pretty", is_flag=True, help="The same as --format pretty.")
@with_post_files
@with_settings(TaggingSettings)
def tag(files: PostFiles, output_format: str, pretty: bool, settings: TaggingSettings) -> None:
    """Tag the posts in FILES, or on standard input.

    Reads text or JSON with a post a line, JSON arrays, an archive's tweets.js, CSV, TSV and
    Parquet, each plain or compressed. A bad record is reported, the rest are tagged, and the exit
    status is 1.
    """
    output_format = "pretty" if pretty else output_format
    on_terminal = sys.stdout.isatty()
    if output_format == "parquet" and on_terminal:
        raise UsageError("Parquet is not text: send it to a file, as in > entities.parquet.")
    if output_format in USE_OFFSETS:
        settings = msgspec.structs.replace(settings, offsets="code-points")
    batches = files.read(settings, shows_progress=not on_terminal)
    annotator = Annotator(settings)
    writer = writer_for(output_format, settings, annotator.tagger.names, on_terminal)
    gc.freeze()  # tagging makes no cycles: collections would only walk numba's many objects
    gc.set_threshold(100_000)
    try:
        _write(batches, annotator, writer)
    except BrokenPipeError:  # the reader has all it wants; let the final flush succeed too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if files.failed:
        sys.exit(1)


def _write(batches: Iterable[list[Post]], annotator: Annotator, writer: Writer) -> None:
    """To standard output, as the posts arrive. What was tagged before Ctrl-C can still be read."""
    click.echo(writer.header, nl=False)
    try:
        for posts in batches:
            click.echo(writer.render(annotator.outputs(posts)), nl=False)
    finally:
        click.echo(writer.finish(), nl=False)
