from itertools import product

import numpy as np
import pytest
from numpy.random import default_rng

from offline.mode.evolution import Mode, cross, mutate, random_masks
from offline.mode.pareto import fronts


def evolve(problem, genes, *, size=100, generations=50, seed=0, seeds=()):
    mode = Mode(genes, size, default_rng(seed), seeds)
    for _ in range(generations + 1):
        candidates = mode.ask()
        mode.tell(candidates, problem(candidates))
    return np.unique(mode.population[next(fronts(problem(mode.population)))], axis=0)


def points(objectives):
    return set(map(tuple, objectives.tolist()))


def leading_ones_trailing_zeros(masks):
    runs = [masks.cumprod(axis=1), (~masks[:, ::-1]).cumprod(axis=1)]
    return np.column_stack([run.sum(axis=1) for run in runs]).astype(float)


def ones(masks):
    return masks.sum(axis=1, keepdims=True).astype(float)


@pytest.mark.parametrize("seed", range(3))
def test_the_whole_front_of_leading_ones_trailing_zeros_is_found(seed):
    front = evolve(leading_ones_trailing_zeros, 10, seed=seed)
    assert points(leading_ones_trailing_zeros(front)) == {(n, 10 - n) for n in range(11)}


def test_three_objectives_reach_the_front_that_enumeration_gives():
    weights = default_rng(1).integers(-3, 6, size=(10, 3)).astype(float)
    everything = np.array(list(product([False, True], repeat=10))) @ weights
    found = evolve(lambda masks: masks @ weights, 10) @ weights
    assert points(found) == points(everything[next(fronts(everything))])


def test_one_objective_reaches_an_optimum_that_chance_would_not():
    assert evolve(ones, 50).tolist() == [[True] * 50]


def test_a_seed_that_nothing_beats_survives():
    needle = random_masks(1, 60, default_rng(5))[0]
    front = evolve(lambda masks: ones(masks == needle) // 60, 60, size=6, seeds=[needle])
    assert front.tolist() == [needle.tolist()]


def test_the_seed_decides_the_result():
    first, again, other = (evolve(ones, 80, generations=3, seed=s).tolist() for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("others", "share_on"), [((0, 0, 0), 0), ((1, 0, 0), 1 / 2), ((1, 1, 0), 1 / 2), ((1, 1, 1), 1)]
)
@pytest.mark.parametrize("target", [0, 1])
def test_a_mutant_ignores_its_target_and_reads_a_half_by_a_fair_coin(target, others, share_on):
    """In their six orders, (1, 0, 0) give 1, 0.5 and 0 twice each, and so do (1, 1, 0)."""
    population = np.array([target, *others], dtype=bool)[:, None]
    rng = default_rng(0)
    mutants = [mutate(population, rng)[0, 0] for _ in range(3000)]
    assert np.mean(mutants) == pytest.approx(share_on, abs=0.03)


def test_crossover_takes_half_of_the_genes_and_always_one():
    targets = np.zeros((20_000, 4), dtype=bool)
    trials = cross(targets, ~targets, default_rng(0))
    assert trials.any(axis=1).all()
    assert trials.mean(axis=0) == pytest.approx([1 / 4 + 3 / 4 * 0.5] * 4, abs=0.02)


def test_a_population_too_small_to_mutate_is_refused():
    with pytest.raises(ValueError, match="too small"):
        Mode(5, 3, default_rng(0))
