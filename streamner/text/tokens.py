"""A batch of tweets as tokens with exact offsets."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from streamner.jit import Ints, kernel
from streamner.text.characters import KINDS, Chars, decode, encode
from streamner.text.scanner import scan

Item = TypeVar("Item")


class Tokens(NamedTuple):
    """Flat arrays, so that compiled code reads a whole batch without one Python string."""

    chars: Chars  # every text, each followed by a NUL
    starts: Ints  # of each token, in `chars`
    ends: Ints
    origins: Ints  # where each text starts in `chars`, and then the total
    bounds: Ints  # each text's first token, and then the total

    @classmethod
    def from_words(cls, tweets: Sequence[Sequence[str]]) -> "Tokens":
        """Tweets that are already split, as a corpus's are."""
        words = list(chain.from_iterable(tweets))
        chars, edges = pack(words)
        bounds = np.array([0, *accumulate(map(len, tweets))], np.int64)
        return cls(chars, edges[:-1], edges[1:] - 1, edges[bounds], bounds)

    def by_tweet(self, items: list[Item]) -> list[list[Item]]:
        """Cut a list that has an item for each token into one list for each tweet."""
        return [items[first:last] for first, last in pairwise(self.bounds.tolist())]

    def strings(self) -> list[list[str]]:
        text = decode(self.chars)
        edges = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return self.by_tweet([text[start:end] for start, end in edges])

    def spans(self) -> list[list[tuple[int, int]]]:
        """Each token's start and end within its own text."""
        origins = np.repeat(self.origins[:-1], np.diff(self.bounds))
        starts, ends = (self.starts - origins).tolist(), (self.ends - origins).tolist()
        return self.by_tweet(list(zip(starts, ends, strict=True)))


def pack(texts: Sequence[str]) -> tuple[Chars, Ints]:
    """The texts' code points, each text followed by a NUL, and where each one starts."""
    chars = encode("\0".join([*texts, ""]))
    origins = np.fromiter(chain([0], map(len, texts)), np.int64, len(texts) + 1)
    _add_up(origins)
    return chars, origins


@kernel
def _add_up(lengths: Ints) -> None:
    for at in range(1, len(lengths)):
        lengths[at] += lengths[at - 1] + 1


def tokenize(texts: Sequence[str]) -> Tokens:
    chars, origins = pack(texts)
    size = len(chars)
    starts, ends = np.empty(size, np.int64), np.empty(size, np.int64)
    bounds = np.empty(len(origins), np.int64)
    count = scan(chars, KINDS, origins, np.empty(size, np.uint16), starts, ends, bounds)
    return Tokens(chars, starts[:count], ends[:count], origins, bounds)
