import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pymoo.operators.survival.rank_and_crowding.metrics import calc_crowding_distance
from pymoo.util.nds.non_dominated_sorting import NonDominatedSorting

from offline.mode.pareto import crowding_distances, fronts, survivors

# Few distinct values, so that ties and copies are common.
TABLES = arrays(
    np.float64, st.tuples(st.integers(1, 30), st.integers(2, 4)), elements=st.integers(0, 5)
)


@given(TABLES)
def test_fronts_are_pymoos(objectives):
    expected = NonDominatedSorting().do(-objectives)
    assert [list(front) for front in fronts(objectives)] == [sorted(front) for front in expected]


@given(TABLES)
def test_crowding_distances_are_pymoos(objectives):
    assert crowding_distances(objectives) == pytest.approx(calc_crowding_distance(objectives))


def test_the_front_that_does_not_fit_loses_its_most_crowded_member():
    objectives = np.array([[0, 9], [4, 5], [4.5, 4.5], [5, 4], [9, 0], [10, 10], [0, 0]])
    assert sorted(survivors(objectives, 5)) == [0, 1, 3, 4, 5]
