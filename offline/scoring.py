"""Entity-level scores, as conlleval computes them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from offline.corpus import Span, spans


@dataclass(frozen=True)
class Score:
    """Counts of entities, and the percentages that follow from them."""

    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return _percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _percent(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _percent(2 * self.correct, self.predicted + self.gold)

    def as_data(self) -> dict[str, float]:
        return {name: round(getattr(self, name), 2) for name in ("precision", "recall", "f1")}


@dataclass(frozen=True)
class Scores:
    typed: Score  # the span and its type are right
    untyped: Score  # the span is right
    types: dict[str, Score]
    accuracy: float  # percent of tokens with the right label; NaN if only spans were compared

    def as_data(self) -> dict[str, Any]:
        """As `evaluate --json` prints them."""
        return {
            "typed": self.typed.as_data(),
            "untyped": self.untyped.as_data(),
            "types": {kind: score.as_data() for kind, score in self.types.items()},
        }


def score(gold: Sequence[Sequence[str]], predicted: Sequence[Sequence[str]]) -> Scores:
    """Compare two labellings of the same sentences."""
    same = [
        a == b
        for wanted, found in zip(gold, predicted, strict=True)
        for a, b in zip(wanted, found, strict=True)
    ]
    accuracy = _percent(sum(same), len(same))
    return score_spans(list(map(spans, gold)), list(map(spans, predicted)), accuracy)


def score_spans(
    gold: Sequence[Sequence[Span]], predicted: Sequence[Sequence[Span]], accuracy: float = math.nan
) -> Scores:
    """Compare each sentence's entities, in any one unit of offsets."""
    wanted, found = _by_place(gold), _by_place(predicted)
    correct = Counter(kind for _, kind in wanted.items() & found.items())
    in_gold, in_predicted = Counter(wanted.values()), Counter(found.values())
    return Scores(
        typed=Score(correct.total(), len(found), len(wanted)),
        untyped=Score(len(wanted.keys() & found.keys()), len(found), len(wanted)),
        types={
            kind: Score(correct[kind], in_predicted[kind], in_gold[kind])
            for kind in sorted(in_gold | in_predicted)
        },
        accuracy=accuracy,
    )


def _by_place(sentences: Sequence[Sequence[Span]]) -> dict[tuple[int, int, int], str]:
    return {
        (number, start, end): kind
        for number, entities in enumerate(sentences)
        for start, end, kind in entities
    }


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
