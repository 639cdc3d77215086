"""How a tagger fares on labelled tweets: scores, their uncertainty, and the errors behind them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from offline.corpus import UNTYPED, Sentence, Span, in_characters, with_one_spelling
from offline.scoring import Scores, score_spans
from streamner import Tagger
from streamner.text.labels import bio_labels, token_spans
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
    """Spans count the characters of the texts."""

    texts: list[str]
    gold: list[list[Span]]
    predicted: list[list[Span]]

    @cached_property
    def scores(self) -> Scores:
        return score_spans(self.gold, self.predicted)

    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals of typed and untyped F1, from a seeded bootstrap over tweets."""
        typed, untyped = _resampled_f1([self._counts("typed"), self._counts("untyped")])
        return {"typed": _interval(typed), "untyped": _interval(untyped)}

    def gain_over(self, other: "Evaluation") -> tuple[float, float]:
        """The 95% interval of how much higher typed F1 is than another's on the same tweets."""
        own, others = _resampled_f1([self._counts("typed"), other._counts("typed")])
        return _interval(own - others)

    def _counts(self, task: str) -> list[tuple[int, int]]:
        """For each tweet: the right entities, and the gold and found ones together."""
        pairs = zip(self.gold, self.predicted, strict=True)
        scores = (getattr(score_spans([a], [b]), task) for a, b in pairs)
        return [(score.correct, score.gold + score.predicted) for score in scores]

    def errors(self) -> Iterator[Error]:
        for text, *sides in zip(self.texts, self.gold, self.predicted, strict=True):
            gold, predicted = ({(start, end): kind for start, end, kind in side} for side in sides)
            for span in sorted(gold | predicted):
                if gold.get(span) != predicted.get(span):
                    yield Error(text, *span, gold.get(span), predicted.get(span))

    def confusions(self) -> Counter[tuple[str, str]]:
        """How often a right span got a wrong type, by (gold, predicted)."""
        return Counter((e.gold, e.predicted) for e in self.errors() if e.gold and e.predicted)


def _resampled_f1(counts: Sequence[Sequence[tuple[int, int]]]) -> NDArray[np.float64]:
    """[list of counts, resample]. All the lists are resampled alike."""
    # Tweets with equal counts are interchangeable, so a resample costs little at any size.
    kinds, frequencies = np.unique(np.hstack(counts), axis=0, return_counts=True)
    tweets = frequencies.sum()
    totals = np.random.default_rng(0).multinomial(tweets, frequencies / tweets, RESAMPLES) @ kinds
    f1: NDArray[np.float64] = 200 * totals.T[::2] / np.maximum(totals.T[1::2], 1)
    return f1


def _interval(resamples: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.percentile(resamples, [2.5, 97.5]).tolist()
    return low, high


def evaluate(tagger: Tagger, sentences: Sequence[Sentence], from_text: bool = False) -> Evaluation:
    """With `from_text`, the tagger gets each text as in service, and its spans must be exact.

    Otherwise it gets a corpus's own tokens, if there are any, and spans grow to whole tokens.
    """
    marked = [sentence.marked() for sentence in with_one_spelling(sentences, tagger.types)]
    texts, gold = [text for text, _ in marked], [entities for _, entities in marked]
    split = {n: x for n, x in enumerate(sentences) if not (from_text or x.original)}
    found = tagger.tag_batch(["" if n in split else text for n, text in enumerate(texts)])
    predicted = [[(e.start, e.end, e.type) for e in entities] for entities in found]
    if not from_text:
        tokens = tagger.tokenize(texts)
        gold, predicted = on_tokens(gold, tokens), on_tokens(predicted, tokens)
    labelled = tagger.tag_tokens([sentence.tokens for sentence in split.values()])
    for (n, sentence), labels in zip(split.items(), labelled, strict=True):
        gold[n] = marked[n].entities
        predicted[n] = Sentence(sentence.tokens, labels).marked().entities
    if {UNTYPED} in (set(tagger.types), {kind for tweet in gold for _, _, kind in tweet}):
        # One side tells no types apart, so the other's can be neither right nor wrong.
        gold, predicted = _without_types(gold), _without_types(predicted)
    return Evaluation(texts, gold, predicted)


def on_tokens(entities: list[list[Span]], tokens: Tokens) -> list[list[Span]]:
    """Each text's entities, grown to whole tokens."""
    labels = bio_labels(token_spans(tokens, entities), len(tokens.starts))
    return list(map(in_characters, tokens.by_tweet(labels), tokens.spans()))


def _without_types(tweets: list[list[Span]]) -> list[list[Span]]:
    return [[(start, end, UNTYPED) for start, end, _ in tweet] for tweet in tweets]
