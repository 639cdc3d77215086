"""Words that tell what a post is about, which decides between a singer and a person, or a team
and its city."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from offline.corpus import Sentence, distinct
from streamner.features.lexicon import Lexicon
from streamner.features.vocabulary import distinct_words
from streamner.text.tokens import tokenize

THEMES = ("movie", "musicartist", "product", "sportsteam", "tvshow", "geo-loc")
LEAST_POSTS = 4
LEAST_LIFT = 3  # how many times likelier the word makes an entity of that type in its post
SMOOTHING = 10  # posts


def theme_words(sentences: Sequence[Sentence]) -> Lexicon:
    """The column `theme` numbers the type that each word is a sign of."""
    examples = [sentence.marked() for sentence in distinct(sentences)]
    tokens = tokenize([text for text, _ in examples], splits_compounds=True)
    numbers, words = distinct_words(tokens)
    spellings: dict[str, int] = {}
    bare = [spellings.setdefault(x.lstrip("#"), len(spellings)) for x in words.lower.strings()]
    has_word = sparse.csr_array((np.ones(len(numbers)), np.array(bare)[numbers], tokens.bounds))
    has_word.sum_duplicates()
    has_word = has_word.sign()

    kinds = [{kind for _, _, kind in entities} for _, entities in examples]
    has_type = np.array([[theme in own for theme in THEMES] for own in kinds], float)
    posts, usual = has_word.sum(axis=0), has_type.mean(axis=0).clip(1e-9)
    lift = (has_word.T @ has_type / usual + SMOOTHING) / (posts[:, None] + SMOOTHING)
    is_word = np.array([word.isalnum() for word in spellings])
    kept = is_word & (posts >= LEAST_POSTS) & (lift.max(axis=1) >= LEAST_LIFT)
    return Lexicon.of(np.array(list(spellings), object)[kept], theme=lift[kept].argmax(axis=1) + 1)
