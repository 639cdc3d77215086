from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from offline.words.brown import brown_paths


def random_bigrams(words, seed):
    """Counts from a random chain of words, in which the last is the tweet's edge."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.full(words + 1, 0.3), words + 1).cumsum(axis=1)
    chain = [words]
    for draw in rng.random(5000):
        chain.append(np.searchsorted(chances[chain[-1]], draw))
    counts = np.zeros((words + 1, words + 1), np.int64)
    np.add.at(counts, (chain, np.roll(chain, -1)), 1)
    return counts


def mutual_information(counts, classes):
    members = np.array([np.isin(np.arange(len(counts)), list(each)) for each in classes])
    joint = members @ counts @ members.T / counts.sum()
    seen = joint > 0
    return joint[seen] @ np.log(joint[seen] / np.outer(joint.sum(1), joint.sum(0))[seen])


def textbook_tree(counts, words, clusters):
    """Every node of the tree as a set of words, from trying each merge in full."""
    edge = len(counts) - 1

    def merge_best(window, entered):
        fixed = [range(entered, edge), [edge]]
        merged = [window - {a, b} | {a | b} for a, b in combinations(window, 2)]
        return max(merged, key=lambda classes: mutual_information(counts, [*classes, *fixed]))

    window = set()
    for word in range(words):
        window.add(frozenset([word]))
        if len(window) > clusters:
            window = merge_best(window, word + 1)
    nodes = set(window)
    while len(window) > 1:
        window = merge_best(window, words)
        nodes |= window
    return nodes


@pytest.mark.parametrize("scale", [1, 1000], ids=["small counts", "counts past the table"])
@pytest.mark.parametrize(("words", "clusters"), [(24, 5), (20, 2), (19, 18), (6, 6), (5, 9)])
def test_the_tree_is_the_one_that_trying_every_merge_gives(words, clusters, scale):
    counts = scale * random_bigrams(24, seed=words)
    paths = brown_paths(sparse.csr_array(counts), words, clusters)
    stems = {path[:length] for path in paths for length in range(len(path) + 1)}
    nodes = {
        frozenset(word for word, path in enumerate(paths) if path.startswith(stem))
        for stem in stems
    }
    assert nodes == textbook_tree(counts, words, clusters)
    assert len(set(paths)) == min(words, clusters)
