"""Chooses the shipped features with MODE, with tagging cost as the third objective.

Candidates are scored on dev2015 and on model-labelled tweets, none of which the teacher or the
CRF was trained on. The 272 entities of dev2015 alone could not tell close candidates apart.
"""

from offline.selection.front import Preference
from offline.selection.report import write_results
from offline.selection.search import Settings, select
from offline.shipped.recipe import FIRST_LABELS, WORK, gold, model_labelled, recipe
from offline.training import Sgd

SCORED, TRAINED = slice(0, 5_000), slice(5_000, 15_000)
SETTINGS = Settings(
    population=24, generations=25, with_cost=True, screen=Sgd(2, 0.15, 10), finalists=16
)
PREFERENCE = Preference(max_cost=3.5)


def main() -> None:
    taught, directory = model_labelled(FIRST_LABELS), WORK / "search"
    outcome = select(
        gold("train", "dev"),
        recipe(),
        directory,
        SETTINGS,
        dev=gold("dev2015") + taught[SCORED],
        extra=taught[TRAINED],
        jobs=1,
        say=print,
    )
    write_results(outcome, PREFERENCE.choose(outcome.front), "tweets", directory)


if __name__ == "__main__":
    main()
