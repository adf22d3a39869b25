"""The S-shaped risk function, and fitting it to labelled rows. Targets are scaled to [0, 1]."""

from typing import Literal

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit, logit

from riskmill.core.errors import InputError
from riskmill.core.numerics.magnitudes import deviation, mean
from riskmill.core.numerics.spectrum import principal_axes
from riskmill.core.projection_pursuit import steps
from riskmill.core.result.messages import say

Shape = Literal["quadratic", "sine"]


def s_curve(t: np.ndarray, shape: Shape) -> np.ndarray:
    """Rise smoothly from 0 at t = 0 to 1 at t = 1."""
    t = np.clip(t, 0, 1)
    return np.sin(np.pi * t / 2) ** 2 if shape == "sine" else np.where(t <= 0.5, 2 * t**2, 1 - 2 * (1 - t) ** 2)


def _slope(t: np.ndarray, shape: Shape) -> np.ndarray:
    t = np.clip(t, 0, 1)
    return np.pi / 2 * np.sin(np.pi * t) if shape == "sine" else 4 * np.minimum(t, 1 - t)


def _fit_index(
    B: np.ndarray, y: np.ndarray, start: np.ndarray, shape: Shape, penalty: float
) -> tuple[np.ndarray, float]:
    """Fit s(c + B u) with u >= 0 by Gauss-Newton; `penalty` draws the u together. Return (c, u) and the loss."""
    design = np.column_stack([np.ones(len(y)), B])
    step = steps.in_rows if B.shape[1] > len(B) else steps.in_columns

    def loss(at: np.ndarray) -> float:
        unevenness = ((at[1:] - at[1:].mean()) ** 2).sum()
        return float(((s_curve(design @ at, shape) - y) ** 2).sum() + penalty * unevenness)

    current, best, damping = start, loss(start), 1e-3
    for _ in range(100):
        t = design @ current
        trial = step(design * _slope(t, shape)[:, None], s_curve(t, shape) - y, current, penalty, damping)
        if abs((score := loss(trial)) - best) <= 1e-9 * best:
            break
        current, best, damping = (
            (trial, score, max(damping / 5, 1e-6)) if score < best else (current, best, damping * 10)
        )
    return current, best


def fit_ends(x: np.ndarray, y: np.ndarray, shape: Shape) -> tuple[float, float]:
    """Return the projections a < b at which the best curve leaves 0 and reaches 1."""
    low, span = x.min(), max(np.ptp(x), 1e-9)
    starts = np.array([[0.2, 0.6], [0.45, 0.1], [-0.5, 2], [0, 3]])
    (intercept, slope), _ = min(
        (_fit_index((x[:, None] - low) / span, y, s, shape, 0) for s in starts), key=lambda fit: fit[1]
    )
    slope = max(slope, 1e-6) / span
    return float(low - intercept / slope), float(low + (1 - intercept) / slope)


def along_target(B: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the weights that maximise S |corr(x, y)| with none negative (Jin's index)."""
    weights = np.maximum((y - y.mean()) @ B, 0)
    if not weights.any():
        raise InputError(
            say("No indicator rises with the target in its stated direction. Check the directions."), "directions"
        )
    return weights / np.linalg.norm(weights)


def fit_jointly(B: np.ndarray, y: np.ndarray, shape: Shape) -> np.ndarray:
    """Fit weights and curve together, drawn towards equal weights as far as generalised cross-validation says."""
    weights = along_target(B, y) if ((y - y.mean()) @ B).max() > 0 else np.ones(B.shape[1])
    a, b = fit_ends(B @ weights, y, shape)
    current, fits = np.append(-a, weights) / (b - a), []
    for penalty in 10.0 ** np.arange(2, -4, -1):
        current, _ = _fit_index(B, y, current, shape, penalty)
        t = current[0] + B @ current[1:]
        jacobian = (B - B.mean(axis=0))[:, current[1:] > 0] * _slope(t, shape)[:, None]
        spectrum = principal_axes(jacobian)[0]
        # Choosing which weights are zero spends freedom too, hence the factor.
        freedom = len(y) - 2 - 1.4 * (spectrum / (spectrum + penalty)).sum()
        fits.append((((s_curve(t, shape) - y) ** 2).sum() / max(freedom, 1e-6) ** 2, current[1:]))
    found = min(fits, key=lambda fit: fit[0])[1]
    found = found if found.any() else weights
    return found / np.linalg.norm(found)


def classic_logistic(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the model that the paper compares with: y = 1 / (1 + exp(c1 - c2 x)) along the z-scores' widest axis.

    Returns the signed weights, (c1, c2) and the fitted values.
    """
    Z = (X - mean(X)) / np.where(np.ptp(X, axis=0) > 0, deviation(X), np.inf)
    weights = principal_axes(Z)[1][:, -1]
    weights *= 1 if (Z @ weights) @ (y - y.mean()) >= 0 else -1
    x = Z @ weights
    # From a poor start the curve saturates and the fit stalls. The flat one at the mean is never worse than that.
    level = -logit(np.clip(y.mean(), 1e-6, 1 - 1e-6))
    fits = [least_squares(lambda c: expit(c[1] * x - c[0]) - y, [level, slope]) for slope in (0, 0.5, 2)]
    c = min(fits, key=lambda fit: fit.cost).x
    return weights, c, expit(c[1] * x - c[0])
