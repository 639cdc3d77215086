"""Word vectors by canonical correlation analysis of words and their neighbours.

Counts are square-rooted and scaled by their marginals, and the correlations are
found by a truncated SVD.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.cluster import MiniBatchKMeans
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from offline.words.capitals import Capitals
from offline.words.counting import common_words, numbered
from streamner.features.lexicon import Lexicon
from streamner.jit import Floats, Ints, Rows

CONTEXT_WORDS = 20_000  # rarer neighbours all count as one word
CLUSTER_COUNTS = (100, 400, 1500)


@dataclass(frozen=True)
class Embedding:
    dimensions: int = 100
    window: int = 2  # words on each side
    min_count: int = 5
    max_words: int = 200_000
    clusters: tuple[int, ...] = CLUSTER_COUNTS


def learn_words(paths: Sequence[Path], embedding: Embedding) -> Lexicon:
    """A lexicon with the columns `vector`, `capitals`, `frequency` and `clusterN`."""
    counts = common_words(paths, embedding.min_count, embedding.max_words)
    capitals = Capitals(len(counts))
    totals: list[sparse.csr_array] = []
    for tokens, numbers in numbered(paths, list(counts), "Counting contexts"):
        capitals.add(tokens, numbers)
        totals.append(_contexts(numbers, tokens.bounds, len(counts), embedding.window))
        # Adding only totals of like size keeps the time near linear.
        while len(totals) > 1 and totals[-2].nnz < 2 * totals[-1].nnz:
            totals.append(totals.pop() + totals.pop())
    vectors = _correlate(sum(totals[1:], totals[0])[1:], embedding.dimensions)
    return Lexicon.of(
        counts,
        vector=vectors,
        capitals=capitals.column(),
        frequency=1 + np.log(list(counts.values())).astype(int),
        **cluster_columns(vectors, embedding.clusters),
    )


def cluster_columns(vectors: Floats, counts: Sequence[int]) -> dict[str, Ints]:
    return {
        f"cluster{count}": 1
        + MiniBatchKMeans(
            min(count, len(vectors)), batch_size=4096, max_iter=10, n_init=1, random_state=0
        ).fit_predict(vectors)
        for count in counts
    }


def _contexts(numbers: Rows, bounds: Ints, words: int, window: int) -> sparse.csr_array:
    """How often each word has each neighbour at each offset."""
    tweet = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    edge = min(words, CONTEXT_WORDS) + 1  # the neighbour of a tweet's first or last word
    neighbours = np.where(numbers < edge, numbers, 0)
    offsets = [offset for offset in range(-window, window + 1) if offset]
    columns = [
        np.where(np.roll(tweet, -offset) == tweet, np.roll(neighbours, -offset), edge)
        + slot * (edge + 1)
        for slot, offset in enumerate(offsets)
    ]
    places = np.tile(numbers, len(offsets)), np.concatenate(columns).astype(np.int32)
    shape = words + 1, len(offsets) * (edge + 1)
    return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape)


def _correlate(counts: sparse.csr_array, dimensions: int) -> Floats:
    roots = counts.sqrt()
    by_word, by_context = (np.maximum(roots.sum(axis), 1) ** -0.5 for axis in (1, 0))
    correlations = sparse.diags_array(by_word) @ roots @ sparse.diags_array(by_context)
    # The first component only says that a word has neighbours.
    components = randomized_svd(correlations, dimensions + 1, n_iter=4, random_state=0)[0][:, 1:]
    vectors: Floats = normalize(components)
    return vectors
