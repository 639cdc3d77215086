"""What a set of features costs to tag with, as a multiple of the time for the simplest model.

It is reckoned from the work that the compiled tagger does, not timed, so that a search does not
depend on the machine or its load. Features share much of that work, and pay for it once.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from math import fsum
from typing import NamedTuple

from offline.corpus import Sentence, types_of
from offline.mode.evolution import Masks
from offline.training import Recipe
from streamner.features.extractor import Extractor
from streamner.features.feature import Feature
from streamner.features.lexicon import Lexicon
from streamner.model.weights import Crf, Resource
from streamner.tagging.scorer import sources

Charges = dict[object, float]  # each piece of work, with its price


class Prices(NamedTuple):
    offset_label: float  # a word's row has a score for each label at each offset
    attribute: float
    vector_feature: float
    vector_label: float
    unfolded_part: float  # hashed and looked up for each token
    gazetteer: float
    crf: float  # beside the cost of its own features


# `python -m benchmarks.prices` fits them to `tag_batch` on real posts.
PRICES = Prices(0.0112, 0.027, 0.0466, 0.0027, 0.0379, 0.334, 0.555)


class TaggingCost:
    def __init__(
        self, recipe: Recipe, sentences: Sequence[Sentence], prices: Prices = PRICES
    ) -> None:
        lists = {name: make(sentences) for name, make in recipe.from_labels.items()}
        labels = 2 * len(types_of(sentences)) + 1
        self._charges = _charges(recipe.features, labels, {**recipe.resources, **lists}, prices)

    def __call__(self, mask: Masks) -> float:
        return round(1 + _total(list(compress(self._charges, mask))), 3)


def _charges(
    features: Sequence[Feature], labels: int, resources: Mapping[str, Resource], prices: Prices
) -> list[Charges]:
    extractor = Extractor(features, sources(resources), reads_mentions=False)
    offset = labels * prices.offset_label
    vector = prices.vector_feature + labels * prices.vector_label

    def price(resource: Resource) -> float:
        if isinstance(resource, Crf):
            own = _charges(resource.features, len(resource.labels), resources, prices)
            return prices.crf + _total(own)
        return 0 if isinstance(resource, Lexicon) else prices.gazetteer

    def of(feature: Feature) -> Charges:
        charges: Charges = {part.attribute: prices.attribute for part in feature.parts}
        charges |= {("resource", name): price(resources[name]) for name in feature.resources}
        if not extractor.folds(feature):
            return charges | {feature: prices.unfolded_part * len(feature.parts)}
        is_vector = feature in extractor.vector_features
        return (
            charges
            | {feature: vector if is_vector else 0}
            | {part.offset: offset for part in feature.parts if part.offset}
        )

    return [of(feature) for feature in features]


def _total(charges: Sequence[Charges]) -> float:
    return fsum({work: price for each in charges for work, price in each.items()}.values())
