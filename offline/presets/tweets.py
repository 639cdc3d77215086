"""The lexical features, and what the shipped model knows about words. It suits any types."""

from offline.presets import lexical
from offline.presets.additions import representation_features
from offline.training import Recipe, Sgd
from streamner.model.directory import load_model


def recipe() -> Recipe:
    shipped = load_model()
    return Recipe(
        lexical.FEATURES + representation_features("cca"),
        shipped.resources,
        trainer=Sgd(epochs=20, rate=0.5),
        credits=shipped.about.credits,
    )
