"""A network with one hidden layer of tanh units, trained by Levenberg-Marquardt."""

from typing import TypedDict

import numpy as np
from scipy.linalg import lapack


class Network(TypedDict):
    """`hidden` is (inputs + 1, units) and `output` (units + 1), each with its bias last."""

    hidden: np.ndarray
    output: np.ndarray
    curve: list[float]
    penalty: float


def respond(network: Network, X: np.ndarray) -> np.ndarray:
    hidden, output = network["hidden"], network["output"]
    return np.tanh(X @ hidden[:-1] + hidden[-1]) @ output[:-1] + output[-1]


def train(
    X: np.ndarray, y: np.ndarray, units: int, penalty: float | None, steps: int, goal: float, rng: np.random.Generator
) -> Network:
    """Minimise the squared errors plus `penalty` times the squared weights, stopping early below the error `goal`.

    With no penalty given it is set by the evidence every third step (MacKay 1992).
    """
    inputs = np.column_stack([X, np.ones(len(y))])
    (rows, width), cut = inputs.shape, inputs.shape[1] * units
    weights = np.concatenate(
        [rng.normal(0, 0.5 / np.sqrt(max(X.var(axis=0).sum(), 1) * width**0.5), cut), rng.normal(0, 0.5, units), [0]]
    )
    by_rows, strength, damping = len(weights) > rows, 0.1 if penalty is None else penalty, 1.0
    products, size = inputs @ inputs.T if by_rows else None, min(rows, len(weights))

    def forward(at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        active = np.tanh(inputs @ at[:cut].reshape(width, units))
        return active, y - active @ at[cut:-1] - at[-1]

    def factor(gram: np.ndarray, ridge: float) -> np.ndarray:
        shifted = gram.copy()
        shifted.flat[:: size + 1] += ridge
        return lapack.dpotrf(shifted.T, lower=1, overwrite_a=1)[0]

    active, errors = forward(weights)
    curve, slow = [float(errors @ errors)], 0
    for step in range(steps):
        gains = (1 - active**2) * weights[cut:-1]
        jacobian = np.column_stack([(inputs[:, :, None] * gains[:, None]).reshape(rows, cut), active, inputs[:, -1]])
        # With more weights than rows, the same step comes from the smaller system in the rows.
        gram = products * (gains @ gains.T) + active @ active.T + 1 if by_rows else jacobian.T @ jacobian
        if penalty is None and step % 3 == 2:
            effective = size - strength * (lapack.dtrtri(factor(gram, strength), lower=1)[0] ** 2).sum()
            strength = float(
                np.clip(effective * curve[-1] / (max(rows - effective, 1e-9) * (weights @ weights)), 1e-3, 1e3)
            )
        downhill, before = errors @ jacobian - strength * weights, curve[-1] + strength * weights @ weights
        while damping < 1e9:
            root = factor(gram, strength + damping)
            if by_rows:
                move = (downhill - lapack.dpotrs(root, jacobian @ downhill, lower=1)[0] @ jacobian) / (
                    strength + damping
                )
            else:
                move = lapack.dpotrs(root, downhill, lower=1)[0]
            trial = weights + move
            trial_active, trial_errors = forward(trial)
            if (after := trial_errors @ trial_errors + strength * trial @ trial) < before:
                weights, active, errors, damping = trial, trial_active, trial_errors, max(damping / 4, 1e-6)
                break
            damping *= 5
        else:
            break
        curve.append(float(errors @ errors))
        slow = slow + 1 if before - after < 1e-3 * before else 0
        if slow >= 4 or curve[-1] < goal:
            break
    return Network(hidden=weights[:cut].reshape(width, units), output=weights[cut:], curve=curve, penalty=strength)
