"""Unlabelled tweets: one a line, in plain or compressed text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from streamner.text.files import read_lines
from streamner.text.tokens import Tokens, tokenize

TWEETS_PER_BATCH = 20_000


def read_tweets(paths: Iterable[Path]) -> Iterator[str]:
    return (line for path in paths for line in read_lines(path) if line.strip())


def token_batches(paths: Iterable[Path], task: str) -> Iterator[Tokens]:
    """The tweets, tokenized a batch at a time, under a progress bar named for the task."""
    tweets = read_tweets(paths)
    with tqdm(desc=task, unit=" tweets", unit_scale=True, disable=None) as progress:
        while batch := list(islice(tweets, TWEETS_PER_BATCH)):
            yield tokenize(batch)
            progress.update(len(batch))
