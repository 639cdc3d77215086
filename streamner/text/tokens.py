"""A batch of tweets as tokens with exact offsets."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from streamner.jit import Ints, kernel
from streamner.lanes import LANES
from streamner.text.characters import KINDS, Chars, decode, encode
from streamner.text.plain import Written, plain, written_span
from streamner.text.scanner import scan

Item = TypeVar("Item")


class Tokens(NamedTuple):
    """Flat arrays, so that compiled code reads a whole batch without one Python string."""

    chars: Chars  # every text in plain characters, each followed by a NUL
    starts: Ints  # of each token, in `chars`
    ends: Ints
    bounds: Ints  # each text's first token, and then the total
    lines: Ints  # the same for each line, which a CRF takes as a chain of its own
    written: Written  # from `chars` to the texts as they were written, laid end to end likewise
    origins: Ints  # where each text starts among those, and then the total
    splits_compounds: bool = False

    @classmethod
    def from_words(cls, tweets: Sequence[Sequence[str]]) -> "Tokens":
        """Tweets that are already split, as a corpus's are."""
        chars, origins = pack(list(chain.from_iterable(tweets)))
        chars, edges, written = plain(chars, origins)
        bounds = np.array([0, *accumulate(map(len, tweets))], np.int64)
        return cls(chars, edges[:-1], edges[1:] - 1, bounds, bounds, written, origins[bounds])

    def by_tweet(self, items: list[Item]) -> list[list[Item]]:
        """Cut a list that has an item for each token into one list for each tweet."""
        return [items[first:last] for first, last in pairwise(self.bounds.tolist())]

    def strings(self) -> list[list[str]]:
        """In plain characters."""
        text = decode(self.chars)
        edges = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return self.by_tweet([text[start:end] for start, end in edges])

    def spans(self) -> list[list[tuple[int, int]]]:
        """Each token's start and end within its own text, as that was written."""
        origins = np.repeat(self.origins[:-1], np.diff(self.bounds))
        starts, ends = (self.written_spans() - origins).tolist()
        return self.by_tweet(list(zip(starts, ends, strict=True)))

    def written_spans(self) -> Ints:
        """The tokens' starts, and their ends, counted as `origins` is."""
        spans = np.empty((2, len(self.starts)), np.int64)
        _as_written(self.starts, self.ends, self.written, spans[0], spans[1])
        return spans


@kernel
def _as_written(starts: Ints, ends: Ints, written: Written, firsts: Ints, lasts: Ints) -> None:
    for token in range(len(starts)):
        firsts[token], lasts[token] = written_span(written, starts[token], ends[token])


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


def tokenize(texts: Sequence[str], splits_compounds: bool = False) -> Tokens:
    """With `splits_compounds`, Paris-based is three tokens, and a model decides what is a name."""
    return tokenize_packed(*pack(texts), splits_compounds)


def tokenize_packed(chars: Chars, origins: Ints, splits_compounds: bool) -> Tokens:
    """The same, for texts that are laid out as `pack` lays them."""
    chars, edges, written = plain(chars, origins)
    size = len(chars)
    starts, ends, lines = np.empty((3, size + 1), np.int64)
    bounds, kinds = np.empty(len(edges), np.int64), np.empty(size + LANES, KINDS.dtype)
    last = scan(chars, KINDS, edges, splits_compounds, kinds, starts, ends, bounds, lines)
    count = lines[last]
    return Tokens(
        chars,
        starts[:count],
        ends[:count],
        bounds,
        lines[: last + 1],
        written,
        origins,
        splits_compounds,
    )
