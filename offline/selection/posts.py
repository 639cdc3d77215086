"""Gives each labelled post its use. A search flatters its winner, so some are kept from it."""

from collections.abc import Sequence
from enum import IntEnum

from offline import training
from offline.corpus import Sentence, with_one_spelling, without_copies
from offline.presets.fairness import known_to
from offline.training import Recipe
from offline.training.calibration import calibrate, calibrated, out_of_fold
from offline.training.design import fold_of
from streamner.errors import UsageError
from streamner.model.model import Model

PRIME = 1009  # so that a post's use says nothing of its fold


class Use(IntEnum):
    """In the order in which they are first looked at."""

    SEARCH = 0
    CHECK = 1  # decides between the search's winner and all features
    REPORT = 2  # decides nothing


FIFTHS = (Use.SEARCH, Use.SEARCH, Use.SEARCH, Use.CHECK, Use.REPORT)


class Posts:
    """Scores come from the posts of `dev` that the corpus lacks, or else from the corpus.

    `extra` is only trained on.
    """

    def __init__(
        self,
        corpus: Sequence[Sentence],
        dev: Sequence[Sentence],
        extra: Sequence[Sentence],
        recipe: Recipe,
        sets_aside: bool,
    ) -> None:
        self._sets_aside = sets_aside
        self._corpus, self._has_dev = corpus, bool(dev)
        self._extra = without_copies(extra, [*corpus, *dev])
        seen, self._scored = known_to(recipe, dev or corpus)
        if dev and sets_aside:  # a search from the first release resumes on the posts that it had
            self._scored = without_copies(self._scored, corpus)
            if not self._scored:
                raise UsageError(
                    "The corpus has every post of --dev: give other posts, or omit it."
                )
        aside = self.of(Use.CHECK) + self.of(Use.REPORT)
        # What the search is given, in the terms of `search.select`.
        self.searched = corpus if dev else self.of(Use.SEARCH)
        self.dev = self.of(Use.SEARCH) if dev else []
        if not (self.dev if dev else self.searched):
            raise UsageError("There are too few posts to set any aside: label more of them.")
        self.extra = without_copies([*([] if dev else seen), *extra], aside)

    def of(self, use: Use) -> list[Sentence]:
        """Those that can be scored."""
        return [sentence for sentence in self._scored if self._use(sentence) is use]

    def train(self, recipe: Recipe, last: Use) -> Model:
        """With no post of a later use."""
        return self._learn(
            recipe, self._corpus if self._has_dev else self._until(last, self._corpus)
        )

    def finish(self, recipe: Recipe, last: Use, bias: float | None) -> Model:
        """Trained and calibrated as `streamner train` does it, with no post of a later use."""
        model = self.train(recipe, last)
        if self._has_dev:
            held_out = with_one_spelling(self._until(last, self._scored), model.types)
            return calibrate(model, held_out, bias)
        own = self._until(last, self._corpus)
        return calibrated(model, out_of_fold(own, lambda x: self._learn(recipe, x), bias))

    def _learn(self, recipe: Recipe, own: Sequence[Sentence]) -> Model:
        return training.train([*own, *self._extra], recipe)

    def _until(self, last: Use, sentences: Sequence[Sentence]) -> list[Sentence]:
        return [sentence for sentence in sentences if self._use(sentence) <= last]

    def _use(self, sentence: Sentence) -> Use:
        fifth = fold_of(sentence, PRIME) * len(FIFTHS) // PRIME
        return FIFTHS[fifth] if self._sets_aside else Use.SEARCH
