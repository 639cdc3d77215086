"""The posts whose labels the shipped model learned. Whatever draws on it knows their answers."""

from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline.corpus import Sentence
from offline.shipped.fingerprints import Fingerprints, are_among, fingerprints

FILE = Path(__file__).with_name("seen-posts.npy")
# The resources that hold those labels, under their names in the shipped model, in models that were
# continued from it, and in the `tweets` preset.
FROM_LABELS = frozenset({"mined", "names", "themes", "shipped"})
NEARLY_ALL = 0.85  # past this share, the rest are likely seen posts too, changed beyond knowing


class Overlap(NamedTuple):
    seen: list[Sentence]
    unseen: list[Sentence]

    def note(self) -> str:
        return (
            f"The shipped model was trained on {len(self.seen):,} of these "
            f"{len(self.seen) + len(self.unseen):,} posts, or on near copies"
        )


def overlap(sentences: Sequence[Sentence], resources: Collection[str]) -> Overlap:
    """Parts the sentences by whether a model with these resources has their answers."""
    if FROM_LABELS.isdisjoint(resources):
        return Overlap([], list(sentences))
    seen = are_among(_fingerprints(sentences), np.load(FILE))
    seen |= seen.sum() > NEARLY_ALL * len(seen)
    return Overlap(list(compress(sentences, seen)), list(compress(sentences, ~seen)))


def remember(sentences: Sequence[Sentence]) -> None:
    np.save(FILE, np.unique(_fingerprints(sentences), axis=0))


def _fingerprints(sentences: Sequence[Sentence]) -> Fingerprints:
    return fingerprints([sentence.marked().text for sentence in sentences])
