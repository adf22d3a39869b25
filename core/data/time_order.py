"""Whether a table's rows are a series in time."""

import numpy as np

from riskmill.core.data.rank_fit import additive_fit
from riskmill.core.data.training import Training

SERIAL = 0.4
"""The correlation of neighbouring residuals from which rows count as a series."""


def in_time_order(training: Training) -> bool:
    """Say whether neighbouring rows have similar residuals, for a reason other than being sorted by the target.

    The residuals are those of an additive fit. They must be correlated as they are, and also among rows of
    like target: sorting by the target makes only the first so.
    """
    y, width = training.y, training.frame.shape[1]
    if (
        len(y) < 20
        or np.count_nonzero(np.diff(y)) < len(np.unique(y)) <= 20
        or (np.diff(y) >= 0).all()
        or (np.diff(y) <= 0).all()
    ):
        return False
    # Runs of 250 rows from all over a long table.
    rows = np.unique(np.add.outer(np.linspace(0, max(len(y) - 250, 0), 20).astype(int), np.arange(min(250, len(y)))))
    X, y = training.encoder.fill(training.encoder.encode(training.frame.iloc[rows])), y[rows]
    distinct = np.append(True, np.diff(X, axis=0).any(axis=1))
    X, y = X[distinct, : min(width, 200)], y[distinct]
    if len(y) < 20:
        return False
    residuals = additive_fit(X, y)[1]
    beside_target = residuals - additive_fit(y[:, None], residuals)[0][:, 0]
    if residuals.std() < 1e-3 * y.std():
        return False
    plain, among_like = (each[1:] @ each[:-1] / (each @ each) for each in (residuals, beside_target))
    return bool(plain > max(SERIAL, 3 / np.sqrt(len(y))) and among_like > max(0.1, 2.5 / np.sqrt(len(y))))
