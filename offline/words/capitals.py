"""How often each word is capitalised where that is the writer's choice."""

import numpy as np

from streamner.features.attributes import CAPITALISED, CAPITALS, PROSE, SMALL, case, place, style
from streamner.features.vocabulary import distinct_words
from streamner.jit import Ints, Rows
from streamner.text.tokens import Tokens

SHARES = (0.02, 0.1, 0.3, 0.55, 0.8, 0.95)
ENOUGH = 3  # occurrences


class Capitals:
    def __init__(self, words: int) -> None:
        self._seen = np.zeros(words + 1, np.int64)
        self._capitalised = np.zeros(words + 1, np.int64)

    def add(self, tokens: Tokens, numbers: Rows) -> None:
        """Only words in mid-sentence count: those in prose that follow another word."""
        positions, words = distinct_words(tokens)
        cases = case(words)[positions]
        after_word = np.isin(np.roll(cases, 1), [SMALL, CAPITALISED]) & (place(tokens) % 2 == 0)
        counted = after_word & (style(tokens, cases) == PROSE)
        capitalised = counted & np.isin(cases, [CAPITALISED, CAPITALS])
        self._seen += np.bincount(numbers[counted], minlength=len(self._seen))
        self._capitalised += np.bincount(numbers[capitalised], minlength=len(self._seen))

    def column(self) -> Ints:
        """1 for too little evidence, then a step for each of SHARES that the word reaches."""
        share = self._capitalised / np.maximum(self._seen, 1)
        return np.where(self._seen < ENOUGH, 1, 2 + np.digitize(share, SHARES))[1:]
