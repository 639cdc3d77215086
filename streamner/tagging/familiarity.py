"""Which words a model knows. Many that it does not are a sign that it is going stale."""

from collections.abc import Mapping

import numpy as np

from streamner.features.attributes import OfWord
from streamner.features.keys import Index, Keys, build_index, number_of
from streamner.features.lexicon import Lexicon
from streamner.features.words import Words
from streamner.jit import Ints, Rows, kernel
from streamner.model.weights import Resource
from streamner.text.characters import KINDS, LETTER, Chars, Kinds

NOT_A_WORD, UNKNOWN, KNOWN = range(3)


class Familiarity:
    def __init__(self, vocabulary: Keys, resources: Mapping[str, Resource]) -> None:
        self.counts = np.zeros(3, np.int64)
        self.attribute = OfWord(self.judge)
        self._index = build_index(vocabulary)
        self._lexicons = [x for x in resources.values() if isinstance(x, Lexicon)]

    def judge(self, words: Words) -> Keys:
        """NOT_A_WORD, UNKNOWN or KNOWN."""
        listed = np.zeros(len(words), np.int32)
        for lexicon in self._lexicons:
            listed |= lexicon.rows(words)
        verdicts = np.empty(len(words), np.uint64)
        _judge(words.chars, words.edges, KINDS, words.lower.keys, self._index, listed, verdicts)
        return verdicts

    def count(self, verdicts: Keys) -> None:
        _count(verdicts, self.counts)

    def commonest(self, count: int) -> list[str]:
        """From a lexicon that has vectors, since those list their words by frequency."""
        learned = [x.words for x in self._lexicons if "vector" in x.columns]
        return learned[0].first(count).strings() if learned else []


@kernel
def _judge(
    chars: Chars, edges: Ints, kinds: Kinds, lower: Keys, index: Index, listed: Rows, verdicts: Keys
) -> None:
    """A word starts with a letter, and unlike a URL it has at most two other characters."""
    for word in range(len(verdicts)):
        others = 0
        for at in range(edges[word], edges[word + 1] - 1):
            others += kinds[chars[at]] & LETTER == 0
        if others > 2 or not kinds[chars[edges[word]]] & LETTER:
            verdicts[word] = NOT_A_WORD
        else:
            verdicts[word] = KNOWN if listed[word] or number_of(index, lower[word]) else UNKNOWN


@kernel
def _count(verdicts: Keys, counts: Ints) -> None:
    for token in range(len(verdicts)):
        counts[verdicts[token]] += 1
