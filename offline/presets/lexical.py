"""Words, affixes and shapes: needs nothing but the corpus."""

from offline.training import Lbfgs, Recipe
from streamner.features.feature import window

FEATURES = (
    *window("bias word prefix2 prefix3 prefix4 suffix1 suffix2 suffix3 suffix4 shape place"),
    *window("case|style lower[-1]|lower lower|lower[1] case[-1]|case|case[1]"),
    *window("lower short_shape", range(-2, 3)),
)


def recipe() -> Recipe:
    return Recipe(FEATURES, trainer=Lbfgs(l2=0.02))
