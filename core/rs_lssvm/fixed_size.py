"""The final fit with the Matern kernel: a penalised regression on the kernel features of landmark rows."""

from typing import Any

import numpy as np
from scipy.linalg import cholesky, solve, solve_triangular

from riskmill.core.numerics.ordinal import Ordinal
from riskmill.core.rs_lssvm import matern

_JITTER = 1e-8


def fit(places: np.ndarray, y: np.ndarray, grades: int, C: float, landmarks: np.ndarray) -> dict[str, Any]:
    """Return the model's `coefficients`, `bias` and `intercepts`. It is the exact one if every row is a landmark."""
    root = cholesky(matern.kernel(landmarks, landmarks) + _JITTER * np.eye(len(landmarks)), lower=True)
    design = solve_triangular(
        root, matern.kernel(places, landmarks).T, lower=True, overwrite_b=True, check_finite=False
    ).T
    if grades:
        model = Ordinal.fit(design, np.eye(grades)[y.astype(int) - 1], 1 / C)
        weights, bias, intercepts = model.coefficients, 0.0, model.intercepts
    else:
        means = design.mean(axis=0)
        design -= means
        weights = solve(design.T @ design + np.eye(len(means)) / C, y @ design, assume_a="pos")
        bias, intercepts = float(y.mean() - means @ weights), np.zeros(0)
    coefficients = solve_triangular(root, weights, lower=True, trans="T")
    return {"coefficients": coefficients, "bias": bias, "intercepts": intercepts}
