"""Trains the shipped model. The test set is read last, and only to store its scores."""

from dataclasses import replace

import numpy as np
from msgspec.structs import astuple

from offline.corpus import Sentence
from offline.distill.student import train_student
from offline.presets import read_selection
from offline.shipped.recipe import (
    FIRST_LABELS,
    SECOND_LABELS,
    SELECTION,
    gold,
    model_labelled,
    recipe,
)
from offline.training import Recipe
from offline.training.calibration import calibrate
from offline.training.scores import with_scores
from streamner.features.feature import Feature
from streamner.model.directory import SHIPPED, save_model
from streamner.model.model import About, Calibration


def main() -> None:
    features = tuple(map(Feature.parse, read_selection(SELECTION).features))
    chosen = replace(recipe(), features=features)
    first, second = model_labelled(FIRST_LABELS), model_labelled(SECOND_LABELS)
    about = About(
        "tweets-en", ("en",), chosen.credits, calibration=_calibration(first, second, chosen)
    )
    model = train_student(gold("train", "dev", "dev2015"), first + second, chosen)
    model = replace(model, about=about)

    saved = save_model(with_scores(model, "W-NUT 2015 test", gold("test")), SHIPPED)
    print(f"Wrote {saved.id} to {SHIPPED}.")


def _calibration(first: list[Sentence], second: list[Sentence], chosen: Recipe) -> Calibration:
    """Midway between two stand-ins that are fitted on dev2015 and not trained on it.

    The first has fewer tweets than the model, so it errs low. The second errs high, because its
    teacher has seen dev2015.
    """
    stand_ins = (train_student(gold("train", "dev"), x, chosen) for x in (first, first + second))
    fits = [astuple(calibrate(x, gold("dev2015")).about.calibration) for x in stand_ins]
    return Calibration(*np.mean(fits, axis=0).round(3).tolist())


if __name__ == "__main__":
    main()
