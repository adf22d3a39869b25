"""Entropy weights."""

import numpy as np
from scipy.special import entr

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say


def entropy_weights(X: np.ndarray) -> np.ndarray:
    """Weigh columns by how unevenly their min-max scaled values are spread over the rows."""
    shifted = X - X.min(axis=0)
    varies = shifted.any(axis=0)
    if not varies.any():
        raise InputError(
            say("Entropy weights need rows that differ. Use more rows or other weights."), "params.weights"
        )
    entropy = entr(shifted / np.where(varies, shifted.sum(axis=0), 1)).sum(axis=0) / np.log(len(X))
    return np.where(varies, 1 - entropy, 0)
