"""The lexical features, and what the shipped model knows about words. It suits any types."""

from offline.presets import lexical
from offline.presets.additions import representation_features
from offline.training import Recipe, Sgd
from streamner.features.feature import window
from streamner.model.directory import load_model

FEATURES = (
    *lexical.FEATURES,
    *representation_features("cca"),
    *window("web.vector web.cluster200 web.cluster1000", (-1, 0, 1)),
    *window("bare web.cluster200|case web.cluster1000|case"),
)


def recipe() -> Recipe:
    shipped = load_model()
    return Recipe(
        FEATURES
        + window("mined.match mined.match|case mined.types|case mined.trust|case parts.role|case"),
        {**shipped.resources, "names": shipped.resources["mined"]},  # as 0.1.0's selections say
        trainer=Sgd(epochs=15, rate=0.2, vector_rate=10),
        reads_text=True,
        credits=shipped.about.credits,
    )
