"""Trains the shipped model. No test set is read here."""

from dataclasses import replace

from offline.distill.student import TRAINER, train_student
from offline.presets import read_selection
from offline.shipped.recipe import SELECTION, gold, posts, recipe
from offline.shipped.seen import remember
from offline.training.calibration import calibrate
from offline.training.scores import with_scores
from offline.training.sgd import Averaged
from streamner.features.feature import Feature
from streamner.model.directory import SHIPPED, save_model
from streamner.model.model import About

RUNS = 4


def main() -> None:
    features = tuple(map(Feature.parse, read_selection(SELECTION).features))
    chosen, labelled = (
        replace(recipe(), features=features, trainer=Averaged(TRAINER, RUNS)),
        posts(),
    )
    by_people, by_a_model = gold("train", "dev", "dev2015"), labelled.drawn + labelled.chosen
    model = train_student(by_people, by_a_model, chosen)
    model = calibrate(
        replace(model, about=About("tweets-en", ("en",), chosen.credits)), labelled.dev
    )
    name = "recent/dev.jsonl, which is model-labelled and was used for choosing"
    saved = save_model(with_scores(model, name, labelled.dev), SHIPPED)
    remember(by_people, by_a_model)
    print(f"Wrote {saved.id} to {SHIPPED}.")


if __name__ == "__main__":
    main()
