"""Brown clustering (Brown et al. 1992): a binary tree of word classes that keeps as much as it
can of the mutual information between neighbouring words.

Words enter a window of classes from the most frequent down, and after each the two classes whose
merge loses least are merged. Words that have not entered share one class, which never merges.

With f(x) = x log x, the information is, up to constants, the sum of f over the counts of class
pairs less twice its sum over the sizes of the classes. A word touches few of those counts, so we
keep the gain of every merge and correct it count by count, and never compute it afresh.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from tqdm import tqdm

from streamner.jit import Ints, inner, kernel

XLOGX = np.arange(1 << 16) * np.log(np.arange(1 << 16).clip(1))
TILE = 16  # rows that stay in cache while the columns that mirror them are read


class Window(NamedTuple):
    """A slot for each class, then two that never merge: the waiting words and the tweet's edge."""

    pairs: Ints  # [a, b]: how often a word of class b follows one of class a
    transposed: Ints
    sizes: Ints
    gains: NDArray[np.float64]  # merging a and b gains [a, b] + [b, a], at most 0
    mutual: NDArray[np.float64]  # the part of each gain that is not about a third class


def brown_paths(bigrams: sparse.csr_array, words: int, clusters: int) -> list[str]:
    """The path in the tree, as bits, of each of the first `words` words.

    `bigrams[a, b]` counts b after a. Words are numbered from the most frequent, and the last
    number is the edge of a tweet.
    """
    slots = min(clusters + 1, words)
    waiting, edge = slots, slots + 1
    slot_of = np.append(np.full(bigrams.shape[0] - 1, waiting), edge)
    window = _empty_window(bigrams, slot_of, slots)
    following, preceding, repeats = bigrams, bigrams.T.tocsr(), bigrams.diagonal()

    def neighbours(counts: sparse.csr_array, word: int) -> Ints:
        row = slice(*counts.indptr[word : word + 2])
        others = counts.data[row] * (counts.indices[row] != word)
        return np.bincount(slot_of[counts.indices[row]], others, slots + 2).astype(np.int64)

    free = 0
    for word in tqdm(range(words), "Clustering", unit=" words", disable=None):
        after, before = neighbours(following, word), neighbours(preceding, word)
        _move(window, waiting, free, after, before, int(repeats[word]))
        slot_of[word] = free
        if word < clusters:
            free += 1
        else:
            free, kept = _merge_best(window)
            slot_of[slot_of == free] = kept

    paths: dict[int, str] = {}
    merges = [_merge_best(window) for _ in range(min(clusters, words) - 1)]
    for emptied, kept in reversed(merges):
        stem = paths.get(kept, "")
        paths[kept], paths[emptied] = stem + "0", stem + "1"
    return [paths[slot] for slot in slot_of[:words]]


def _empty_window(bigrams: sparse.csr_array, slot_of: Ints, slots: int) -> Window:
    cells = bigrams.tocoo()
    pairs = np.zeros((slots + 2, slots + 2), np.int64)
    np.add.at(pairs, (slot_of[cells.row], slot_of[cells.col]), cells.data)
    gains = np.zeros((slots, slots))
    return Window(pairs, pairs.T.copy(), pairs.sum(axis=1), gains, gains.copy())


def _merge_best(window: Window) -> tuple[int, int]:
    """Empty the smaller of the best two slots into the larger, and return them in that order."""
    small, large = sorted(_best_pair(window), key=lambda slot: window.sizes[slot])
    after, before = window.pairs[small].copy(), window.transposed[small].copy()
    after[small] = before[small] = 0
    _move(window, small, large, after, before, int(window.pairs[small, small]))
    return small, large


@kernel
def _best_pair(window: Window) -> tuple[int, int]:
    gains, sizes = window.gains, window.sizes
    best, pair = -np.inf, (0, 0)
    for start in range(0, len(gains), TILE):
        for b in range(start + 1, len(gains)):
            for a in range(start, min(start + TILE, b)):
                gain = gains[a, b] + gains[b, a]
                if gain > best and sizes[a] and sizes[b]:
                    best, pair = gain, (a, b)
    return pair


@kernel
def _move(window: Window, source: int, target: int, after: Ints, before: Ints, within: int) -> None:
    """Move some words between slots, given the classes of the other words `after` and `before`
    them, and how often they follow one another."""
    for slot, sign in ((source, -1), (target, 1)):
        for other in range(len(after)):
            _count(window, slot, other, sign * after[other])
            _count(window, other, slot, sign * before[other])
        _count(window, slot, slot, sign * within)
        window.sizes[slot] += sign * (after.sum() + within)
    for slot in (source, target):
        if slot < len(window.gains):
            _refresh_mutual(window, slot)


@inner
def _count(window: Window, a: int, b: int, change: int) -> None:
    """Change one count, and with it the gain of every merge of a or of b."""
    if not change:
        return
    old = window.pairs[a, b]
    new = old + change
    alone = _xlogx(new) - _xlogx(old)
    for slot, partners in ((a, window.transposed[b]), (b, window.pairs[a])):
        if slot < len(window.gains):
            gains = window.gains[slot]
            for other in range(len(gains)):
                gains[other] += (
                    _xlogx(new + partners[other]) - _xlogx(old + partners[other]) - alone
                )
    window.pairs[a, b] = window.transposed[b, a] = new


@inner
def _refresh_mutual(window: Window, a: int) -> None:
    """A merge pools the four counts between a and b into one, where `_count` pooled them in
    twos, and it pools their sizes."""
    for b in range(len(window.gains)):
        aa, ab = window.pairs[a, a], window.pairs[a, b]
        ba, bb = window.transposed[a, b], window.pairs[b, b]
        mutual = (
            _pooling(aa + ab, ba + bb)
            - _pooling(aa, ba)
            - _pooling(ab, bb)
            - 2 * _pooling(window.sizes[a], window.sizes[b])
        )
        window.gains[a, b] += mutual - window.mutual[a, b]
        window.mutual[a, b] = window.mutual[b, a] = mutual


@inner
def _pooling(x: int, y: int) -> float:
    return float(_xlogx(x + y) - _xlogx(x) - _xlogx(y))


@inner
def _xlogx(x: int) -> float:
    return float(XLOGX[np.uint64(x)] if x < len(XLOGX) else x * np.log(x))
