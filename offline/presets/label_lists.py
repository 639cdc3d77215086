"""Lists made from a corpus. As a recipe's `from_labels`, training makes them out of fold."""

from collections import Counter
from collections.abc import Sequence

from offline.corpus import Sentence, spans
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import Tokens

WORDS_BEFORE_ENTITIES = 30
FREQUENT_WORDS = 500


def words_before_entities(sentences: Sequence[Sentence]) -> Lexicon:
    before = [s.tokens[at - 1] for s in sentences for at, _, _ in spans(s.labels) if at]
    return _commonest(before, WORDS_BEFORE_ENTITIES)


def frequent_words(sentences: Sequence[Sentence]) -> Lexicon:
    return _commonest([token for s in sentences for token in s.tokens], FREQUENT_WORDS)


def entity_names(sentences: Sequence[Sentence]) -> Gazetteer:
    """Each name with the type that it has most often."""
    counts = Counter(
        (" ".join(tokens[start:end]).lower(), kind)
        for tokens, labels, _ in sentences
        for start, end, kind in spans(labels)
    )
    return Gazetteer.of(dict(entity for entity, _ in reversed(counts.most_common())))


def _commonest(tokens: Sequence[str], count: int) -> Lexicon:
    numbers, words = distinct_words(Tokens.from_words([tokens]))
    lower = words.lower.strings()
    counts = Counter(lower[number] for number in numbers.tolist())
    return Lexicon.of(word for word, _ in counts.most_common(count))
