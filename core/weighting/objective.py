"""Weights that come from the table itself, and their combination with the experts'."""

from typing import Literal

import numpy as np
from scipy.special import entr

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say

Combination = Literal["geometric", "linear", "game"]
_FIELD = "params.weights"


def entropy_weights(X: np.ndarray) -> np.ndarray:
    """Weigh columns by how unevenly their min-max scaled values are spread over the rows."""
    return share_entropy_weights(X - X.min(axis=0))


def share_entropy_weights(X: np.ndarray) -> np.ndarray:
    """Weigh columns by how unevenly their totals are shared among the rows."""
    if X.min() < 0:
        fault = say("Entropy of shares needs values that are not below 0. Choose entropy=riskiest or safest.")
        raise InputError(fault, "params.entropy")
    varies = _varying(X)
    entropy = entr(X / np.where(varies, X.sum(axis=0), 1)).sum(axis=0) / np.log(len(X))
    return np.where(varies, np.maximum(1 - entropy, 0), 0)


def critic_weights(X: np.ndarray) -> np.ndarray:
    """Weigh columns by their min-max scaled spread, times their conflict with the others (Diakoulaki et al. 1995)."""
    varies = _varying(X)
    scaled = (X - X.min(axis=0)) / np.where(varies, np.ptp(X, axis=0), 1)
    scaled -= scaled.mean(axis=0)
    spread = np.sqrt(np.einsum("ij,ij->j", scaled, scaled) / len(X))
    scaled /= np.where(varies, spread, 1)
    # The sum of each column's correlations, without the matrix of them all.
    conflict = varies.sum() - scaled.sum(axis=1) @ scaled / len(X)
    if not (conflict[varies] > 1e-9).any():
        fault = say("CRITIC needs indicators that do not all move as one. Use more rows or other weights.")
        raise InputError(fault, _FIELD)
    return spread * np.maximum(conflict, 0)


def combined_weights(experts: np.ndarray, objective: np.ndarray, how: Combination, experts_share: float) -> np.ndarray:
    """Join two sets of weights that each sum to 1."""
    if how == "geometric":
        return experts**experts_share * objective ** (1 - experts_share)
    if how == "linear":
        return experts_share * experts + (1 - experts_share) * objective
    both = np.array([experts, objective])
    products = both @ both.T
    return np.abs(np.linalg.lstsq(products, np.diag(products))[0]) @ both


def _varying(X: np.ndarray) -> np.ndarray:
    varies = X.max(axis=0) > X.min(axis=0)
    if not varies.any():
        raise InputError(say("Weights from the table need rows that differ. Use more rows or other weights."), _FIELD)
    return varies
