"""The LS-SVM with the kernel exp(-|x - z|^2 / sig2), and its cross-validation in closed form."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.spatial.distance import cdist

from riskmill.core.numerics.compiled import compiled


def kernel(X: np.ndarray, Z: np.ndarray, sig2: float) -> np.ndarray:
    """Return the kernel between two sets of rows, by one matrix product."""
    centre = Z.mean(axis=0)
    X, Z = X - centre, Z - centre
    left = np.column_stack([X, (X * X).sum(axis=1), np.ones(len(X))])
    right = np.column_stack([2 * Z, -np.ones(len(Z)), -(Z * Z).sum(axis=1)]) / sig2
    exponents = left @ right.T
    # The floor keeps later products from becoming subnormal numbers, which are very slow.
    return np.exp(np.clip(exponents, -80, 0, out=exponents), out=exponents)


def predict(X: np.ndarray, centres: np.ndarray, coefficients: np.ndarray, bias: float, sig2: float) -> np.ndarray:
    """Evaluate a model. No matrix product is used, so a row's value does not depend on its batch."""
    values, step = np.empty(len(X)), max(1, 2**16 // len(centres))
    for start in range(0, len(X), step):
        block = cdist(X[start : start + step], centres, "sqeuclidean")
        values[start : start + step] = weigh(block, coefficients, sig2)
    return values + bias


def weigh(squared_distances: np.ndarray, coefficients: np.ndarray, sig2: float) -> np.ndarray:
    """Return each row's weighted sum of kernels, from its distances (rows, centres)."""
    kernels = squared_distances * (-1 / sig2)
    np.exp(kernels, out=kernels)
    kernels *= coefficients
    return kernels.sum(axis=1)


def fit(X: np.ndarray, y: np.ndarray, C: float, sig2: float) -> tuple[np.ndarray, float]:
    """Solve (K + I / C) alpha + b = y with sum(alpha) = 0. Return alpha and b."""
    system = kernel(X, X, sig2)
    np.fill_diagonal(system, 1 + 1 / C)
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    u, v = cho_solve(factor, np.column_stack([np.ones(len(y)), y - y.mean()]), check_finite=False).T
    shift = v.sum() / u.sum()
    return v - shift * u, float(y.mean() + shift)


def held_out_residuals(X: np.ndarray, y: np.ndarray, folds: np.ndarray, Cs: np.ndarray, sig2: float) -> np.ndarray:
    """Return (Cs, rows): each row's residual under the model, bias included, that is refitted without its fold.

    With H = K + I / C, u = H^-1 1 and P = H^-1 - u u' / sum(u), the residuals r of a fold I solve
    P[I, I] r = (P y)[I] (An, Liu and Venkatesh 2007). One reduction K = Q T Q' to tridiagonal form serves
    every C, since T + I / C is factored in linear time.
    """
    rows, order = len(y), np.argsort(folds, kind="stable")
    gram = kernel(X[order], X[order], sig2)
    np.fill_diagonal(gram, 1)
    reflectors, diagonal, off_diagonal, scalars, _ = lapack.dsytrd(gram.T, lower=1, lwork=32 * rows, overwrite_a=1)
    basis = np.zeros((rows, rows))  # Q'
    basis[0, 0], basis[1:, 1:] = 1, lapack.dorgqr(reflectors[1:, :-1], scalars, lwork=64 * rows, overwrite_a=1)[0].T
    factors = [lapack.dpttrf(diagonal + 1 / C, off_diagonal)[:2] for C in Cs]
    scales, steps = np.array([d for d, _ in factors]) ** -0.5, np.array([e for _, e in factors])

    ones, targets = _whiten(basis @ np.column_stack([np.ones(rows), y[order] - y.mean()]), scales, steps).transpose(
        2, 0, 1
    )
    ones /= np.linalg.norm(ones, axis=1, keepdims=True)
    sides = np.stack([ones, targets - ones * (ones * targets).sum(axis=1, keepdims=True)], axis=2)
    residuals, ends = np.empty((len(Cs), rows)), np.cumsum(np.unique(folds, return_counts=True)[1])
    for start, stop in zip([0, *ends[:-1]], ends, strict=True):
        part = np.ascontiguousarray(basis[:, start:stop])
        batch = max(1, 2**16 // part.size)  # As many values of C as stay in the processor's cache.
        for some in (slice(first, first + batch) for first in range(0, len(Cs), batch)):
            whitened = _whiten(part, scales[some], steps[some])
            u, alpha = np.split(whitened.mT @ sides[some], 2, axis=2)
            residuals[some, order[start:stop]] = np.linalg.solve(whitened.mT @ whitened - u * u.mT, alpha)[..., 0]
    return residuals


@compiled(fastmath={"contract"})
def _whiten(columns: np.ndarray, scales: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return D^-1/2 L^-1 `columns` for each factorisation L D L' of a tridiagonal matrix."""
    rows, width = columns.shape
    result, solved = np.empty((len(scales), rows, width)), np.zeros(width)
    for c in range(len(scales)):
        for row in range(rows):
            step, scale, source, target = (
                steps[c, row - 1] if row else 0.0,
                scales[c, row],
                columns[row],
                result[c, row],
            )
            for i in range(width):
                solved[i] = source[i] - step * solved[i]
                target[i] = scale * solved[i]
    return result
