"""Whether a batch of rows looks like the table that a model learned from."""

import numpy as np
from scipy.special import chdtrc

from riskmill.core.data.encoder import Encoder
from riskmill.core.result.messages import listing, say

FEWEST_ROWS = 10


def drift_notices(encoder: Encoder, X: np.ndarray) -> list[str]:
    """Name the indicators whose spread over the training table's bins has changed clearly and by much.

    Clearly is p < 0.001, over all indicators, in a chi-square test; by much is a quarter of the rows in other bins.
    """
    if len(X) < FEWEST_ROWS:
        return []
    drifted = []
    for indicator, values in zip(encoder.indicators, X.T, strict=True):
        counts = np.array([indicator.counts, indicator.tally(values)], float)
        counts = counts[:, counts.any(axis=0)]
        rows = counts.sum(axis=1, keepdims=True)
        if rows.min() >= FEWEST_ROWS and counts.shape[1] > 1:
            expected = rows * counts.sum(axis=0) / rows.sum()
            chance = chdtrc(counts.shape[1] - 1, ((counts - expected) ** 2 / expected).sum())
            if chance < 0.001 / X.shape[1] and np.abs(np.subtract(*(counts / rows))).sum() / 2 > 0.25:
                drifted.append(indicator.name)
    if not drifted:
        return []
    return [
        say(
            "These rows have drifted from the training table in {names}, so the stated error may not hold.",
            names=listing(drifted),
        )
    ]
