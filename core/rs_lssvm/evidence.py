"""C and the kernel's widths by ascent of the evidence: the likelihood of the rows, with the model integrated out.

Grades have the ordinal logistic loss. Each step of the ascent reweights its least squares once, and the evidence is
Laplace's approximation (Rasmussen and Williams 2006, sections 5.4.1 and 5.5.1). The bias is free.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from riskmill.core.numerics import ordinal
from riskmill.core.rs_lssvm import matern

SHARED_STEPS, OWN_STEPS = 8, 18
_STRIDE, _LEAST_WEIGHT = 0.4, 1e-4
_SPREAD_OF_C, _SPREAD_OF_WIDTHS = 2.0, 1.0
"""The deviations of the normal priors of the logarithms."""


@dataclass(frozen=True)
class Scales:
    """The logarithms of C, of the stretch that all indicators share, and of each one's own. A width is 1 / stretch."""

    logs: np.ndarray

    @classmethod
    def usual(cls, indicators: int, grades: int) -> Self:
        """Return the prior's centre: random rows lie about one width apart, and a number has more signal than noise."""
        return cls(np.array([0 if grades else 1.5, -np.log(2 * indicators) / 2, *np.zeros(indicators)]))

    @property
    def C(self) -> float:
        return float(np.exp(self.logs[0]))

    @property
    def sig2(self) -> float:
        return float(np.exp(-2 * self.logs[1]))

    @property
    def own(self) -> np.ndarray:
        return np.exp(self.logs[2:])

    @property
    def stretches(self) -> np.ndarray:
        return np.exp(self.logs[1] + self.logs[2:])


@dataclass(frozen=True)
class Squares:
    """A weighted least-squares problem. For grades, `skews` are the weights' slopes in the rows' values."""

    targets: np.ndarray
    weights: np.ndarray
    skews: np.ndarray | None = None

    @classmethod
    def of_grades(cls, y: np.ndarray, values: np.ndarray, intercepts: np.ndarray) -> Self:
        """Return the problem whose solution is Newton's step from these values."""
        chances, ranks = ordinal.probabilities(values, intercepts), np.arange(1, len(intercepts) + 1)
        expected = chances @ ranks
        deviations = ranks - expected[:, None]
        weights = np.maximum((chances * deviations**2).sum(axis=1), _LEAST_WEIGHT)
        return cls(values + (y - expected) / weights, weights, (chances * deviations**3).sum(axis=1))


class Solution:
    """The exact, weighted LS-SVM on rows that have been stretched, with what the evidence needs of it."""

    def __init__(self, places: np.ndarray, squares: Squares, C: float) -> None:
        self.places, self.squares, self.C = places, squares, C
        self.kernel = matern.distances(places, places)
        self.decay = matern.decay(self.kernel)
        self.kernel += 1
        self.kernel *= self.decay
        self.ridge = 1 / (C * squares.weights)
        self.inverse = _inverse(self.kernel, self.ridge)
        self.ones = self.inverse.sum(axis=1)
        self.bias = self.ones @ squares.targets / self.ones.sum()
        self.alpha = self._without_bias(squares.targets)

    @property
    def values(self) -> np.ndarray:
        return self.squares.targets - self.ridge * self.alpha

    def slopes(self) -> tuple[float, np.ndarray]:
        """Return the log evidence's slope in log C, and in the log stretch of each feature."""
        alpha, ones, squares = self.alpha, self.ones, self.squares
        if squares.skews is None:
            pull = alpha * (len(alpha) - 1) / (alpha @ squares.targets or 1)  # At the likeliest noise.
        else:
            # The weights move with the solution, which adds a term.
            leverages = 1 - self.ridge * (self.inverse.diagonal() - ones**2 / ones.sum())
            pull = alpha / self.C - self._without_bias(leverages * self.ridge * squares.skews / squares.weights)
        # Twice the slope in each entry of the kernel.
        by_entry = np.column_stack([pull / 2, alpha / 2, ones / ones.sum()]) @ np.array([alpha, pull, ones])
        by_entry -= self.inverse
        in_C = np.vdot(by_entry, self.kernel) / 2
        by_entry *= self.decay
        return float(in_C), ((by_entry @ self.places) * self.places).sum(axis=0) - by_entry.sum(axis=1) @ self.places**2

    def _without_bias(self, targets: np.ndarray) -> np.ndarray:
        return self.inverse @ targets - self.ones * (self.ones @ targets / self.ones.sum())


def _inverse(kernel: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    system = kernel.copy()
    np.fill_diagonal(system, 1 + ridge)
    factor, _ = lapack.dpotrf(system.T, lower=1, overwrite_a=1)
    half, _ = lapack.dpotri(factor, lower=1, overwrite_c=1)
    inverse = np.add(half, half.T, order="C")
    np.fill_diagonal(inverse, half.diagonal())
    return inverse


def tally(y: np.ndarray, grades: int) -> np.ndarray:
    """Count the rows of each grade, and a little more, so that an absent one has finite odds."""
    return np.bincount(y.astype(int) - 1, minlength=grades) + 0.01


class Ascent:
    """A climb on some rows. `owners` numbers the indicator of each feature, and a numeric `y` is standardised."""

    def __init__(self, Z: np.ndarray, y: np.ndarray, grades: int, owners: np.ndarray) -> None:
        self.Z, self.y, self.grades, self.owners = Z, y, grades, owners
        self.scales = self._usual = Scales.usual(owners[-1] + 1, grades)
        self.intercepts = np.log(tally(y, grades)) if grades else np.zeros(0)
        self.solution = self._solve(np.zeros(len(y)))

    def climb(self, own_widths: bool) -> None:
        """Take a fixed number of shrinking steps, each slope divided by its recent size (Kingma and Ba 2015)."""
        steps = OWN_STEPS if own_widths else SHARED_STEPS
        drift, size = np.zeros((2, len(self.scales.logs)))
        for step in range(1, steps + 1):
            slopes = self._slopes(own_widths)
            drift, size = 0.6 * drift + 0.4 * slopes, 0.8 * size + 0.2 * slopes**2
            direction = drift / (1 - 0.6**step) / (np.sqrt(size / (1 - 0.8**step)) + 0.3)
            self.scales = Scales(self.scales.logs + _STRIDE * (1 - 0.8 * (step - 1) / steps) * direction)
            self.solution = self._solve(self.solution.values)

    def values_at(self, Z: np.ndarray) -> np.ndarray:
        """Return the present model's values for other rows."""
        solution = self.solution
        return matern.kernel(Z * self.scales.stretches[self.owners], solution.places) @ solution.alpha + solution.bias

    def _slopes(self, own_widths: bool) -> np.ndarray:
        in_C, by_feature = self.solution.slopes()
        slopes = np.array([in_C, by_feature.sum(), *np.bincount(self.owners, by_feature) * own_widths])
        away = self.scales.logs - self._usual.logs
        return slopes - np.append(away[0] / _SPREAD_OF_C**2, away[1:] / _SPREAD_OF_WIDTHS**2)

    def _solve(self, values: np.ndarray) -> Solution:
        squares = Squares(self.y, np.ones(len(self.y)))
        if self.grades:
            for _ in range(3):  # Iterative scaling, towards each grade's count.
                expected = ordinal.probabilities(values, self.intercepts).sum(axis=0) + 0.01
                self.intercepts = self.intercepts + np.log(tally(self.y, self.grades) / expected)
            squares = Squares.of_grades(self.y, values, self.intercepts)
        return Solution(self.Z * self.scales.stretches[self.owners], squares, self.scales.C)
