"""Counts the words that a model has never met, which is a sign that it is going stale."""

from collections.abc import Mapping

import numpy as np

from streamner.features.attributes import Column, OfWord, Resource
from streamner.features.keys import Keys, build_index, look_up
from streamner.features.lexicon import Lexicon
from streamner.features.vocabulary import URL
from streamner.features.words import Words
from streamner.jit import Ints, kernel
from streamner.model.model import Model
from streamner.text.characters import LETTER, decode

NOT_A_WORD, UNKNOWN, KNOWN = range(3)


class Familiarity:
    """A word starts with a letter: numbers, punctuation, hashtags, mentions and URLs are not."""

    def __init__(self, model: Model) -> None:
        self.counts = np.zeros(3, np.int64)
        self._url = Words.of([decode(URL)]).keys[0]
        self.attribute = OfWord(self._judge)
        self._index = build_index(np.concatenate([model.vocabulary, listed_words(model.resources)]))

    @property
    def words(self) -> int:
        return int(self.counts[UNKNOWN] + self.counts[KNOWN])

    @property
    def unknown_words(self) -> int:
        return int(self.counts[UNKNOWN])

    def count(self, judged: Keys) -> None:
        _count(judged, self.counts)

    def _judge(self, words: Words) -> Column:
        is_word = (words.count(LETTER, 0, 1) > 0) & (words.keys != self._url)
        return np.where(is_word, UNKNOWN + (look_up(self._index, words.lower.keys) > 0), NOT_A_WORD)


def listed_words(resources: Mapping[str, Resource]) -> Keys:
    lexicons = [resource for resource in resources.values() if isinstance(resource, Lexicon)]
    return np.concatenate([np.empty(0, np.uint64), *(x.words.lower.keys for x in lexicons)])


@kernel
def _count(judged: Keys, counts: Ints) -> None:
    for token in range(len(judged)):
        counts[judged[token]] += 1
