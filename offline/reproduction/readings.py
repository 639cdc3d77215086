"""Other ways to read Akhtar et al., which may explain why we miss their scores."""

from collections.abc import Sequence
from dataclasses import replace

from offline.corpus import Sentence
from offline.presets.label_lists import entity_names
from offline.training import Recipe

# Table 3 names families but no offsets, and leaves out the words themselves. Our copy of the paper
# does not show which task a single tick is for.
_TICKED_TWICE = {
    *("word", "lower", "pos.tag", "long", "normalised", "letters_and_digits"),
    *(f"{affix}{size}" for affix in ("prefix", "suffix") for size in range(1, 5)),
}
_TICKED_ONCE = {"before_entity.listed", "initial_capital", "inner_capital", "entities.kind"}


def readings(
    recipe: Recipe, train: Sequence[Sentence], development: Sequence[Sentence]
) -> dict[tuple[str, str], Recipe]:
    """By their features and their gazetteer."""
    found = {("Table 3, ticked twice", "None"): _only(recipe, _TICKED_TWICE)}
    ticked = _only(recipe, _TICKED_TWICE | _TICKED_ONCE)
    for name, own in ("Table 3, all ticked", ticked), ("All", recipe):
        found[name, "Train, out of fold"] = own
        found[name, "All three files, out of fold"] = _with_names(own, development)
        found[name, "All three files, whole"] = _with_fixed_names(own, [*train, *development])
    return found


def _only(recipe: Recipe, attributes: set[str]) -> Recipe:
    features = tuple(f for f in recipe.features if f.parts[0].attribute in attributes)
    return replace(recipe, features=features)


def _with_names(recipe: Recipe, more: Sequence[Sentence]) -> Recipe:
    both = {**recipe.from_labels, "entities": lambda own: entity_names([*own, *more])}
    return replace(recipe, from_labels=both)


def _with_fixed_names(recipe: Recipe, sentences: Sequence[Sentence]) -> Recipe:
    """Every training tweet then meets its own names."""
    made = {name: make for name, make in recipe.from_labels.items() if name != "entities"}
    resources = {**recipe.resources, "entities": entity_names(sentences)}
    return replace(recipe, resources=resources, from_labels=made)
