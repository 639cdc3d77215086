"""What a set of features costs to tag with, as a multiple of the time for the simplest model.

It is reckoned from the work that the compiled tagger does, not timed, so that a search does not
depend on the machine or its load. Features share much of that work, and pay for it once.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from math import fsum

from offline.corpus import Sentence
from offline.mode.evolution import Masks
from offline.training import Recipe
from streamner.features.extractor import Extractor
from streamner.features.feature import Feature
from streamner.features.gazetteer import Gazetteer
from streamner.features.lexicon import Lexicon
from streamner.model.weights import Crf, Resource
from streamner.tagging.scorer import sources

Charges = dict[object, float]  # each piece of work, with its price

# Fitted to `tag_batch` on real tweets.
OFFSET = 0.06  # a row added for each token
ATTRIBUTE = 0.006
FOLDED_FEATURE = 0.005
VECTOR_FEATURE = 0.05
UNFOLDED_PART = 0.035  # hashed and looked up for each token
WORD_PAIR = 0.12  # more for a feature with so many values that a look-up waits for memory
RESOURCES: dict[type, float] = {Lexicon: 0.02, Gazetteer: 0.22, Crf: 0.5}


class TaggingCost:
    def __init__(self, recipe: Recipe, sentences: Sequence[Sentence]) -> None:
        lists = {name: make(sentences) for name, make in recipe.from_labels.items()}
        self._charges = _charges(recipe.features, {**recipe.resources, **lists})

    def __call__(self, mask: Masks) -> float:
        return round(1 + _total(list(compress(self._charges, mask))), 3)


def _charges(features: Sequence[Feature], resources: Mapping[str, Resource]) -> list[Charges]:
    extractor = Extractor(features, sources(resources), reads_mentions=False)

    def of(feature: Feature) -> Charges:
        charges: Charges = {part.attribute: ATTRIBUTE for part in feature.parts}
        charges |= {("resource", x): _price(resources[x], resources) for x in feature.resources}
        if not extractor.folds(feature):
            words = sum(part.attribute in ("word", "lower") for part in feature.parts)
            return charges | {feature: UNFOLDED_PART * len(feature.parts) + WORD_PAIR * (words > 1)}
        own = VECTOR_FEATURE if feature in extractor.vector_features else FOLDED_FEATURE
        return (
            charges
            | {feature: own}
            | {part.offset: OFFSET for part in feature.parts if part.offset}
        )

    return [of(feature) for feature in features]


def _price(resource: Resource, resources: Mapping[str, Resource]) -> float:
    inner = _total(_charges(resource.features, resources)) if isinstance(resource, Crf) else 0
    return RESOURCES[type(resource)] + inner


def _total(charges: Sequence[Charges]) -> float:
    return fsum({work: price for each in charges for work, price in each.items()}.values())
