"""Spots posts in another language that are not marked so. A model doubts those most of all."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from offline.sampling.words import PostWords
from streamner.features.attributes import SMALL
from streamner.features.keys import build_index, look_up
from streamner.features.words import Words
from streamner.model.model import Model
from streamner.tagging.familiarity import Familiarity

COMMON_WORDS = 2_000
ENOUGH = 5  # words in lower case
LEAST_COMMON = 0.35  # their share in a post of the model's language
# A headline has few common words too, but unlike another language it has no strange little ones.
LITTLE, STRANGE_LITTLE_WORDS = 3, 2


def foreign(batches: Iterable[PostWords], model: Model) -> NDArray[np.bool_]:
    """For each post. None is, to a model that names no language or lists no common words."""
    common = Familiarity(model.vocabulary, model.resources).commonest(COMMON_WORDS)
    can_tell = bool(common and model.languages)
    index, verdicts = build_index(Words.of(common).lower.keys), []
    for words in batches:
        small = words.cases == SMALL
        count = words.per_post(small)
        is_common, lengths = look_up(index, words.keys) > 0, words.tokens.ends - words.tokens.starts
        few_common = words.per_post(small & is_common) < LEAST_COMMON * count
        strange = words.per_post(small & ~is_common & (lengths <= LITTLE)) >= STRANGE_LITTLE_WORDS
        verdicts.append(can_tell & (count >= ENOUGH) & few_common & strange)
    return np.concatenate(verdicts)
