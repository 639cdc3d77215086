"""Finds near-copies by MinHash (Broder 1997), without comparing every pair of posts."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from offline.sampling.words import PostWords
from streamner.features.attributes import UNCASED

HASHES = 64  # each two make a band, and posts that share a band are compared
ALIKE = 0.55  # the share of two posts' words that both have
MULTIPLIERS = np.random.default_rng(0).integers(1 << 63, size=HASHES, dtype="u8") | 1


def near_copies(batches: Iterable[PostWords]) -> NDArray[np.bool_]:
    """For each post, whether it has nearly the words of an earlier one."""
    signatures = np.concatenate(list(map(_signatures, batches)))
    copies = np.zeros(len(signatures), bool)
    for band in signatures.view(np.uint64).T:
        _, firsts, groups = np.unique(band, return_index=True, return_inverse=True)
        suspects = np.flatnonzero((firsts[groups] != np.arange(len(band))) & ~copies)
        agreement = signatures[suspects] == signatures[firsts[groups[suspects]]]
        copies[suspects] = agreement.mean(axis=1) >= ALIKE
    return copies


def _signatures(words: PostWords) -> NDArray[np.uint32]:
    """Copies vary their numbers, emoji and hashtags, so a post with words is known by those."""
    lengths, cased = np.diff(words.tokens.bounds), words.cases != UNCASED
    counted = cased | np.repeat(words.per_post(cased) == 0, lengths)
    counts = words.per_post(counted)
    keys, starts = words.keys[counted], (np.cumsum(counts) - counts)[counts > 0]
    signatures = np.zeros((len(counts), len(MULTIPLIERS)), np.uint32)
    for column, multiplier in enumerate(MULTIPLIERS):
        signatures[counts > 0, column] = np.minimum.reduceat(keys * multiplier, starts) >> 32
    return signatures
