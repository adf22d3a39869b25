"""What labelled rows show before any model is fitted: one-way trends, and an order in time."""

import numpy as np
import pandas as pd

from riskmill.core.encoding import Indicator, Training
from riskmill.core.errors import InputError, listing
from riskmill.core.spectrum import principal_axes

MOST_ROWS = 20_000
CONTRARY_SHARE = 0.02
SERIAL = 0.4
"""The correlation of neighbouring residuals from which rows count as a series."""
CLEAR = 3.5
"""The t statistic from which a trend counts as clear."""
_PENALTY = 1e-3


def clear_trends(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return 1, -1 or 0 for each column of `X`, which has no gaps: rising, falling, or not clearly either.

    A trend must be clear with the other indicators allowed for, or strong by itself and not contradicted
    by them, and the target must not turn back along the way. The rows that fit worst are set aside first.
    """
    worst = int(CONTRARY_SHARE * len(y) + 0.5)
    kept = np.argsort(np.abs(_additive_fit(X, y)[1]), kind="stable")[: len(y) - worst]
    X, y = X[kept], y[kept]
    effects, residuals, partial_t = _additive_fit(X, y)
    correlation, alone_t = _alone(X, y)

    trends = np.zeros(X.shape[1], int)
    for m, (partial, alone) in enumerate(zip(partial_t, alone_t, strict=True)):
        sign = int(np.sign(partial if abs(partial) > CLEAR else alone))
        clear = sign * partial > CLEAR and sign * alone > -CLEAR
        strong = sign * alone > CLEAR and sign * correlation[m] > 0.5 and sign * partial > -2
        if (clear or strong) and not _turns_back(X[:, m], sign * (effects[:, m] + residuals)):
            trends[m] = sign
    return trends


def require_directions(training: Training) -> None:
    """Refuse rows that have neither a target nor a direction for each indicator."""
    if training.target:
        return
    indicators = training.encoder.indicators
    if unordered := [each.name for each in indicators if not each.ordered]:
        raise InputError(
            f"The categories of {listing(unordered)} have no order. Give it, or leave them out.", "indicators"
        )
    if unknown := [each.name for each in indicators if not each.trend]:
        raise InputError(
            f"Without a target, rows cannot show which way risk runs. Say where {listing(unknown, 6)} "
            "is riskiest: higher, lower, near a value or away from one. One word may stand for all.",
            "directions",
        )


def risk_signs(indicators: list[Indicator], X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return 1 or -1 for each column of `X`, which has no gaps: its stated trend, or else the likelier one."""
    stated = np.array([each.trend or 0 for each in indicators])
    if stated.all():
        return stated
    X, y = X[:MOST_ROWS], y[:MOST_ROWS]
    # An indicator's slope beside the others decides where it is clear; where they overlap, its own does.
    partial, alone = _additive_fit(X, y)[2], _alone(X, y)[1]
    return np.where(stated, stated, np.where(np.where(np.abs(partial) > 2, partial, alone + partial) < 0, -1, 1))


def _alone(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's rank correlation with the target, and its t."""
    correlation = _standard_ranks(y) @ _standard_ranks(X) / len(y)
    return correlation, correlation * np.sqrt(max(len(y) - 2, 0) / np.maximum(1 - correlation**2, 1e-9))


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
    residuals = _additive_fit(X, y)[1]
    beside_target = residuals - _additive_fit(y[:, None], residuals)[0][:, 0]
    if residuals.std() < 1e-3 * y.std():
        return False
    plain, among_like = (each[1:] @ each[:-1] / (each @ each) for each in (residuals, beside_target))
    return bool(plain > max(SERIAL, 3 / np.sqrt(len(y))) and among_like > max(0.1, 2.5 / np.sqrt(len(y))))


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    ranks = pd.DataFrame(values).rank().to_numpy().reshape(values.shape) - (len(values) + 1) / 2
    return ranks / np.maximum(ranks.std(axis=0), 1e-12)


def _additive_fit(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit a polynomial in each column's ranks. Return their effects, the residuals and each slope's t."""
    rows, width = X.shape
    degree = int(np.clip(rows // (8 * width), 1, 5 if width <= 50 else 1))
    basis = _polynomials(_standard_ranks(X), degree)
    design, deviations = basis.reshape(rows, -1), y - y.mean()
    values, axes = principal_axes(design)
    coefficients = axes @ (deviations @ design @ axes / (values + _PENALTY))
    residuals = deviations - design @ coefficients
    fitted_shares = values / (values + _PENALTY)
    freedom = rows - 1 - fitted_shares.sum()
    variance = max(residuals @ residuals, 1e-300) / freedom if freedom > 2 else np.inf
    # The diagonal of (design' design + penalty)^-1, in a form that holds where axes were left out.
    inflation = (1 - axes**2 @ fitted_shares) / _PENALTY
    t = (coefficients / np.sqrt(variance * inflation))[::degree]
    return (basis * coefficients.reshape(width, degree)).sum(axis=2), residuals, t


def _polynomials(ranks: np.ndarray, degree: int) -> np.ndarray:
    """Return (rows, columns, degree), orthonormal in each column so that the first term has all its linear trend."""
    if degree == 1:
        return ranks[:, :, None] / np.sqrt(len(ranks))
    basis = np.zeros((*ranks.shape, degree))
    for m, column in enumerate(ranks.T):
        terms = min(degree, len(np.unique(column)) - 1)
        q, r = np.linalg.qr(np.vander(column, terms + 1, increasing=True))
        basis[:, m, :terms] = (q * np.sign(np.diag(r)))[:, 1:]
    return basis


def _turns_back(x: np.ndarray, rising: np.ndarray) -> bool:
    """Say whether the means in bins of `x` ever fall by more than chance and a tenth of their range."""
    bins = int(np.clip(len(x) // 10, 3, 16))
    edges = np.unique(np.quantile(x, np.linspace(0, 1, bins + 1), method="lower"))
    group = np.unique(np.searchsorted(edges[1:] if len(edges) > 2 else edges, x), return_inverse=True)[1]
    counts = np.bincount(group)
    means = np.bincount(group, rising) / counts
    scatter = (rising - means[group]) ** 2
    variances = np.maximum(np.bincount(group, scatter) / counts, scatter.mean()) / counts
    falls = np.triu(means[:, None] - means)
    return bool(((falls > 0.1 * np.ptp(means)) & (falls > 2.5 * np.sqrt(variances[:, None] + variances))).any())
