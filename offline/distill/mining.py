"""A gazetteer of the names in labelled tweets, with how far each one can be trusted."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from offline.corpus import Sentence, spans
from offline.words.counting import PERSONAL
from streamner.features.gazetteer import Gazetteer
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import Tokens

TRUST_STEPS = (0.1, 0.4, 0.75)  # of the share of a phrase's occurrences that are entities
TWEETS_AT_ONCE = 20_000


def mine_names(sentences: Sequence[Sentence]) -> Gazetteer:
    """A name's kind is its commonest type, its trust, and whether it was seen more than once."""
    distinct = list({" ".join(s.tokens).casefold(): s for s in reversed(sentences)}.values())
    types: dict[str, Counter[str]] = defaultdict(Counter)
    for tokens, labels in distinct:
        for start, end, kind in spans(labels):
            name = " ".join(tokens[start:end]).lower()
            if _may_be_kept(name):
                types[name][kind] += 1
    names = sorted(types)
    labelled = np.array([types[name].total() for name in names], np.int64)
    trust = np.digitize(labelled / np.maximum(_occurrences(names, distinct), 1), TRUST_STEPS)
    return Gazetteer.of(
        {
            name: f"{types[name].most_common(1)[0][0]} {step} {count > 1}"
            for name, step, count in zip(names, trust.tolist(), labelled.tolist(), strict=True)
            if step
        }
    )


def _may_be_kept(name: str) -> bool:
    """Not punctuation, and nothing like a handle, an address or a link."""
    return any(map(str.isalnum, name)) and not PERSONAL.search(" " + name) and "/" not in name


def _occurrences(names: list[str], sentences: Sequence[Sentence]) -> np.ndarray:
    numbered = Gazetteer(names, np.arange(1, len(names) + 1))
    counts = np.zeros(len(names) + 1, np.int64)
    for first in range(0, len(sentences), TWEETS_AT_ONCE):
        tokens = Tokens.from_words([s.tokens for s in sentences[first : first + TWEETS_AT_ONCE]])
        numbers, words = distinct_words(tokens)
        matches = numbered.find(tokens, words.lower.keys[numbers])
        whole_tokens = matches["start"] == tokens.starts[matches["first_token"]]
        counts += np.bincount(matches["kind"][whole_tokens], minlength=len(counts))
    return counts[1:]
