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


def adapt(
    genes: np.ndarray,
    rates: np.ndarray,
    champion: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray],
    generations: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Evolve individuals of one size, learning F and CR from the trials that succeed (JADE; Zhang and Sanderson 2009).

    Each moves towards one of the best, or now and then towards `champion`. Returns them, the best first,
    and the new mean `rates`.
    """
    genes, errors, count = genes.copy(), score(genes), len(genes)
    for _ in range(generations):
        mutation = np.clip(rates[0] + 0.1 * rng.standard_cauchy(count), 0.05, 1)
        crossover = np.clip(rng.normal(rates[1], 0.1, count), 0.05, 1)
        leaders = genes[np.argsort(errors, kind="stable")[rng.integers(count // 4, size=count)]]
        leaders[rng.random(count) < 0.05] = champion
        steps = leaders - genes + genes[rng.permutation(count)] - genes[rng.permutation(count)]
        taken = rng.random(genes.shape) < crossover[:, None, None]
        trials = np.clip(genes + taken * mutation[:, None, None] * steps, 0, 1)
        scores = score(trials)
        if (better := scores < errors).any():
            genes[better], errors[better] = trials[better], scores[better]
            successful = [(mutation[better] ** 2).sum() / mutation[better].sum(), crossover[better].mean()]
            rates = 0.9 * rates + 0.1 * np.array(successful)
    return genes[np.argsort(errors, kind="stable")], rates
