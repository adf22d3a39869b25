"""A quick additive fit on ranks, from which trends and an order in time are read."""

import numpy as np
import pandas as pd

from riskmill.core.numerics.spectrum import principal_axes

_PENALTY = 1e-3


def standard_ranks(values: np.ndarray) -> np.ndarray:
    ranks = pd.DataFrame(values).rank().to_numpy().reshape(values.shape) - (len(values) + 1) / 2
    return ranks / np.maximum(ranks.std(axis=0), 1e-12)


def additive_fit(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit a polynomial in each column's ranks. Return their effects, the residuals and each slope's t."""
    rows, width = X.shape
    degree = int(np.clip(rows // (8 * width), 1, 5 if width <= 50 else 1))
    basis = _polynomials(standard_ranks(X), degree)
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
