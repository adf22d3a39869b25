"""Evidential reasoning in closed form (Wang, Yang and Xu 2006). Rows are the last axis of every array.

Rule k has the activation weight w, the belief B[n] in grade n, and s = sum(B). Over the rules,

    P[n] = prod(1 - w (s - B[n]))        R = prod(1 - w s)        Q = prod(1 - w).

The combined belief in grade n is proportional to P[n] - R, and the ignorance to R - Q.
"""

import numpy as np
from numba.extending import register_jitable

from riskmill.core.numerics.compiled import compiled

kernel = compiled(error_model="numpy")


@register_jitable(inline="always")  # It becomes part of each caller, and rounds as that does.
def multiply(activation: np.ndarray, beliefs: np.ndarray, complete: bool, out: np.ndarray) -> None:
    """Write each P[n] and then R into `out`. If the beliefs are `complete`, s is 1 and R equals Q."""
    rules, grades = beliefs.shape
    for n in range(grades + 1):
        product = out[n]
        for i in range(len(product)):
            product[i] = 1.0
        for k in range(rules):
            s = 1.0 if complete else beliefs[k].sum()
            if s > 1 - 1e-12:
                s = 1.0
            w, against = activation[k], s - beliefs[k, n] if n < grades else s
            for i in range(len(product)):
                product[i] *= 1 - w[i] * against


@kernel
def products(activation: np.ndarray, beliefs: np.ndarray, certainty: np.ndarray) -> np.ndarray:
    """Return each P[n], R and Q. `certainty` (rules, rows) scales the beliefs, so a loss shows as ignorance."""
    rules, grades = beliefs.shape
    certain = np.empty(activation.shape)
    for k in range(rules):
        for i in range(activation.shape[1]):
            certain[k, i] = activation[k, i] * certainty[k, i]
    result = np.empty((grades + 2, activation.shape[1]))
    multiply(certain, beliefs, False, result)
    multiply(activation, beliefs[:, :0], True, result[grades + 1 :])
    return result


@kernel
def normalise(products: np.ndarray) -> np.ndarray:
    """Turn `products` into the belief in each grade and then the ignorance, which is 1 where no rule fires."""
    grades, rows = len(products) - 2, products.shape[1]
    R, Q = products[grades], products[grades + 1]
    combined, total = np.empty((grades + 1, rows)), R - Q
    for n in range(grades):
        mass, P = combined[n], products[n]
        for i in range(rows):
            mass[i] = P[i] - R[i]
            total[i] += mass[i]
    for i in range(rows):
        fired = total[i] > 0
        combined[grades, i] = (R[i] - Q[i]) / total[i] if fired else 1.0
        total[i] = 1 / total[i] if fired else 0.0
    for n in range(grades):
        mass = combined[n]
        for i in range(rows):
            mass[i] *= total[i]
    return combined
