"""Kendall's coefficient of concordance (Kendall and Babington Smith 1939)."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc


def kendall_w(scores: np.ndarray) -> tuple[float, float] | None:
    """Return W for scores (items, raters), and its p-value by the chi-squared approximation; None if all are tied.

    Dividing by the spread that the mid-ranks really have is the usual correction for ties.
    """
    items, raters = scores.shape
    ranks = pd.DataFrame(scores).rank().to_numpy() - (items + 1) / 2
    spread = raters * np.square(ranks).sum()
    if not spread:
        return None
    w = float(np.square(ranks.sum(axis=1)).sum() / spread)
    return w, float(chdtrc(items - 1, raters * (items - 1) * w))
