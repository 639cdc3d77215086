"""Unlabelled tweets: one a line, or in any file that `streamner tag` reads."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from streamner.errors import StreamnerError, UsageError
from streamner.formats.files import read_lines
from streamner.formats.post_files.readers import Form, is_plain_text, problems_of, read_file
from streamner.formats.posts import holds_private
from streamner.formats.settings import ReadingSettings
from streamner.text.tokens import Tokens, tokenize

TWEETS_PER_BATCH = 20_000


def read_tweets(paths: Iterable[Path]) -> Iterator[str]:
    return (text for path in paths for text in read_texts(path) if text.strip())


def read_texts(path: Path) -> Iterator[str]:
    """Every line of plain text, even a blank one, or the text of each post in another format."""
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} can't be read more than once: save its tweets to a file.")
    if is_plain_text(path):
        yield from ("" if holds_private(line.encode()) else line for line in read_lines(path))
        return
    for batch in read_file(path, Form(), ReadingSettings()):
        for problem in problems_of(batch, path):
            raise StreamnerError(
                f"{problem} `streamner tag` can skip bad records and take settings, and its "
                "output can be given here."
            )
        yield from (post.text for post in batch.posts)


def token_batches(paths: Iterable[Path], task: str) -> Iterator[Tokens]:
    """The tweets, tokenized a batch at a time, under a progress bar named for the task."""
    tweets = read_tweets(paths)
    with tqdm(desc=task, unit=" tweets", unit_scale=True, disable=None) as progress:
        while batch := list(islice(tweets, TWEETS_PER_BATCH)):
            yield tokenize(batch)
            progress.update(len(batch))
