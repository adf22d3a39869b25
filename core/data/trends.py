"""The one-way trends that labelled rows show before any model is fitted."""

import numpy as np

from riskmill.core.data.indicator import Indicator
from riskmill.core.data.rank_fit import additive_fit, standard_ranks

MOST_ROWS = 20_000
CONTRARY_SHARE = 0.02
CLEAR = 3.5
"""The t statistic from which a trend counts as clear."""


def clear_trends(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return 1, -1 or 0 for each column of `X`, which has no gaps: rising, falling, or not clearly either.

    A trend must be clear with the other indicators allowed for, or strong by itself and not contradicted
    by them, and the target must not turn back along the way. The rows that fit worst are set aside first.
    """
    worst = int(CONTRARY_SHARE * len(y) + 0.5)
    kept = np.argsort(np.abs(additive_fit(X, y)[1]), kind="stable")[: len(y) - worst]
    X, y = X[kept], y[kept]
    effects, residuals, partial_t = additive_fit(X, y)
    correlation, alone_t = _alone(X, y)

    trends = np.zeros(X.shape[1], int)
    for m, (partial, alone) in enumerate(zip(partial_t, alone_t, strict=True)):
        sign = int(np.sign(partial if abs(partial) > CLEAR else alone))
        clear = sign * partial > CLEAR and sign * alone > -CLEAR
        strong = sign * alone > CLEAR and sign * correlation[m] > 0.5 and sign * partial > -2
        if (clear or strong) and not _turns_back(X[:, m], sign * (effects[:, m] + residuals)):
            trends[m] = sign
    return trends


def risk_signs(indicators: list[Indicator], X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return 1 or -1 for each column of `X`, which has no gaps: its stated trend, or else the likelier one."""
    stated = np.array([each.trend or 0 for each in indicators])
    if stated.all():
        return stated
    X, y = X[:MOST_ROWS], y[:MOST_ROWS]
    # An indicator's slope beside the others decides where it is clear; where they overlap, its own does.
    partial, alone = additive_fit(X, y)[2], _alone(X, y)[1]
    return np.where(stated, stated, np.where(np.where(np.abs(partial) > 2, partial, alone + partial) < 0, -1, 1))


def _alone(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's rank correlation with the target, and its t."""
    correlation = standard_ranks(y) @ standard_ranks(X) / len(y)
    return correlation, correlation * np.sqrt(max(len(y) - 2, 0) / np.maximum(1 - correlation**2, 1e-9))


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
