"""Counts the words that a model has never met, which is a sign that it is going stale."""

from collections.abc import Mapping

import numpy as np

from streamner.features.attributes import Column, OfWord, Resource
from streamner.features.keys import Keys, Rows, build_index, look_up
from streamner.features.lexicon import Lexicon
from streamner.features.words import Words
from streamner.jit import Ints, kernel
from streamner.model.model import Model
from streamner.text.characters import LETTER

NOT_A_WORD, UNKNOWN, KNOWN = range(3)


class Familiarity:
    def __init__(self, model: Model) -> None:
        self.counts = np.zeros(3, np.int64)
        self.attribute = OfWord(self._judge)
        self._index = build_index(model.vocabulary)
        self._resources = model.resources

    @property
    def words(self) -> int:
        return int(self.counts[UNKNOWN] + self.counts[KNOWN])

    @property
    def unknown_words(self) -> int:
        return int(self.counts[UNKNOWN])

    def count(self, judged: Keys) -> None:
        _count(judged, self.counts)

    def _judge(self, words: Words) -> Column:
        known = look_up(self._index, words.lower.keys) | listed(words, self._resources)
        return np.where(is_word(words), UNKNOWN + (known > 0), NOT_A_WORD)


def is_word(words: Words) -> Column:
    """It starts with a letter, and at most two of its characters are not, unlike a URL's."""
    return (words.count(LETTER, 0, 1) > 0) & (words.count(LETTER) + 2 >= words.length)


def listed(words: Words, resources: Mapping[str, Resource]) -> Rows:
    """Above zero for the words that any of the lexicons has."""
    found = np.zeros(len(words), np.int32)
    for resource in resources.values():
        if isinstance(resource, Lexicon):
            found |= resource.rows(words)
    return found


@kernel
def _count(judged: Keys, counts: Ints) -> None:
    for token in range(len(judged)):
        counts[judged[token]] += 1
