"""Populations of fixed sizes, which take in the islands' rules and learn to answer as their consensus does.

The consensus has little noise left, so a small base that follows it does better on new rows than one that is
fitted to the outcomes themselves.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskmill.core.brb.short.breeding import generation
from riskmill.core.brb.short.genes import Grid, Rule, as_rules
from riskmill.core.brb.short.goals import goal_of, squared_errors
from riskmill.core.brb.short.population import Population

FEWEST_ROWS = 3_000
_NEIGHBOURS, _CROSSED = 8, 0.3
_PENALTY, _BREVITY, _GUESTS = 0.03, 0.4, 60


def with_crossed_rows(X: np.ndarray, grid: Grid, rng: np.random.Generator) -> np.ndarray:
    """Fill a short table up with rows that take some cells from a like row, so that the rules hold between them too."""
    count = FEWEST_ROWS - len(X)
    if count <= 0:
        return X
    ranks = (grid.bins / np.maximum(grid.bins.max(axis=1, keepdims=True), 1)).T
    first, others = rng.integers(len(X), size=count), rng.integers(len(X), size=(count, _NEIGHBOURS))
    distances = np.transpose([((ranks[other] - ranks[first]) ** 2).sum(axis=1) for other in others.T])
    second = others[np.arange(count), distances.argmin(axis=1)]
    return np.vstack([X, np.where(rng.random((count, X.shape[1])) < _CROSSED, X[second], X[first])])


@dataclass(frozen=True)
class Lesson:
    """The consensus's answers `y` for the rows of a grid.

    `noise` is its squared error on unseen rows, and `trends` are those to hold in each column.
    """

    grid: Grid
    y: np.ndarray
    noise: float
    trends: np.ndarray

    def thinned(
        self, emigrants: tuple[list[Rule], np.ndarray, np.ndarray], sizes: Sequence[int]
    ) -> list[dict[str, Any]]:
        """Cull the islands' rules down to each of the rising `sizes` in turn."""
        population = self._population(*emigrants)
        states = []
        for size in reversed(sizes):
            population.cull_to(size)
            states.append(self._report(population))
        return states[::-1]

    def refined(
        self, state: dict[str, Any], size: int, guests: list[Rule], rounds: int, rng: np.random.Generator
    ) -> dict[str, Any]:
        """Evolve one size's population, with `guests` from the other sizes."""
        population = self._population(as_rules(state["rules"]), state["effects"], state["intercepts"])
        best = self._report(population)
        for round_ in range(4 * rounds):
            if round_ >= rounds and len(best["rules"]) == size:
                break
            arrivals = [guests[each] for each in rng.permutation(len(guests))[:_GUESTS]]
            generation(population, size, size - len(population) + 2 + size // 4, rng, arrivals)
            found = self._report(population)
            if (len(found["rules"]), -found["loss"]) > (len(best["rules"]), -best["loss"]):
                best = found
        return best

    def _population(self, rules: list[Rule], effects: np.ndarray, intercepts: np.ndarray) -> Population:
        goal = goal_of(self.y)
        penalty = max(3 * _PENALTY * self.noise, 1e-4) if goal.is_linear else _PENALTY
        population = Population(self.grid, goal, self.trends, penalty, lambda rule: 1.0, _BREVITY)
        population.settle(rules, effects, intercepts)
        population.fit(steps=1 if goal.is_linear else 2)
        return population

    def _report(self, population: Population) -> dict[str, Any]:
        """Return its state, and its `gap`: the mean squared distance of its answers from the consensus's."""
        gap = squared_errors(population.goal, population.fitted).mean()
        return population.state() | {"gap": float(gap), "loss": float(population.goal.losses(population.fitted).mean())}
