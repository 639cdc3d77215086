"""Unlabelled tweets: one a line, or in any file that `streamner tag` reads."""

import sys
from collections.abc import Iterable, Iterator
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import cast

from tqdm import tqdm

from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import open_input, read_lines
from streamner.formats.post_files.readers import is_plain_text, read_batches
from streamner.formats.posts import Post
from streamner.formats.settings import ReadingSettings
from streamner.text.tokens import Tokens, tokenize

TWEETS_PER_BATCH = 20_000
STANDARD_INPUT = Path("-")


def read_tweets(paths: Iterable[Path]) -> Iterator[str]:
    return (text for path in paths for text in read_texts(path) if text.strip())


def read_texts(path: Path) -> Iterator[str]:
    """Every line of plain text, even a blank one, or the text of each post in another format."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} can't be read more than once: save its tweets to a file.")
    with open_input(path) as stream:
        if is_plain_text(path, stream.peek()):
            yield from read_lines(path)
            return
        for batch in read_batches(stream, path, "auto", ReadingSettings()):
            for line, problem in batch.problems:
                raise StreamnerError(
                    f"{path}, line {line}: {problem}. `streamner tag` can skip bad records and "
                    "take settings, and its output can be given here."
                )
            yield from (post.text for post in batch.posts)


def post_batches(
    path: Path, file_format: str, settings: ReadingSettings
) -> Iterator[tuple[list[Post], list[str]]]:
    """The posts of a file or a pipe as they arrive, and what is wrong with any other records."""
    piped = path == STANDARD_INPUT
    name = "standard input" if piped else path
    try:
        with open_input(cast(BufferedReader, sys.stdin.buffer) if piped else path) as stream:
            for batch in read_batches(stream, path, file_format, settings):
                yield batch.posts, [f"{name}, line {line}: {why}." for line, why in batch.problems]
    except StreamnerError as damage:
        yield [], [str(damage)]


def token_batches(paths: Iterable[Path], task: str) -> Iterator[Tokens]:
    """The tweets, tokenized a batch at a time, under a progress bar named for the task."""
    tweets = read_tweets(paths)
    with tqdm(desc=task, unit=" tweets", unit_scale=True, disable=None) as progress:
        while batch := list(islice(tweets, TWEETS_PER_BATCH)):
            yield tokenize(batch)
            progress.update(len(batch))
