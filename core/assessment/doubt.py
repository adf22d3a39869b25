"""Weights that are not known exactly."""

import numpy as np

from riskmill.core.plans import seeded

DRAWS = 200
_ON_THE_WALL, _LEAST_DOUBT = 1e-9, 1e-6


def multipliers(weights: np.ndarray, doubt: float) -> np.ndarray:
    """Draw weights from a Dirichlet around these, and return their ratios to them: (draws, indicators).

    The draws are not scaled to sum to 1, which changes no grade. They are the same for every batch of rows.
    """
    shapes = weights / weights.sum() * np.count_nonzero(weights) / max(doubt, _LEAST_DOUBT) ** 2
    return seeded(0).standard_gamma(shapes, (DRAWS, len(shapes))) / np.where(shapes > 0, shapes, 1)


def share_within(margins: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Return the share of `factors` (draws, indicators) that keep a row within all its `margins`.

    Those are (walls, indicators, rows). Only rows that some draw could take across a wall are tried.
    """
    least, most = factors.min(axis=0), factors.max(axis=0)
    lowest = least @ np.maximum(margins, 0) + most @ np.minimum(margins, 0)
    near = np.flatnonzero((lowest < 0).any(axis=0))
    holds = np.ones((len(factors), len(near)), bool)
    for wall in margins[:, :, near]:
        holds &= factors @ wall >= -_ON_THE_WALL * most.max()
    shares = np.ones(margins.shape[2])
    shares[near] = holds.view(np.uint8).sum(axis=0, dtype=np.uint16) / len(factors)
    return shares
