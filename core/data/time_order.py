"""Whether a table's rows are a series in time."""

from bisect import bisect_right

import numpy as np

from riskmill.core.data.rank_fit import additive_fit, standard_ranks
from riskmill.core.data.training import Training

SERIAL = 0.4
"""The correlation of neighbouring residuals from which rows count as a series."""
OUT_OF_PLACE = 0.25
"""The share of rows that may be out of place in a table that counts as sorted."""


def in_time_order(training: Training) -> bool:
    """Say whether neighbouring rows have similar residuals, for a reason other than being sorted by the target.

    The residuals are those of an additive fit to the target's ranks. They must be correlated as they are, and also
    among rows of like target: sorting by the target makes only the first so.
    """
    y, width = training.y, training.frame.shape[1]
    if len(y) < 20:
        return False
    # Runs of 250 rows from all over a long table.
    rows = np.unique(np.add.outer(np.linspace(0, max(len(y) - 250, 0), 20).astype(int), np.arange(min(250, len(y)))))
    X, y = training.encoder.fill(training.encoder.encode(training.frame.iloc[rows])), y[rows]
    distinct = np.append(True, np.diff(X, axis=0).any(axis=1))
    X, y = X[distinct, : min(width, 200)], standard_ranks(y[distinct])
    if len(y) < 20 or _one_run_each(training.y):
        return False
    residuals = additive_fit(X, y)[1]
    beside_target = residuals - additive_fit(y[:, None], residuals)[0][:, 0]
    if residuals.std() < 1e-3:
        return False
    plain, among_like = (each[1:] @ each[:-1] / (each @ each) for each in (residuals, beside_target))
    chance = 1 / np.sqrt(len(y))
    is_serial = plain > max(SERIAL, 3 * chance) and among_like > max(_needed_among_like(y), 2.5 * chance)
    return bool(is_serial) and not _mostly_sorted(y)


def _one_run_each(y: np.ndarray) -> bool:
    """Say whether the rows of each of a few classes stand together, in whatever order the classes do."""
    return bool(np.count_nonzero(np.diff(y)) < len(np.unique(y)) <= 20)


def _mostly_sorted(y: np.ndarray) -> bool:
    """Say whether the target rises or falls throughout, once a few rows are set aside."""
    out_of_place = len(y) - max(_longest_rise(y), _longest_rise(-y))
    # The rows of the commonest value are in order wherever they stand, so they are no measure.
    others = len(y) - np.unique(y, return_counts=True)[1].max()
    return bool(out_of_place <= OUT_OF_PLACE * others)


def _longest_rise(y: np.ndarray) -> int:
    """Count the most rows that can be kept so that the target never falls."""
    lowest_ends: list[float] = []
    for value in y.tolist():
        length = bisect_right(lowest_ends, value)
        lowest_ends[length : length + 1] = [value]
    return len(lowest_ends)


def _needed_among_like(y: np.ndarray) -> float:
    """Return the correlation among rows of like target that shows a series.

    Sorted batches or groups differ from each other, which gives some. So more is needed of a target that seldom
    turns, and most of one that keeps stepping one way and then starts again.
    """
    steps = np.diff(y)
    rarer, commoner = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    if rarer > 0.1 * len(y):
        return 0.1
    return 0.7 if commoner >= 2 * rarer else SERIAL
