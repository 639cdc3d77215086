"""Keeps a recipe from handing posts their answers, when the shipped model was trained on them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from offline.corpus import Sentence
from offline.presets.tweets import STAND_INS
from offline.shipped.seen import FROM_LABELS, Overlap, overlap
from offline.training import Recipe
from streamner.model.weights import resources_for

PLENTY = 500  # posts to score on, however many others are left out


def known_to(recipe: Recipe, sentences: Sequence[Sentence]) -> Overlap:
    return overlap(sentences, resources_for(recipe.features, recipe.resources))


def fair_to(recipe: Recipe, scored: Sequence[Sentence], say: Callable[[str], object]) -> Recipe:
    """The recipe as it is if enough posts are new to it, or else without what knows the others."""
    found = known_to(recipe, scored)
    if len(found.unseen) >= min(len(scored) / 2, PLENTY):
        if found.seen:
            say(f"{found.note()}, so those are left out of scores and calibration.")
        return recipe
    say(
        f"{found.note()}. So the new model will not use its predictions, and will be less "
        "accurate. To use them, give other posts as --dev."
    )
    fair = [x for x in recipe.features if FROM_LABELS.isdisjoint(x.resources)]
    return replace(recipe, features=tuple(dict.fromkeys([*fair, *STAND_INS])))
