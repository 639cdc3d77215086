"""Chooses the shipped features with MODE, with tagging cost as the third objective.

Candidates are screened on half of the posts, and the finalists are trained on all. Both are scored
on dev and the held-out posts together, since dev alone could not tell close candidates apart.
"""

import numpy as np

from offline.distill.student import GOLD_COPIES, recased
from offline.presets import selection_json
from offline.selection.fitness import Split
from offline.selection.front import Preference, pareto_front
from offline.selection.search import Settings, evolve, open_judge
from offline.shipped.recipe import SELECTION, WORK, gold, posts, recipe
from offline.training import Sgd

SETTINGS = Settings(
    population=20, generations=20, with_cost=True, screen=Sgd(2, 0.25, 5), finalists=10
)
# Every candidate feature has helped in some trial, so the first members have most of them.
FIRST_SHARE = 0.85
FINALISTS_COST = 3.75
# F1 hardly moves without it, but then a famous name as a hashtag is lost beside another theme.
KEPT_ANYWAY = "mined.trust[0]|case[0]|style[0]"
PREFERENCE = Preference(max_cost=3.4)  # about that of the shipped features


def main() -> None:
    candidates, labelled, rng = recipe(), posts(), np.random.default_rng(SETTINGS.seed)
    scored, wnut = labelled.dev + labelled.held_out, gold("train", "dev", "dev2015")
    seeds = rng.random((SETTINGS.population, len(candidates.features))) < FIRST_SHARE

    half = Split(wnut + labelled.drawn + labelled.chosen[::2], scored)
    with open_judge([half], candidates, WORK / "screening", SETTINGS) as judge:
        tried = {x.features: x for each in evolve(judge, SETTINGS, list(seeds)) for x in each}
    cheap = [point for point in tried.values() if point.cost <= FINALISTS_COST]
    best = sorted(cheap, key=lambda point: -point.f1)[: SETTINGS.finalists]

    everything = wnut * GOLD_COPIES + labelled.drawn + labelled.chosen
    whole = Split(everything + recased(everything), scored)
    with open_judge([whole], candidates, WORK / "finalists", SETTINGS) as judge:
        masks = [np.isin(judge.features, point.features) for point in best]
        finalists = list(judge.points(np.array([*masks, masks[0] | True]), candidates.trainer))
    for point in finalists:
        print(f"{len(point.features)} features: cost {point.cost}, F1 {point.f1:.2f}")
    chosen = PREFERENCE.choose(pareto_front(finalists, with_cost=True))
    features = [x for x in candidates.features if str(x) in {*chosen.features, KEPT_ANYWAY}]
    SELECTION.write_bytes(selection_json("tweets", features))


if __name__ == "__main__":
    main()
