"""The posts whose labels the shipped model learned. Whatever draws on it knows their answers."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offline.corpus import Sentence
from offline.shipped.fingerprints import are_among, fingerprints, letters_of

FILE = Path(__file__).with_name("seen-posts.npy")
# The resources that hold those labels, under their names in the shipped model, in models that were
# continued from it, and in the `tweets` preset.
FROM_LABELS = frozenset({"mined", "names", "themes", "shipped"})
NEARLY_ALL = 0.85  # past this share of tokens, the rest are likely seen too, changed beyond knowing
SHORTEST_PART = 16  # letters; a shorter one could be anybody's words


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
    seen = are_among(fingerprints(_texts(sentences)), np.load(FILE))
    lengths = np.array([len(sentence.tokens) for sentence in sentences])
    seen |= lengths[seen].sum() > NEARLY_ALL * lengths.sum()
    return Overlap(list(compress(sentences, seen)), list(compress(sentences, ~seen)))


def remember(public: Sequence[Sentence], others: Sequence[Sentence]) -> None:
    """A public corpus is also met in parts, since people split it into sentences or shorten it."""
    parts = [part for text in _texts(public) for part in _parts(text)]
    np.save(FILE, np.unique(fingerprints([*_texts(public), *parts, *_texts(others)]), axis=0))


def _texts(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.marked().text for sentence in sentences]


def _parts(text: str) -> Iterator[str]:
    """Each run of whole sentences, and openings of several lengths."""
    words = text.split()
    stops = {end for end, word in enumerate(words, 1) if word[-1] in ".!?"}
    runs = combinations(sorted({0, *stops, len(words)}), 2)
    openings = ((0, len(words) * tenths // 10) for tenths in range(4, 10))
    for start, end in (*runs, *openings):
        if len(letters_of(part := " ".join(words[start:end]))) >= SHORTEST_PART:
            yield part
