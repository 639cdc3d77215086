"""Adds the user's own word representations and lists to any recipe."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from offline.training import Recipe
from offline.words.brown_file import read_clusters
from offline.words.lexicon_file import load_lexicon
from streamner.errors import UsageError
from streamner.features.feature import Feature, window
from streamner.features.gazetteer import Gazetteer
from streamner.formats.name_lists import list_files, read_phrases, typings
from streamner.model.weights import Resource


def representation_features(name: str) -> tuple[Feature, ...]:
    """For a lexicon that `streamner embed` made."""
    return window(
        f"{name}.vector {name}.cluster100 {name}.cluster400 {name}.cluster1500 "
        f"{name}.capitals|case",
        (-1, 0, 1),
    ) + window(f"{name}.capitals|case|style {name}.frequency|case {name}.cluster400|case")


def with_additions(
    recipe: Recipe,
    words: Path | None,
    gazetteers: Sequence[Path],
    add_features: bool,
    clusters: Path | None = None,
) -> Recipe:
    resources: dict[str, Resource] = {}
    features: tuple[Feature, ...] = ()
    if words:
        resources["words"] = load_lexicon(words)
        features += representation_features("words")
    if clusters:
        resources["brown"] = read_clusters(clusters)
        if "brown" not in recipe.resources:  # else the file takes the place of the preset's own
            features += window("brown.path brown.path4 brown.path8 brown.path12", (-1, 0, 1))
    for name, listed in _read_gazetteers(gazetteers).items():
        resources[name] = Gazetteer.of(listed)
        features += window(f"{name}.match {name}.kind|case")
    return replace(
        recipe,
        resources={**recipe.resources, **resources},
        features=recipe.features + (features if add_features else ()),
    )


def _read_gazetteers(paths: Sequence[Path]) -> dict[str, list[str]]:
    """The phrases of each file, under a name that a feature can have."""
    lists: dict[str, list[str]] = {}
    for path in paths:
        found = {file: read_phrases(file) for file in list_files(path)}
        if not any(found.values()):
            raise UsageError(f"There are no phrases in {path}: write one on each line.")
        for file, phrases in found.items():
            listed = lists.setdefault("list_" + re.sub(r"\W", "_", file.stem), [])
            listed += (typed for phrase in phrases for typed in sorted(typings(phrase)))
    return lists
