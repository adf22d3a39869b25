"""The fixed-size LS-SVM: ridge regression on the kernel features of a few landmark rows."""

import numpy as np

from riskmill.core.rs_lssvm.exact import kernel

_CHUNK = 2_048


def projection(landmarks: np.ndarray, sig2: float) -> np.ndarray:
    """Return the matrix that turns the kernel with the landmarks into features."""
    values, vectors = np.linalg.eigh(kernel(landmarks, landmarks, sig2))
    kept = values > 1e-12 * values.max()
    return vectors[:, kept] / np.sqrt(values[kept])


def gram(X: np.ndarray, y: np.ndarray, landmarks: np.ndarray, project: np.ndarray, sig2: float) -> np.ndarray:
    """Return the Gram matrix of [features, 1, y], in chunks so that memory does not grow with the rows."""
    total = np.zeros((project.shape[1] + 2,) * 2)
    for rows in (slice(start, start + _CHUNK) for start in range(0, len(y), _CHUNK)):
        block = np.column_stack([kernel(X[rows], landmarks, sig2) @ project, np.ones(len(y[rows])), y[rows]])
        total += block.T @ block
    return total


def solve(total: np.ndarray, Cs: np.ndarray) -> np.ndarray:
    """Return (features + 2, Cs): the weights, the free intercept, and -1 for y."""
    rows, sums, target = total[-2, -2], total[:-2, -2], total[-2, -1]
    values, vectors = np.linalg.eigh(total[:-2, :-2] - np.outer(sums, sums) / rows)
    along = vectors.T @ (total[:-2, -1] - sums * target / rows)
    weights = vectors @ (along[:, None] / (np.maximum(values, 0)[:, None] + 1 / Cs))
    return np.vstack([weights, (target - sums @ weights) / rows, -np.ones(len(Cs))])


def held_out_errors(
    X: np.ndarray, y: np.ndarray, folds: np.ndarray, Cs: np.ndarray, sig2: float, landmarks: np.ndarray
) -> np.ndarray:
    """Return the cross-validated mean squared error for each C."""
    project, y = projection(landmarks, sig2), y - y.mean()
    grams = [gram(X[folds == fold], y[folds == fold], landmarks, project, sig2) for fold in np.unique(folds)]
    total, errors = np.sum(grams, axis=0), np.zeros(len(Cs))
    for own in grams:
        solutions = solve(total - own, Cs)
        errors += ((own @ solutions) * solutions).sum(axis=0)
    return np.maximum(errors, 0) / len(y)
