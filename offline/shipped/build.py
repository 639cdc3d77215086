"""Trains the shipped model. The test set is read last, and only to store its scores."""

from dataclasses import replace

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
from offline.training.calibration import calibrate
from offline.training.scores import with_scores
from streamner.features.feature import Feature
from streamner.model.directory import SHIPPED, save_model
from streamner.model.model import About


def main() -> None:
    features = tuple(map(Feature.parse, read_selection(SELECTION).features))
    chosen = replace(recipe(), features=features)
    taught = model_labelled(FIRST_LABELS, SECOND_LABELS)

    # A twin that has not seen dev2015 stands in for the model while the calibration is fitted.
    twin = calibrate(train_student(gold("train", "dev"), taught, chosen), gold("dev2015"))
    about = About("tweets-en", ("en",), chosen.credits, calibration=twin.about.calibration)
    model = replace(train_student(gold("train", "dev", "dev2015"), taught, chosen), about=about)

    saved = save_model(with_scores(model, "W-NUT 2015 test", gold("test")), SHIPPED)
    print(f"Wrote {saved.id} to {SHIPPED}.")


if __name__ == "__main__":
    main()
