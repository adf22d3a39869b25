"""One damped Gauss-Newton step for an intercept c and weights u, none of them negative.

From `current` = (c, u), the step d minimises

    |errors + jacobian d|^2 + penalty |new u - their mean|^2 + damping |d|^2.
"""

import numpy as np
from scipy.optimize import nnls

_MOST_EXCHANGES = 30


def in_columns(
    jacobian: np.ndarray, errors: np.ndarray, current: np.ndarray, penalty: float, damping: float
) -> np.ndarray:
    """Return the new (c, u), by a system with an equation for each column."""
    width = len(current) - 1
    prior = np.zeros((width + 1, width + 1))
    prior[1:, 1:] = penalty * (np.eye(width) - 1 / width)
    system = jacobian.T @ jacobian + prior + damping * np.eye(width + 1)
    wanted = system @ current - prior @ current - jacobian.T @ errors
    # The intercept is free, so it is eliminated; the rest is non-negative least squares.
    root = np.linalg.cholesky(system[1:, 1:] - np.outer(system[0, 1:], system[0, 1:]) / system[0, 0])
    reduced = np.linalg.solve(root, wanted[1:] - system[0, 1:] * wanted[0] / system[0, 0])
    u = nnls(root.T, reduced, maxiter=30 * width)[0]
    return np.append((wanted[0] - system[0, 1:] @ u) / system[0, 0], u)


def in_rows(
    jacobian: np.ndarray, errors: np.ndarray, current: np.ndarray, penalty: float, damping: float
) -> np.ndarray:
    """Return the new (c, u), by systems with an equation for each row.

    Guess which weights are zero, solve for the rest, and exchange those that were guessed wrongly. Should the
    guesses cycle, the last is clipped: the caller rejects a bad step, and more damping ends the cycling.
    """
    is_weight = np.arange(len(current)) > 0
    # The curvature is diag(diagonal) + factors' diag(signs) factors. The last factor takes the weights' mean out.
    diagonal = damping + penalty * is_weight
    factors = np.vstack([jacobian, np.sqrt(penalty / is_weight.sum()) * is_weight])
    signs = np.append(np.ones(len(errors)), -1)
    gradient = errors @ jacobian + penalty * is_weight * (current - current[1:].mean())

    def gradient_after(step: np.ndarray) -> np.ndarray:
        return gradient + diagonal * step + (signs * (factors @ step)) @ factors

    free = ~is_weight | (current > 0)
    for _ in range(_MOST_EXCHANGES):
        step = np.where(free, 0, -current)
        step[free] = _woodbury(diagonal[free], factors[:, free], signs, -gradient_after(step)[free])
        wrong = is_weight & np.where(free, current + step < 0, gradient_after(step) < 0)
        if not wrong.any():
            break
        free ^= wrong
    return np.where(is_weight, np.maximum(current + step, 0), current + step)


def _woodbury(diagonal: np.ndarray, factors: np.ndarray, signs: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Solve (diag(diagonal) + factors' diag(signs) factors) x = wanted, where each sign is 1 or -1."""
    root = np.sqrt(diagonal)
    scaled, wanted = factors / root, wanted / root
    inner = np.linalg.solve(np.diag(signs) + scaled @ scaled.T, scaled @ wanted)
    return (wanted - inner @ scaled) / root
