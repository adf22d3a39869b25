"""How far each rule fires: OR and AND rules, attribute weights, and missing or doubtful readings.

Rows are the last axis of every array, so that each inner loop is one vector operation.
"""

import numpy as np

from riskmill.core.numerics.compiled import compiled

kernel = compiled(error_model="numpy")


@kernel
def match(levels: np.ndarray, x: np.ndarray, confidence: np.ndarray, degrees: np.ndarray) -> None:
    """Share each reading's confidence between the two `levels` around it, into `degrees` (levels, rows).

    `levels` are one indicator's distinct reference values, rising. A reading beyond them counts as
    the nearer end, and a missing one matches nothing.
    """
    last = len(levels) - 1
    for j in range(last + 1):
        below = levels[j] - levels[j - 1] if j > 0 else np.inf
        above = levels[j + 1] - levels[j] if j < last else np.inf
        level, degree = levels[j], degrees[j]
        for i in range(len(x)):
            offset = x[i] - level
            share = 1 - abs(offset) / (below if offset < 0 else above)
            degree[i] = confidence[i] * share if share > 0 else 0.0


@kernel
def activate(degrees: np.ndarray, level_of: np.ndarray, weights: np.ndarray, conjunctive: bool) -> np.ndarray:
    """Return the activation weights (rules, rows). A row's sum to 1, or to 0 if no rule fires.

    Rule k asks indicator m for the level whose matching degrees are `degrees[level_of[k, m]]`.
    """
    rules, indicators = level_of.shape
    rows = degrees.shape[1]
    activation = np.empty((rules, rows))
    total = np.zeros(rows)
    for k in range(rules):
        own, weight, first = activation[k], weights[k], degrees[level_of[k, 0]]
        for i in range(rows):
            own[i] = weight * first[i]
        for m in range(1, indicators):
            degree = degrees[level_of[k, m]]
            if conjunctive:
                for i in range(rows):
                    own[i] *= degree[i]
            else:
                for i in range(rows):
                    own[i] += weight * degree[i]
        for i in range(rows):
            total[i] += own[i]
    for i in range(rows):
        total[i] = 1 / total[i] if total[i] > 1e-300 else 0.0
    for k in range(rules):
        own = activation[k]
        for i in range(rows):
            own[i] *= total[i]
    return activation
