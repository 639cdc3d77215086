"""Multiobjective differential evolution: sections 3.2 to 3.7 of Akhtar, Sikdar and Ekbal (2015),
"IITP: Multiobjective Differential Evolution based Twitter Named Entity Recognition"."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from offline.mode.pareto import Objectives, survivors

Masks = NDArray[np.bool_]  # one chromosome, or one a row

MUTATION_FACTOR = 0.5
CROSSOVER_RATE = 0.5
SMALLEST_POPULATION = 4  # a target and three others


def random_masks(count: int, genes: int, rng: np.random.Generator) -> Masks:
    return rng.random((count, genes)) < 0.5


def graded_masks(count: int, genes: int, rng: np.random.Generator) -> Masks:
    """The first has every gene, and the others from a tenth of them to nine tenths."""
    shares = np.array([1, *np.linspace(0.1, 0.9, count - 1)])
    masks: Masks = rng.random((count, genes)) < shares[:, None]
    return masks


def mutate(population: Masks, rng: np.random.Generator) -> Masks:
    """One mutant for each member, made from three distinct other members."""
    draws = rng.random((len(population), len(population)))
    np.fill_diagonal(draws, np.inf)
    base, plus, minus = population[np.argsort(draws, axis=1)[:, :3].T].astype(np.float64)
    mutants = np.clip(base + MUTATION_FACTOR * (plus - minus), 0, 1)
    # The paper does not say how to read a gene of 0.5. A fair coin favours neither value.
    bits: Masks = rng.random(mutants.shape) < mutants
    return bits


def cross(targets: Masks, mutants: Masks, rng: np.random.Generator) -> Masks:
    """Binomial crossover, in which at least one gene comes from the mutant."""
    count, genes = targets.shape
    from_mutant = rng.random(targets.shape) < CROSSOVER_RATE
    from_mutant[np.arange(count), rng.integers(genes, size=count)] = True
    return np.where(from_mutant, mutants, targets)


class Mode:
    """`ask` for candidates, score them in any way, and `tell` their objectives, to be maximised.

    The first candidates are the `seeds` and random ones; each later round is a generation.
    """

    def __init__(
        self, genes: int, size: int, rng: np.random.Generator, seeds: Sequence[Masks] = ()
    ) -> None:
        if size < max(SMALLEST_POPULATION, len(seeds)):
            raise ValueError(f"a population of {size} is too small")
        self._rng = rng
        self._objectives: Objectives | None = None
        self.population: Masks = np.vstack([*seeds, random_masks(size - len(seeds), genes, rng)])

    def ask(self) -> Masks:
        if self._objectives is None:
            return self.population
        return cross(self.population, mutate(self.population, self._rng), self._rng)

    def tell(self, candidates: Masks, objectives: Objectives) -> None:
        if self._objectives is not None:
            candidates = np.vstack([self.population, candidates])
            objectives = np.vstack([self._objectives, objectives])
        # Copies rank last: left to compete, they fill the population and the search stalls.
        size = len(self.population)
        distinct = np.sort(np.unique(candidates, axis=0, return_index=True)[1])
        copies = np.delete(np.arange(len(candidates)), distinct)
        kept = np.concatenate([distinct[survivors(objectives[distinct], size)], copies])[:size]
        self.population, self._objectives = candidates[kept], objectives[kept]
