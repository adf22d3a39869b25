"""How the size of a model's errors varies from row to row, and the range that its target keeps to."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from riskmill.core.data.parts import Part, require_length
from riskmill.core.data.rank_fit import standard_ranks

_MOST_ROWS, _MOST_CANDIDATES, _MOST_INDICATORS = 30_000, 200, 4
_ROWS_PER_KNOT, _MOST_KNOTS, _PRIOR_ROWS = 20, 8, 4
_ROWS_PER_QUANTILE = 100
_CLEAR = 3.5
_SMALLEST_FACTOR = 1e-3


class Factor(Part):
    """A factor of the errors' size, as a line through `knots` and `heights`."""

    source: NonNegativeInt | None = Field(description="The indicator that it depends on; null for the prediction.")
    knots: list[float] = Field(min_length=1)
    heights: list[PositiveFloat]
    at_gap: PositiveFloat = 1.0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.knots), "of the 'knots'", heights=self.heights)
        if self.knots != sorted(self.knots):
            raise ValueError("'knots' must rise")
        return self

    def of(self, prediction: np.ndarray, X: np.ndarray) -> np.ndarray:
        values = prediction if self.source is None else X[:, self.source]
        return np.where(np.isnan(values), self.at_gap, np.interp(values, self.knots, self.heights))


def size_of(factors: Sequence[Factor], prediction: np.ndarray, X: np.ndarray) -> np.ndarray:
    """Return how large each row's error is expected to be, beside that of others."""
    size = np.ones(len(prediction))
    for factor in factors:
        size *= factor.of(prediction, X)
    return size


def learn_factors(misses: np.ndarray, prediction: np.ndarray, X: np.ndarray, coverage: float) -> list[Factor]:
    """Learn from held-out errors: along the prediction, then along the few indicators that clearly tell more."""
    rows = slice(None, None, 1 + len(misses) // _MOST_ROWS)
    misses, prediction, X = misses[rows], prediction[rows], X[rows, :_MOST_CANDIDATES]
    if not misses.any():
        return []
    factors = [_mean_factor(None, prediction, misses)]
    for _ in range(_MOST_INDICATORS):
        left = misses / size_of(factors, prediction, X)
        strength = _strength(X, left)
        strength[[each.source for each in factors if each.source is not None]] = 0
        if strength.max() < _CLEAR:
            break
        factors.append(_mean_factor(int(strength.argmax()), X[:, strength.argmax()], left))
    if len(misses) >= 3 * _ROWS_PER_QUANTILE:
        factors.append(_quantile_factor(prediction, misses / size_of(factors, prediction, X), coverage))
    return factors


def _strength(X: np.ndarray, misses: np.ndarray) -> np.ndarray:
    """Return for each indicator the largest t with which the errors follow it, its two tails, or its gaps."""
    gaps, ranks = np.isnan(X), standard_ranks(misses)
    along = standard_ranks(np.where(gaps, np.nan_to_num(np.fmin.reduce(X)), X))
    correlations = [ranks @ shape / len(ranks) for shape in map(standard_ranks, (along, along**2, gaps * 1.0))]
    return np.abs(correlations).max(axis=0) * np.sqrt(len(ranks))


def _mean_factor(source: int | None, values: np.ndarray, misses: np.ndarray) -> Factor:
    """Average the errors around each knot, drawn towards their overall mean where rows are few."""
    known, relative = ~np.isnan(values), misses / misses.mean()
    count = int(np.clip(known.sum() // _ROWS_PER_KNOT, 1, _MOST_KNOTS))
    knots = np.unique(np.quantile(values[known], (np.arange(count) + 0.3) / (count - 0.4), method="nearest"))
    nearness = np.array([np.interp(values[known], knots, peak) for peak in np.eye(len(knots))])
    heights = _drawn_to_one(nearness @ relative[known], nearness.sum(axis=1))
    at_gap = _drawn_to_one(relative[~known].sum(), int(np.count_nonzero(~known)))
    return Factor(source=source, knots=knots, heights=heights, at_gap=at_gap)


def _drawn_to_one(total: np.ndarray, rows: np.ndarray | int) -> np.ndarray:
    mean = np.maximum(total / np.maximum(rows, 1e-9), _SMALLEST_FACTOR)
    return mean ** (rows / (rows + _PRIOR_ROWS))


def _quantile_factor(prediction: np.ndarray, misses: np.ndarray, coverage: float) -> Factor:
    """Follow the errors' upper quantile, which their mean does not where tails are long in places."""
    parts = np.array_split(np.argsort(prediction, kind="stable"), min(len(misses) // _ROWS_PER_QUANTILE, 15))
    overall = np.quantile(misses, coverage) or misses.mean()
    middles = np.array([np.median(prediction[part]) for part in parts])
    ratios = np.array([max(np.quantile(misses[part], coverage) / overall, _SMALLEST_FACTOR) for part in parts])
    knots, knot_of = np.unique(middles, return_inverse=True)
    heights = np.bincount(knot_of, ratios) / np.bincount(knot_of)
    return Factor(source=None, knots=knots, heights=heights**0.8)


def bounds_of(y: np.ndarray) -> tuple[float | None, float | None]:
    """Return the ends that a target keeps to: one where its values pile up, 0, or the top of a share."""
    low, high = float(y.min()), float(y.max())
    full = next((top for top in (1.0, 100.0) if low >= 0 and 0.95 * top <= high <= top), None)
    return low if _piles_up(y, low) else (0.0 if low >= 0 else None), high if _piles_up(y, high) else full


def _piles_up(y: np.ndarray, end: float) -> bool:
    return bool(np.count_nonzero(y == end) >= max(5, 0.05 * len(y)))
