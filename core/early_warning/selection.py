"""Scoring each indicator by how differently the classes are spread over it."""

from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from riskmill.core.numerics.magnitudes import near_one

BINS, WORTHWHILE, BY_CHANCE = 5, 0.2, 0.01


def classes_of(y: np.ndarray) -> np.ndarray:
    """Number a target's values from 0 or, if it is a quantity with many, its thirds."""
    values, classes = np.unique(y, return_inverse=True)
    if y.dtype.kind == "f" and len(values) > 10:
        return np.unique(np.searchsorted(np.quantile(y, [1 / 3, 2 / 3]), y), return_inverse=True)[1]
    return classes


def _tally(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Count each class in each quantile bin that has rows, (classes, bins)."""
    distinct = np.unique(values)
    cuts = distinct[:-1] if len(distinct) <= BINS else np.unique(np.quantile(values, np.arange(1, BINS) / BINS))
    cells = classes * BINS + np.searchsorted(cuts, values)
    counts = np.bincount(cells, minlength=(classes.max() + 1) * BINS).reshape(-1, BINS)
    return counts[:, counts.any(axis=0)]


def beyond_chance(X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Mark the columns over whose bins the classes differ by Pearson's test, allowing for the number tried."""
    chances = np.ones(X.shape[1])
    for column, values in enumerate(X.T):
        counts = _tally(values, classes)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(values)
        if freedom := (counts.shape[0] - 1) * (counts.shape[1] - 1):
            chances[column] = chdtrc(freedom, ((counts - expected) ** 2 / expected).sum())
    return chances < min(BY_CHANCE, 1 / X.shape[1])


def divergences(X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Sum, over pairs of classes, the symmetric Kullback-Leibler divergence of their counts in quantile bins."""
    count, scores = classes.max() + 1, np.zeros(X.shape[1])
    for column, values in enumerate(X.T):
        shares = _tally(values, classes) + 0.5
        shares /= shares.sum(axis=1, keepdims=True)
        # The sum over pairs of (p - q)(ln p - ln q), without listing the pairs.
        logs = np.log(shares)
        scores[column] = count * (shares * logs).sum() - shares.sum(axis=0) @ logs.sum(axis=0)
    return scores.clip(0)


def profile_distances(X: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The paper's score: rows scaled to unit length, then squared differences of the classes' mean squares."""
    X = near_one(X.T).T
    squares = X**2 / np.maximum((X**2).sum(axis=1, keepdims=True), 1e-300)
    profiles = [squares[classes == each].mean(axis=0) for each in range(classes.max() + 1)]
    return sum(((p - q) ** 2 for p, q in combinations(profiles, 2)), np.zeros(X.shape[1]))


def score_indicators(X: np.ndarray, y: np.ndarray, paper: bool) -> np.ndarray:
    return (profile_distances if paper else divergences)(X, classes_of(y))


def best(scores: np.ndarray, k: int | None) -> np.ndarray:
    """Mark the `k` highest scores; by default, those that reach a fifth of the highest."""
    if k is None:
        return scores >= WORTHWHILE * scores.max()
    return np.isin(np.arange(len(scores)), np.argsort(-scores, kind="stable")[:k])
