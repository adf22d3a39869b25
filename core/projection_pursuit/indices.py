"""Projection indices, and the search for the weights that maximise one.

An index maps projections (candidates, rows) to their values and their gradients.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize

Index = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
_FLOOR, _GRID = 1e-12, 1024


def entropy(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-sum x ln x"""
    logs = np.log(np.maximum(x, _FLOOR))
    return -np.vecdot(x, logs), -1 - logs


def entropy_share(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """-sum q ln q, where q = x / sum x"""
    total = np.maximum(x.sum(axis=1, keepdims=True), _FLOOR)
    value, slope = entropy(x / total)
    return value, (slope + 1 - value[:, None]) / total


def std(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sample standard deviation S."""
    centred, spread = x - x.mean(axis=1, keepdims=True), np.maximum(x.std(axis=1, ddof=1), _FLOOR)
    return spread, centred / (spread[:, None] * (x.shape[1] - 1))


def _one_by_one(index: Callable[[np.ndarray], tuple[float, np.ndarray]]) -> Index:
    def for_all(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, slopes = zip(*map(index, x), strict=True)
        return np.array(values), np.array(slopes)

    return for_all


def _entropy_density(x: np.ndarray) -> tuple[float, np.ndarray]:
    """The entropy of a Gaussian kernel density with bandwidth 1.06 S m^-0.2, binned so that it costs O(m)."""
    rows, centred = len(x), x - x.mean()
    width = 1.06 * max(x.std(ddof=1), _FLOOR) * rows**-0.2
    step = (np.ptp(x) + 8 * width) / (_GRID - 1)
    share, cell = np.modf((centred - centred.min() + 4 * width) / step)
    left = cell.astype(int)
    frequencies = 2 * np.pi * np.fft.rfftfreq(2 * _GRID, step)
    gaussian = np.exp(-0.5 * (width * frequencies) ** 2) / (rows * step)

    def spectrum(weights: np.ndarray | float) -> np.ndarray:
        binned = np.bincount(left, weights * (1 - share), _GRID) + np.bincount(left + 1, weights * share, _GRID)
        return gaussian * np.fft.rfft(binned, 2 * _GRID)

    def at_rows(transformed: np.ndarray) -> np.ndarray:
        smooth = np.fft.irfft(transformed)
        return smooth[left] * (1 - share) + smooth[left + 1] * share

    own = spectrum(1.0)
    density = np.maximum(at_rows(own), _FLOOR)
    slope = -(at_rows(1j * frequencies * own) / density + at_rows(1j * frequencies * spectrum(1 / density))) / rows
    # Stretching x by c adds ln c. What the fixed-bandwidth gradient lacks of that comes from the bandwidth.
    slope += (1 - centred @ slope) * centred / max(centred @ centred, _FLOOR)
    return -float(np.log(density).mean()), slope


def _friedman_tukey(x: np.ndarray, radius: str) -> tuple[float, np.ndarray]:
    """S times the sum over all pairs of max(R - distance, 0), where R is 0.1 S or a third of the range."""
    (spread,), (by_spread,) = std(x[None])
    reach, by_reach = 0.1 * spread, 0.1 * by_spread
    if radius == "range":
        reach, by_reach = (
            np.ptp(x) / 3,
            (np.bincount([x.argmax()], None, len(x)) - np.bincount([x.argmin()], None, len(x))) / 3,
        )
    ordered = np.sort(x)
    sums = np.append(0, ordered.cumsum())
    first, below = np.searchsorted(ordered, x - reach, "right"), np.searchsorted(ordered, x)
    above, last = np.searchsorted(ordered, x, "right"), np.searchsorted(ordered, x + reach)
    first, last = np.minimum(first, below), np.maximum(last, above)
    distances = x * (below - first) - (sums[below] - sums[first]) + (sums[last] - sums[above]) - x * (last - above)
    pairs = (last - first).sum()
    closeness = reach * pairs - distances.sum()
    by_closeness = 2 * ((last - above) - (below - first)) + pairs * by_reach
    return float(spread * closeness), by_spread * closeness + spread * by_closeness


def named(name: str, radius: str) -> Index:
    """Return an index that needs no labels."""
    return {
        "entropy": entropy,
        "entropy_share": entropy_share,
        "entropy_density": _one_by_one(_entropy_density),
        "std": std,
        "friedman_tukey": _one_by_one(partial(_friedman_tukey, radius=radius)),
    }[name]


def maximise(B: np.ndarray, index: Index, many_peaks: bool, rng: np.random.Generator) -> np.ndarray:
    """Return the weights, not negative and of unit length, that maximise an index of B @ weights.

    Equal weights, and if there are `many_peaks` the best of the axes and of sparse random directions,
    climb together by projected gradients; L-BFGS-B finishes the best.
    """
    width = B.shape[1]

    def evaluate(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values, slopes = index(weights @ B.T)
        slopes = slopes @ B
        return values, slopes - weights * np.vecdot(weights, slopes)[:, None]

    def objective(raw: np.ndarray) -> tuple[float, np.ndarray]:
        length = max(np.linalg.norm(raw), _FLOOR)
        values, slopes = evaluate(raw[None] / length)
        return -values[0], -slopes[0] / length

    weights = _unit(np.ones((1, width)))
    if many_peaks:
        count = int(np.clip(4e5 / max(B.shape), 8, 4 * width))
        sparse = rng.random((count, width)) * (rng.random((count, width)) < rng.uniform(1, 6, (count, 1)) / width)
        axes = rng.permutation(width)[:count, None] == np.arange(width)
        weights = np.vstack([weights, axes, _unit(sparse[sparse.any(axis=1)])])
        values, slopes = evaluate(weights)
        steps = 0.3 / np.maximum(np.linalg.norm(slopes, axis=1), _FLOOR)
        for climb in range(40):
            if climb % 8 == 7:  # Only the better half goes on.
                kept = np.argsort(-values, kind="stable")[: max(3, len(values) // 2)]
                weights, values, slopes, steps = weights[kept], values[kept], slopes[kept], steps[kept]
            trials = _unit(np.maximum(weights + steps[:, None] * slopes, 0))
            scores, gradients = evaluate(trials)
            better = scores > values
            weights[better], values[better], slopes[better] = trials[better], scores[better], gradients[better]
            steps *= np.where(better, 1.5, 0.3)
        weights = weights[np.argsort(-values, kind="stable")[:2]]
    options = {"ftol": 1e-12, "gtol": 1e-7, "maxiter": 200}
    ends = [minimize(objective, start, jac=True, bounds=[(0, None)] * width, options=options) for start in weights]
    return _unit(min(ends, key=lambda end: end.fun).x[None])[0]


def _unit(weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), _FLOOR)
