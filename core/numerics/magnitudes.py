"""Statistics of columns of any unit and origin, whose sums would lose digits and whose squares would overflow.

Scaling by a power of two is exact, so columns of ordinary size get the same bits as without it.
"""

import numpy as np

ROUNDING = 1e-12


def exponents(values: np.ndarray) -> np.ndarray:
    """Return, for each column, the power of two just above its largest magnitude."""
    return np.frexp(np.maximum(values.max(axis=0), -values.min(axis=0)))[1]


def near_one(values: np.ndarray) -> np.ndarray:
    """Scale each column so that its largest magnitude is between a half and 1."""
    return np.ldexp(values, -exponents(values))


def mean(values: np.ndarray) -> np.ndarray:
    """Return each column's mean."""
    return values[0] + (values - values[0]).mean(axis=0)


def deviation(values: np.ndarray) -> np.ndarray:
    """Return each column's standard deviation."""
    offsets = values - values[0]
    return np.ldexp(near_one(offsets).std(axis=0), exponents(offsets))


def skewness(values: np.ndarray) -> np.ndarray:
    """Return each column's skewness, which is 0 for a constant."""
    centred = near_one(values - mean(values))
    return (centred**3).mean(axis=0) / np.maximum(centred.std(axis=0) ** 3, 1e-300)


def is_constant(values: np.ndarray) -> np.ndarray:
    """Mark the columns that differ in their last bits at most, as 0.1 + 0.2 does from 0.3."""
    return np.ptp(values, axis=0) <= 4 * np.spacing(np.abs(values[0]))


def log_offset(values: np.ndarray) -> float | None:
    """Return how far below the lowest value a logarithm should start, or None if the values have no upper tail.

    From there the lowest value, the median and the highest are evenly spaced as logarithms. For log-normal values
    that origin is near 0. Ties with the lowest value count once, so that a column of mostly zeros has one too.
    """
    low = values.min()
    heights = values[values > low] - low
    median = np.median(np.append(heights, 0))
    excess = heights.max(initial=0) - 2 * median
    # Whole numbers are often spaced evenly as they are, and rounding must not make a tail of that.
    return float(median * (median / excess)) if excess > 0.01 * median else None


def without_rounding(effects: np.ndarray, span: float) -> np.ndarray:
    """Set to 0 the effects that are mere rounding, for a model whose predictions vary by about `span`."""
    effects[np.abs(effects) <= ROUNDING * span] = 0
    return effects


def in_digits(value: float, span: float, digits: int = 5) -> str:
    """Write a value to `digits` digits, and more where it lies far from 0 for the `span` of its kind."""
    shared = int(np.log10(abs(value)) - np.log10(span)) if abs(value) > span > 0 else 0
    return f"{value:.{min(max(digits, shared + digits - 1), 16)}g}"


def in_order(parts: np.ndarray) -> np.ndarray:
    """Sum along the first axis. Unlike `np.sum`, it adds in one order whatever the shape."""
    total = parts[0].copy()
    for part in parts[1:]:
        total += part
    return total
