"""How a tagger fares on labelled tweets: scores, their uncertainty, and the errors behind them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from offline.corpus import UNTYPED, Sentence, Span, in_characters, with_one_spelling
from offline.scoring import Scores, score_spans
from streamner import Tagger
from streamner.text.tokens import Tokens

RESAMPLES = 2000


class Error(NamedTuple):
    """A gold entity that was not found, a predicted one that is wrong, or both at one span."""

    text: str
    start: int
    end: int
    gold: str | None
    predicted: str | None


@dataclass(frozen=True)
class Evaluation:
    """Spans count the characters of each tweet's tokens, joined by spaces."""

    texts: list[str]
    gold: list[list[Span]]
    predicted: list[list[Span]]

    @cached_property
    def scores(self) -> Scores:
        return score_spans(self.gold, self.predicted)

    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals of typed and untyped F1, from a seeded bootstrap over tweets."""
        tweets = [score_spans([a], [b]) for a, b in zip(self.gold, self.predicted, strict=True)]
        counts = np.array(
            [(s.typed.correct, s.untyped.correct, s.typed.gold + s.typed.predicted) for s in tweets]
        )
        # Tweets with equal counts are interchangeable, so a resample costs little at any size.
        kinds, frequencies = np.unique(counts, axis=0, return_counts=True)
        shares = frequencies / len(tweets)
        totals = np.random.default_rng(0).multinomial(len(tweets), shares, RESAMPLES) @ kinds
        f1 = 200 * totals[:, :2] / np.maximum(totals[:, 2:], 1)
        typed, untyped = map(tuple, np.percentile(f1, [2.5, 97.5], axis=0).T.tolist())
        return {"typed": typed, "untyped": untyped}

    def errors(self) -> Iterator[Error]:
        for text, *sides in zip(self.texts, self.gold, self.predicted, strict=True):
            gold, predicted = ({(start, end): kind for start, end, kind in side} for side in sides)
            for span in sorted(gold | predicted):
                if gold.get(span) != predicted.get(span):
                    yield Error(text, *span, gold.get(span), predicted.get(span))

    def confusions(self) -> Counter[tuple[str, str]]:
        """How often a right span got a wrong type, by (gold, predicted)."""
        return Counter((e.gold, e.predicted) for e in self.errors() if e.gold and e.predicted)


def evaluate(tagger: Tagger, sentences: Sequence[Sentence], from_text: bool = False) -> Evaluation:
    """With `from_text`, our tokenizer splits the tweets again, as it would in service."""
    texts = [" ".join(tokens) for tokens, _ in sentences]
    places = Tokens.from_words([tokens for tokens, _ in sentences]).spans()
    labels = [sentence.labels for sentence in with_one_spelling(sentences, tagger.types)]
    gold = list(map(in_characters, labels, places))
    if from_text:
        predicted = [[(e.start, e.end, e.type) for e in found] for found in tagger.tag_batch(texts)]
    else:
        tweets = [tokens for tokens, _ in sentences]
        predicted = list(map(in_characters, tagger.tag_tokens(tweets), places))
    if {UNTYPED} in (set(tagger.types), {kind for tweet in gold for _, _, kind in tweet}):
        # One side tells no types apart, so the other's can be neither right nor wrong.
        gold, predicted = _without_types(gold), _without_types(predicted)
    return Evaluation(texts, gold, predicted)


def _without_types(tweets: list[list[Span]]) -> list[list[Span]]:
    return [[(start, end, UNTYPED) for start, end, _ in tweet] for tweet in tweets]
