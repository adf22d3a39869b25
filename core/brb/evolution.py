"""Differential evolution over rule bases of different sizes (Xu et al., doi 10.16383/j.aas.c190580)."""

from collections.abc import Callable
from typing import TypedDict

import numpy as np

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""Maps genes (individuals, most rules, genes of a rule) and rule counts to errors."""


class Population(TypedDict):
    """Individuals padded to one length, with their rule counts and errors."""

    genes: np.ndarray
    sizes: np.ndarray
    errors: np.ndarray


def random_population(sizes: np.ndarray, shape: tuple[int, int], score: Score, rng: np.random.Generator) -> Population:
    """Draw one individual for each of `sizes`, padded to `shape`."""
    genes = rng.random((len(sizes), *shape))
    return Population(genes=genes, sizes=sizes, errors=score(genes, sizes))


def evolve(
    population: Population,
    score: Score,
    generations: int,
    mutation: float,
    crossover: float,
    rng: np.random.Generator,
) -> Population:
    """Run the paper's generations (its equations 12 to 14) and return the new population."""
    genes, sizes, errors = population["genes"].copy(), population["sizes"], population["errors"].copy()
    count, most_rules, width = genes.shape
    redundant = np.arange(most_rules) >= sizes[:, None]
    everyone = np.arange(count)
    for _ in range(generations):
        genes[redundant] = rng.random((redundant.sum(), width))
        # Each individual's donors are the three that follow it in a shuffled ring: distinct, and of any size.
        ring = rng.permutation(count)
        first, second, third = ring[(np.argsort(ring) + np.array([[1], [2], [3]])) % count]
        mutants = genes[first] + mutation * (genes[second] - genes[third])
        taken = rng.random(genes.shape) < crossover
        taken.reshape(count, -1)[everyone, rng.integers(sizes * width)] = True
        # Clipping matters: redrawing genes that leave their range stalls the search.
        trials = np.clip(np.where(taken, mutants, genes), 0, 1)
        scores = score(trials, sizes)
        better = scores <= errors
        genes[better], errors[better] = trials[better], scores[better]
    return Population(genes=genes, sizes=sizes, errors=errors)


def best_of_size(population: Population, size: int) -> tuple[float, np.ndarray]:
    """Return the error and genes of the best individual with `size` rules."""
    index = np.where(population["sizes"] == size, population["errors"], np.inf).argmin()
    return float(population["errors"][index]), population["genes"][index, :size]
