import numpy as np
import pytest

from offline.corpus import Sentence
from offline.selection.cost import TaggingCost
from offline.training import Recipe, Sgd, train
from streamner.features.feature import window
from streamner.features.gazetteer import Gazetteer

TWEETS = [Sentence(["in", "Oslo"], ["O", "B-place"])]


@pytest.fixture(scope="module")
def cost():
    resources = {"towns": Gazetteer.of(["Oslo"])}
    resources["pos"] = train(TWEETS, Recipe(window("towns.kind"), resources, trainer=Sgd())).crf

    def of(names):
        features = window(f"{names} bias")
        mask = np.arange(len(features)) < len(features) - 1
        return TaggingCost(Recipe(features, resources), TWEETS)(mask)

    return of


def test_cost_rises_with_the_work_that_cannot_be_folded(cost):
    costs = [cost(x) for x in ("", "lower", "lower[1]", "lower|lower[1]", "towns.kind", "pos.tag")]
    assert costs[0] == 1
    assert costs == sorted(set(costs))


@pytest.mark.parametrize("pair", ["lower[1] shape[1]", "towns.kind towns.kind[1]"])
def test_shared_work_is_paid_for_once(cost, pair):
    first, second = map(cost, pair.split())
    assert max(first, second) < cost(pair) < first + second - 1.01


def test_a_neighbouring_word_costs_more_with_more_types():
    recipe, both = Recipe(window("lower[1]"), {}), Sentence(["a", "b"], ["B-place", "B-band"])
    few, more = (TaggingCost(recipe, x)(np.ones(1, bool)) for x in (TWEETS, [both]))
    assert few < more
