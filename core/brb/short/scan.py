"""The best ramp to add to a rule, for each column, from sums between its reference values.

A row's `pull` is the slope of the likelihood in its score, and its `weight` the curvature.
"""

import numpy as np

from riskmill.core.numerics.compiled import compiled

kernel = compiled(error_model="numpy")

BESIDE, RISING_INSTEAD, FALLING_INSTEAD = 0, 1, 2
"""A narrowed rule may stand beside the rule that it came from, or in its place."""


@kernel
def tally(
    bins: np.ndarray,
    places: np.ndarray,
    match: np.ndarray,
    pull: np.ndarray,
    weight: np.ndarray,
    most_bins: int,
    columns: np.ndarray,
) -> np.ndarray:
    """Sum the rows that a rule matches, (columns, bins, 5): pull, pull x, weight, weight x and weight x²."""
    rows = np.flatnonzero(match)
    own_pull, own_weight = pull[rows] * match[rows], weight[rows] * match[rows] ** 2
    sums = np.zeros((len(columns), most_bins, 5))
    for number, column in enumerate(columns):
        own_bins, own_places, own = bins[column], places[column], sums[number]
        for i, row in enumerate(rows):
            place, level = own_places[row], own_bins[row]
            own[level, 0] += own_pull[i]
            own[level, 1] += own_pull[i] * place
            own[level, 2] += own_weight[i]
            own[level, 3] += own_weight[i] * place
            own[level, 4] += own_weight[i] * place * place
    return sums


@kernel
def best_ramps(
    sums: np.ndarray, knots: np.ndarray, limits: np.ndarray, trends: np.ndarray, penalty: float
) -> np.ndarray:
    """Return (columns, ways, 3): the gain, and the first and last knot, of the best ramp for each way of adding it.

    Knots lie within a column's `limits`, and the risk must not run against its trend.
    """
    best = np.zeros((len(sums), 3, 3))
    below = np.zeros((sums.shape[1] + 1, 5))
    for column in range(len(sums)):
        for level in range(sums.shape[1]):
            for moment in range(5):
                below[level + 1, moment] = below[level, moment] + sums[column, level, moment]
        pull, weight = below[-1, 0], below[-1, 2] + 1e-12
        for first in range(limits[column, 0], limits[column, 1]):
            for last in range(first + 1, limits[column, 1] + 1):
                along, overlap, square = _ramp_sums(below, first, last, knots[column, first], knots[column, last])
                for way in range(3):
                    if way == BESIDE:
                        slope, size = along - overlap * pull / weight, square - overlap**2 / weight
                    elif way == RISING_INSTEAD:
                        slope, size = along, square
                    else:
                        slope, size = along - pull, weight - 2 * overlap + square
                    gain = slope**2 / (max(size, 0.0) + penalty)
                    if gain > (1 + 1e-7) * best[column, way, 0] and slope * trends[column] >= 0:
                        best[column, way, 0], best[column, way, 1], best[column, way, 2] = gain, first, last
    return best


@compiled(error_model="numpy", inline="always")
def _ramp_sums(below: np.ndarray, first: int, last: int, start: float, end: float) -> tuple[float, float, float]:
    """Return the sums of pull r, weight r and weight r², for the ramp r that rises from `start` to `end`."""
    pull, pull_x = below[last, 0] - below[first, 0], below[last, 1] - below[first, 1]
    weight, weight_x = below[last, 2] - below[first, 2], below[last, 3] - below[first, 3]
    weight_xx = below[last, 4] - below[first, 4]
    pull_above, weight_above, steep = below[-1, 0] - below[last, 0], below[-1, 2] - below[last, 2], 1 / (end - start)
    return (
        (pull_x - start * pull) * steep + pull_above,
        (weight_x - start * weight) * steep + weight_above,
        (weight_xx - start * (2 * weight_x - start * weight)) * steep**2 + weight_above,
    )
