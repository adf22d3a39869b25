"""Counts of votes as shares, and as places on the scale of grades."""

import numpy as np

from riskmill.core.numerics.magnitudes import in_order


def vote_shares(X: np.ndarray, grades: int) -> np.ndarray:
    """Return shares (indicators, grades, rows). A blank is no vote, and an indicator without any has only zeros."""
    counts = np.ascontiguousarray(np.nan_to_num(X.T)).reshape(-1, grades, len(X))
    totals = in_order(counts.swapaxes(0, 1))
    return counts / np.where(totals > 0, totals, 1)[:, None]


def mean_positions(shares: np.ndarray) -> np.ndarray:
    """Return positions (indicators, rows), where a vote lies in the middle of its grade. Without votes, NaN."""
    positions = sum((grade + 0.5) * own for grade, own in enumerate(shares.swapaxes(0, 1)))
    return np.where(positions > 0, positions, np.nan)
