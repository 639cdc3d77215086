"""Chooses which tweets are worth the teacher's time: from every file, and rich in names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from offline.sampling.words import NameCounts, PostWords
from offline.tweets import TWEETS_PER_BATCH, read_texts
from streamner.errors import StreamnerError

LONGEST = 100  # tokens
PLAIN_WORTH = 0.15  # of a tweet without names; a name seen once is worth 1


class Line(NamedTuple):
    file: Path
    number: int  # from 1; in JSON or a table it counts posts


def choose(files: Iterable[Path], count: int, seed: int) -> list[Line]:
    """A weighted draw without repeats, in an order of which every beginning is a fair sample.

    A file's share grows only with the square root of its size.
    """
    paths, counts = list(files), NameCounts()
    for file in tqdm(paths, "Finding names", unit="file", disable=None):
        for words in _batches(file):
            counts.add(words)
    rng = np.random.default_rng(seed)
    priorities, prints = [], []
    for file in tqdm(paths, "Choosing tweets", unit="file", disable=None):
        worths = [np.empty(0)]
        for words in _batches(file):
            length, seen = np.diff(words.tokens.bounds), counts.of(words)
            # A common name needs fewer of its tweets.
            names = words.per_post(np.where(seen, np.maximum(seen, 1) ** -0.2, 0))
            worths.append(
                (PLAIN_WORTH + np.minimum(names, 1.5)) * (length > 0) * (length <= LONGEST)
            )
            prints.append(words.per_post(words.keys))
        worth = np.concatenate(worths)
        priorities.append(worth / np.sqrt(len(worth)) / rng.exponential(size=len(worth)))
    if not any(map(np.any, priorities)):
        raise StreamnerError("There are no tweets to label: give files with a tweet on each line.")
    priority = np.concatenate(priorities)
    order = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority)]
    # Tweets that differ only in case, links and mentions are repeats.
    order = order[np.sort(np.unique(np.concatenate(prints)[order], return_index=True)[1])][:count]
    firsts = np.cumsum([0, *map(len, priorities)])
    sources = firsts.searchsorted(order, "right") - 1
    numbers = order - firsts[sources] + 1
    return [Line(paths[s], n) for s, n in zip(sources.tolist(), numbers.tolist(), strict=True)]


def texts_of(lines: Iterable[Line]) -> dict[Line, str]:
    wanted = defaultdict(set)
    for file, number in lines:
        wanted[file].add(number)
    return {
        Line(file, number): text
        for file, numbers in wanted.items()
        for number, text in enumerate(read_texts(file), 1)
        if number in numbers
    }


def _batches(file: Path) -> Iterator[PostWords]:
    lines = read_texts(file)
    while batch := list(islice(lines, TWEETS_PER_BATCH)):
        yield PostWords.of(batch)
