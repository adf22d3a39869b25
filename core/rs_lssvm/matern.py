"""The Matern 3/2 kernel (1 + r) exp(-r), which follows corners and thresholds better than the Gaussian one."""

import numpy as np

_FARTHEST = 80
"""Keeps later products from becoming subnormal numbers, which are very slow."""


def distances(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """Return r between two sets of rows near the origin, by one matrix product."""
    left = np.column_stack([X, (X * X).sum(axis=1), np.ones(len(X))])
    right = np.column_stack([-2 * Z, np.ones(len(Z)), (Z * Z).sum(axis=1)])
    squares = left @ right.T
    return np.sqrt(np.clip(squares, 0, _FARTHEST**2, out=squares), out=squares)


def decay(r: np.ndarray) -> np.ndarray:
    """Return exp(-r)."""
    negated = -r
    return np.exp(negated, out=negated)


def at(r: np.ndarray) -> np.ndarray:
    """Return the kernel at these distances, which it overwrites."""
    falling = decay(r)
    r += 1
    r *= falling
    return r


def kernel(X: np.ndarray, Z: np.ndarray) -> np.ndarray:
    return at(distances(X, Z))


def weigh(squared_distances: np.ndarray, coefficients: np.ndarray, sig2: float) -> np.ndarray:
    """Return each row's weighted sum of kernels, from its distances (rows, centres)."""
    squares = squared_distances * (1 / sig2)
    kernels = at(np.sqrt(np.clip(squares, 0, _FARTHEST**2, out=squares), out=squares))
    kernels *= coefficients
    return kernels.sum(axis=1)
