"""Goes on from a finished model, without its training data, and keeps what it knew.

Two things are learned. The model's own weights move a little, the less the more they are used. Then
each corrected name gets weights of its own, which no other text can reach.
"""

from collections.abc import Sequence

import numpy as np

from offline.corpus import UNTYPED, Sentence, untyped, with_one_spelling
from offline.training.continuing import lessons
from offline.training.continuing.adjusting import Adjustment, adjusted, with_labels
from offline.training.sgd import Sgd
from streamner.errors import UsageError
from streamner.model.model import Model
from streamner.tagging.tagger import Tagger

# Posts that show a new type are far richer in it than the stream is, hence the caution.
NEW_TYPES = Adjustment(Sgd(8, 0.2, 2), stiffness=0, floor=4, caution=1)
ALL_WEIGHTS = Adjustment(Sgd(3, 0.25, 5), stiffness=60, floor=30)
NAMES = Adjustment(Sgd(12, 2.0), stiffness=np.inf, floor=1)


def continued(parent: Model, sentences: Sequence[Sentence]) -> Model:
    """The parent, with the sentences learned, and any types of theirs that it lacks."""
    if "O" not in parent.crf.labels:
        raise UsageError(f"{parent.id} has never seen a word that is no entity: train a new model.")
    marked = [sentence.marked() for sentence in in_types_of(parent, sentences)]
    types = sorted({kind for _, entities in marked for _, _, kind in entities}.union(parent.types))
    model = with_labels(parent, types)
    if added := set(types) - set(parent.types):
        model = adjusted(model, marked, NEW_TYPES, only_types=added)
    model = adjusted(model, marked, ALL_WEIGHTS)

    tagger = Tagger(parent)
    names = lessons.corrected_names([tagger, Tagger(model)], marked)
    if names:
        practice = lessons.practice(tagger, names, marked)
        model = lessons.with_names(model, names)
        model = adjusted(model, marked + practice, NAMES, only_features=lessons.FEATURES)
    return model.with_about(parent=parent.id, scores={})


def in_types_of(model: Model, sentences: Sequence[Sentence]) -> list[Sentence]:
    if model.types == (UNTYPED,):
        return untyped(sentences)
    return with_one_spelling(sentences, model.types)
