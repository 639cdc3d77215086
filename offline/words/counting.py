"""Counts words, in lower case, and numbers the tokens of a text by them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np

from offline.tweets import token_batches
from streamner.errors import StreamnerError
from streamner.features.keys import build_index, look_up
from streamner.features.vocabulary import distinct_words
from streamner.features.words import Words
from streamner.jit import Rows
from streamner.text.tokens import Tokens

MOST_COUNTED = 3_000_000  # distinct words held at once; past that, the rarer half is dropped
# Addresses, host names and telephone numbers have no place in a model that may be passed on.
PERSONAL = re.compile(r".@|(?:\d\D?){7}|\w\.[a-z]{2}")


def common_words(paths: Iterable[Path], min_count: int, max_words: int) -> dict[str, int]:
    """Words with their counts, the commonest first."""
    counts: Counter[str] = Counter()
    for tokens in token_batches(paths, "Counting words"):
        numbers, words = distinct_words(tokens)
        for word, count in zip(words.lower.strings(), np.bincount(numbers).tolist(), strict=True):
            counts[word] += count
        if len(counts) > MOST_COUNTED:
            counts = Counter(dict(counts.most_common(MOST_COUNTED // 2)))
    common = [(w, n) for w, n in counts.most_common() if n >= min_count and not PERSONAL.search(w)]
    if len(common) < 2:
        raise StreamnerError(f"Fewer than two words occur {min_count} times: give more tweets.")
    return dict(common[:max_words])


def numbered(
    paths: Iterable[Path], words: Sequence[str], task: str
) -> Iterator[tuple[Tokens, Rows]]:
    """Each batch of tokens, with each token's position in `words` counted from 1, or else 0."""
    index = build_index(Words.of(words).keys)
    for tokens in token_batches(paths, task):
        numbers, distinct = distinct_words(tokens)
        yield tokens, look_up(index, distinct.lower.keys)[numbers]
