"""The FILES of posts that a command reads, and the options that say how."""

import functools
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import click
from tqdm import tqdm

from streamner.cli.jobs import in_order
from streamner.cli.settings import Command
from streamner.errors import UsageError
from streamner.formats.post_files.batch import Batch, Piece
from streamner.formats.post_files.readers import (
    FILE_FORMATS,
    STANDARD_INPUT,
    Form,
    name_of,
    pieces_of,
    problems_of,
)
from streamner.formats.posts import Post
from streamner.formats.settings import ReadingSettings
from streamner.text.safe import for_terminal

SHARE_BAR = "{l_bar}{bar}| [{elapsed}<{remaining}]"

Result = TypeVar("Result")


class Outcome(NamedTuple):
    """What comes back of a piece. Its posts do not, since they are slow to send."""

    file_number: int
    result: Any
    posts: int
    rest: Batch
    share_read: float | None


class PostFiles:
    def __init__(self, paths: tuple[Path, ...], form: Form) -> None:
        self.failed = False  # whether anything was unreadable
        self._paths = paths or (STANDARD_INPUT,)
        self._form = form

    def read(self, settings: ReadingSettings, shows_progress: bool) -> Iterator[list[Post]]:
        """The posts as they arrive. Whatever is not a post is reported on standard error."""
        return self.map(list, settings, shows_progress)

    def map(
        self,
        function: Callable[[list[Post]], Result],
        settings: ReadingSettings,
        shows_progress: bool,
        jobs: int = 1,
    ) -> Generator[Result, None, None]:
        """What the function makes of each batch of `read`, in this many processes."""
        if not self._form.has_header:
            _check_column_numbers(settings)
        pieces = (
            (number, piece)
            for number, path in enumerate(self._paths)
            for piece in pieces_of(path, self._form, settings)
        )
        outcomes = in_order(functools.partial(_outcome, function), pieces, jobs)
        return self._reported(outcomes, shows_progress and sys.stderr.isatty())

    def _reported(
        self, outcomes: Generator[Outcome, None, None], shows_progress: bool
    ) -> Generator[Any, None, None]:
        ignored = private = 0
        with closing(outcomes):
            for number, of_file in groupby(outcomes, attrgetter("file_number")):
                with _progress(self._paths[number], shows_progress) as progress:
                    for _, result, posts, rest, share_read in of_file:
                        yield result
                        for problem in problems_of(rest, self._paths[number]):
                            report(problem)
                            self.failed = True
                        ignored, private = ignored + rest.ignored, private + rest.private
                        share = share_read or progress.n
                        progress.update(share - progress.n if progress.total else posts)
        if ignored:
            report(f"Ignored notices that are not posts: {ignored:,}.")
        if private:
            report(f"Ignored private statuses, which --include-private reads: {private:,}.")


def _outcome(function: Callable[[list[Post]], Any], task: tuple[int, Piece]) -> Outcome:
    file_number, piece = task
    batch = piece.decode()
    posts, batch.posts = batch.posts, []
    return Outcome(file_number, function(posts), len(posts), batch, piece.share_read)


def with_post_files(command: Command) -> Command:
    """Give a command the FILES argument and its options, and call it with `files=`."""

    @click.argument(
        "files",
        nargs=-1,
        type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path),
    )
    @click.option(
        "--file-format",
        type=click.Choice(FILE_FORMATS),
        default="auto",
        show_default=True,
        help="How the files are laid out: one post on each line, one JSON document, or a table. "
        "auto decides from each file's name and first bytes.",
    )
    @click.option(
        "--encoding",
        metavar="NAME",
        help="The files' encoding, such as cp1252 or utf-16, if it is not UTF-8.",
    )
    @click.option(
        "--no-header",
        is_flag=True,
        help="Read tables that have no header. Give columns by number, counting from 1, as in "
        "--text-field 2.",
    )
    @functools.wraps(command)
    def run(
        files: tuple[Path, ...],
        file_format: str,
        encoding: str | None,
        no_header: bool,
        **rest: Any,
    ) -> None:
        if encoding is not None:
            _check_encoding(encoding)
        if no_header and file_format in ("lines", "json"):
            raise UsageError(f"--no-header is for tables: leave out --file-format {file_format}.")
        command(files=PostFiles(files, Form(file_format, encoding, not no_header)), **rest)

    return run


def report(message: str) -> None:
    tqdm.write(for_terminal(message), file=sys.stderr)


def _check_encoding(name: str) -> None:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise UsageError(
            f"--encoding {name!r} is unknown: give a name such as cp1252, latin-1 or utf-16."
        ) from None


def _check_column_numbers(settings: ReadingSettings) -> None:
    numbers = [path.partition(".")[0] for path in settings.wanted().paths]
    if not settings.text_field or not all(x.isdecimal() and x.strip("0") for x in numbers):
        raise UsageError(
            "With --no-header, columns go by their numbers, from 1: give the text's as "
            "--text-field, as in --text-field 2, and numbers for any other columns."
        )


def _progress(path: Path, is_shown: bool) -> "tqdm[Any]":
    """Through a file, or the count of posts from a pipe."""
    is_piped = path == STANDARD_INPUT
    has_size = sys.stdin.seekable() if is_piped else path.is_file()
    return tqdm(
        desc=for_terminal(name_of(path)),
        total=1 if has_size else None,
        bar_format=SHARE_BAR if has_size else None,
        unit=" posts",
        unit_scale=True,
        leave=False,
        disable=not is_shown or (is_piped and sys.stdin.isatty()),
    )
