"""The lexical features, and all that the shipped model knows. It suits any types."""

from offline.presets import lexical
from offline.presets.additions import representation_features
from offline.shipped.known_names import read_known, whole_names
from offline.training import Recipe, Sgd
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer
from streamner.model.directory import load_model

FEATURES = (
    *lexical.FEATURES,
    *representation_features("cca"),
    *window("web.vector web.cluster200 web.cluster1000", (-1, 0, 1)),
    *window("bare web.cluster200|case web.cluster1000|case"),
    *window("mined.match mined.match|case mined.types|case mined.trust|case parts.role|case"),
    # The shipped model's own reading, which costs tagging twice and gains the most.
    *window("shipped.tag shipped.tag|case shipped.tag|mined.types"),
    *window("shipped.tag[-1]|shipped.tag|shipped.tag[1]"),
)
# For posts whose labels the shipped model learned, in place of the features that read those.
STAND_INS = window("known.match known.match|case parts.personal|case")


def recipe() -> Recipe:
    shipped = load_model()
    # `names` is what the selections of 0.1.0 call the mined names.
    resources = {**shipped.resources, "shipped": shipped.crf, "names": shipped.resources["mined"]}
    known = Gazetteer.of({name: types[0] for name, types in whole_names(read_known()).items()})
    return Recipe(
        FEATURES,
        resources | {"known": known},
        trainer=Sgd(epochs=15, rate=0.2, vector_rate=10),
        reads_text=True,
        credits=shipped.about.credits,
    )
