import pytest

from offline.scoring import Score, Scores
from offline.selection.front import Point, Preference, pareto_front


def point(name, correct, predicted, cost):
    counts = Score(correct, predicted, 100)
    return Point((name,), Scores(counts, counts, {}, 0), cost)


BALANCED, PRECISE = point("balanced", 60, 90, 3), point("precise", 30, 33, 2)
EAGER, CHEAP = point("eager", 70, 200, 4), point("cheap", 20, 60, 1.1)


def test_cost_keeps_a_point_on_the_front_only_when_it_is_an_objective():
    points = [CHEAP, EAGER, PRECISE, BALANCED, BALANCED]
    assert pareto_front(points, with_cost=False) == [BALANCED, EAGER, PRECISE]
    assert pareto_front(points, with_cost=True) == [BALANCED, EAGER, PRECISE, CHEAP]


@pytest.mark.parametrize(
    ("preference", "expected"),
    [
        (Preference(), BALANCED),
        (Preference("recall"), EAGER),
        (Preference("recall", min_precision=66.67), BALANCED),
        (Preference("recall", min_precision=66.68), PRECISE),
        (Preference("precision", min_recall=65), EAGER),
        (Preference("speed", min_f1=40), PRECISE),
        (Preference(max_cost=1.1), CHEAP),
    ],
)
def test_the_best_point_within_the_limits_is_chosen(preference, expected):
    assert preference.choose([BALANCED, EAGER, PRECISE, CHEAP]) == expected
