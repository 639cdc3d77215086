"""Named recipes, and selections of their features.

A selection is a JSON file: {"preset": "lexical", "features": ["lower[0]", "shape[-1]", ...]}.
"""

import importlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec

from offline.training import Recipe
from streamner.errors import UsageError
from streamner.features.feature import Feature
from streamner.formats.files import read_lines

# Each is a module of this package with a function `recipe()`.
PRESETS = {
    "tweets": "the shipped model's labels, names and word representations, with lexical features",
    "lexical": "words, affixes and shapes, from the corpus alone",
    "iitp": "the features of Akhtar et al. (2015)",
    "hallym": "the features of Yang and Kim (2015)",
}
DEFAULT = "tweets"


class Selection(msgspec.Struct):
    preset: str
    features: Annotated[list[str], msgspec.Meta(min_length=1)]


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise UsageError(
            f"There is no preset or selection file {name!r}: the presets are {', '.join(PRESETS)}."
        )
    recipe: Recipe = importlib.import_module(f"{__name__}.{name}").recipe()
    return recipe


def read_selection(path: Path) -> Selection:
    try:
        return msgspec.json.decode("\n".join(read_lines(path)), type=Selection)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path} is not a selection of features: {error}.") from error


def selection_json(preset_name: str, features: Iterable[Feature]) -> bytes:
    selection = Selection(preset_name, [str(feature) for feature in features])
    return msgspec.json.format(msgspec.json.encode(selection)) + b"\n"


def load_recipe(features: str) -> tuple[str, Recipe]:
    """The preset's name and the recipe, for what `--features` was given: a preset or a file."""
    if features in PRESETS or not Path(features).is_file():
        return features, preset(features)
    selection = read_selection(Path(features))
    chosen = tuple(dict.fromkeys(map(Feature.parse, selection.features)))
    return selection.preset, replace(preset(selection.preset), features=chosen)
