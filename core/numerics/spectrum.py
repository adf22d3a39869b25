"""Principal axes, at a cost that is linear in a matrix's longer side."""

import numpy as np


def principal_axes(
    X: np.ndarray, weights: np.ndarray | None = None, divisor: float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues, rising, and the eigenvectors (columns, values) of X' diag(weights) X / divisor.

    With more columns than rows they come from the products of the rows, which have the same positive eigenvalues.
    Axes along which `X` has no extent are then left out; if it is all zeros, there is one axis of zeros.
    """
    rows, columns = X.shape
    if columns <= rows:
        weighted = X.T if weights is None else X.T * weights
        values, axes = np.linalg.eigh(weighted @ X / divisor)
        return np.maximum(values, 0), axes

    if weights is not None:
        X = X * np.sqrt(weights)[:, None]
    values, mixtures = np.linalg.eigh(X @ X.T)
    above_rounding = values > rows * np.finfo(float).eps * values[-1]
    if not above_rounding.any():
        return np.zeros(1), np.zeros((columns, 1))
    values, mixtures = values[above_rounding], mixtures[:, above_rounding]
    return values / divisor, X.T @ (mixtures / np.sqrt(values))
