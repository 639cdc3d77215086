import gc
import io
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import cast

import click
import msgspec
from tqdm import tqdm

from streamner.cli.settings import with_settings
from streamner.errors import StreamnerError
from streamner.formats.files import open_input
from streamner.formats.post_files.batch import Batch
from streamner.formats.post_files.readers import FILE_FORMATS, read_batches
from streamner.messages.annotator import Annotator
from streamner.messages.settings import TaggingSettings
from streamner.messages.writers import WRITERS, writer_for
from streamner.text.safe import for_terminal

STANDARD_INPUT = Path("-")


@click.command()
@click.argument(
    "files", nargs=-1, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(list(WRITERS)),
    default="jsonl",
    show_default=True,
    help="A message a line, text for people, CoNLL to correct and train on, or an entity a row.",
)
@click.option("--pretty", is_flag=True, help="The same as --format pretty.")
@click.option(
    "--file-format",
    type=click.Choice(FILE_FORMATS),
    default="auto",
    show_default=True,
    help="A post a line, a JSON document, or a table; auto goes by the name and the first bytes.",
)
@with_settings(TaggingSettings)
def tag(
    files: tuple[Path, ...],
    output_format: str,
    pretty: bool,
    file_format: str,
    settings: TaggingSettings,
) -> None:
    """Tag the posts in FILES, or on standard input.

    Reads text or JSON with a post a line, JSON arrays, an archive's tweets.js, CSV and TSV, each
    plain or compressed. A bad record is reported, the rest are tagged, and the exit status is 1.
    """
    output_format = "pretty" if pretty else output_format
    if not WRITERS[output_format].shows_offsets:
        settings = msgspec.structs.replace(settings, offsets="code-points")
    annotator = Annotator(settings)
    gc.freeze()  # tagging makes no cycles: collections would only walk numba's many objects
    gc.set_threshold(100_000)
    try:
        failed = tag_files(annotator, files or (STANDARD_INPUT,), file_format, output_format)
    except BrokenPipeError:  # the reader has all it wants; let the final flush succeed too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if failed:
        sys.exit(1)


def tag_files(
    annotator: Annotator, files: tuple[Path, ...], file_format: str, output_format: str
) -> bool:
    """Write to standard output as the posts arrive. Returns whether anything was unreadable."""
    writer = writer_for(output_format, annotator.tagger.names)
    click.echo(writer.header, nl=False)
    failed, ignored, private = False, 0, 0
    for path in files:
        try:
            for batch in _read(path, file_format, annotator.settings):
                output = writer.render(annotator.annotate(batch.posts))
                if output_format == "pretty" and not sys.stdout.isatty():
                    output = click.unstyle(output.decode()).encode()
                click.echo(output, nl=False)
                for line, problem in batch.problems:
                    _report(f"{_name(path)}, line {line}: {problem}.")
                failed, ignored = failed or bool(batch.problems), ignored + batch.ignored
                private += batch.private
        except StreamnerError as damage:
            _report(str(damage))
            failed = True
    if ignored:
        _report(f"Ignored notices that are not posts: {ignored:,}.")
    if private:
        _report(f"Ignored private statuses, which --include-private reads: {private:,}.")
    return failed


def _read(path: Path, file_format: str, settings: TaggingSettings) -> Iterator[Batch]:
    stdin = cast(io.BufferedReader, sys.stdin.buffer) if path == STANDARD_INPUT else None
    with nullcontext(stdin) if stdin else path.open("rb") as file, open_input(file) as stream:
        size = os.fstat(file.fileno()).st_size if file.seekable() else None
        with tqdm(
            desc=for_terminal(_name(path)),
            total=size,
            unit="B" if size else " posts",
            unit_scale=True,
            leave=False,
            disable=not sys.stderr.isatty() or sys.stdout.isatty() or file.isatty(),
        ) as progress:
            for batch in read_batches(stream, path, file_format, settings):
                yield batch
                progress.update(file.tell() - progress.n if size else len(batch.posts))


def _name(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)


def _report(message: str) -> None:
    tqdm.write(for_terminal(message), file=sys.stderr)
