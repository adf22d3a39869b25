"""Statistics of columns whose squares or cubes would underflow or overflow.

Scaling by a power of two is exact, so columns of ordinary size get the same bits as without it.
"""

import numpy as np


def exponents(values: np.ndarray) -> np.ndarray:
    """Return, for each column, the power of two just above its largest magnitude."""
    return np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]


def near_one(values: np.ndarray) -> np.ndarray:
    """Scale each column so that its largest magnitude is between a half and 1."""
    return np.ldexp(values, -exponents(values))


def deviation(values: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation."""
    return np.ldexp(near_one(values).std(axis=0), exponents(values))
