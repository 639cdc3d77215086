"""Chooses which tweets are worth the teacher's time: from every file, and rich in names."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from offline.tweets import TWEETS_PER_BATCH, read_texts
from streamner.errors import StreamnerError
from streamner.features.attributes import CAPITALISED, CAPITALS, SMALL, case, place
from streamner.features.keys import Keys
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import Tokens, tokenize

BUCKETS = 1 << 22  # words are counted by hash, in fixed memory
LONGEST = 100  # tokens
PLAIN_WORTH = 0.15  # of a tweet without names; a name seen once is worth 1


class Line(NamedTuple):
    file: Path
    number: int  # from 1; in JSON or a table it counts posts


def choose(files: Mapping[Path, float], count: int, seed: int) -> list[Line]:
    """A weighted draw without repeats, in an order of which every beginning is a fair sample.

    Each file has a weight, and its share grows only with the square root of its size.
    """
    name_worth = _name_worth(files)
    rng = np.random.default_rng(seed)
    priorities, prints = [], []
    for file, weight in tqdm(files.items(), "Choosing tweets", unit="file", disable=None):
        worths = [np.empty(0)]
        for tokens, keys, _ in _batches(file):
            length = np.diff(tokens.bounds)
            names = _per_tweet(name_worth[keys % BUCKETS], tokens)
            worths.append(
                (PLAIN_WORTH + np.minimum(names, 1.5)) * (length > 0) * (length <= LONGEST)
            )
            prints.append(_per_tweet(keys, tokens))
        worth = np.concatenate(worths)
        priorities.append(weight * worth / np.sqrt(len(worth)) / rng.exponential(size=len(worth)))
    if not any(map(np.any, priorities)):
        raise StreamnerError("There are no tweets to label: give files with a tweet on each line.")
    priority = np.concatenate(priorities)
    order = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority)]
    # Tweets that differ only in case, links and mentions are repeats.
    order = order[np.sort(np.unique(np.concatenate(prints)[order], return_index=True)[1])][:count]
    firsts = np.cumsum([0, *map(len, priorities)])
    paths, sources = list(files), firsts.searchsorted(order, "right") - 1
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


def _name_worth(files: Iterable[Path]) -> NDArray[np.float64]:
    """A name is a word that is mostly capitalised. A common one needs fewer of its tweets."""
    seen, capitalised = np.zeros(BUCKETS), np.zeros(BUCKETS)
    for file in tqdm(files, "Finding names", unit="file", disable=None):
        for tokens, keys, cases in _batches(file):
            inside = (place(tokens) % 2 == 0) & np.isin(cases, [SMALL, CAPITALISED, CAPITALS])
            np.add.at(seen, keys[inside] % BUCKETS, 1.0)
            np.add.at(capitalised, keys[inside & (cases != SMALL)] % BUCKETS, 1.0)
    return np.where(capitalised > 0.7 * seen, np.maximum(seen, 1) ** -0.2, 0)


def _batches(file: Path) -> Iterator[tuple[Tokens, Keys, Keys]]:
    """Every line's tokens, with each token's word in lower case, and its case."""
    lines = read_texts(file)
    while batch := list(islice(lines, TWEETS_PER_BATCH)):
        tokens = tokenize(batch)
        numbers, words = distinct_words(tokens)
        yield tokens, words.lower.keys[numbers], case(words)[numbers]


def _per_tweet(values: NDArray[np.number], tokens: Tokens) -> NDArray[np.number]:
    totals = np.concatenate([np.zeros(1, values.dtype), np.cumsum(values)])
    return np.diff(totals[tokens.bounds])
