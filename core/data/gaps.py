"""Gaps that tell something: rows where an indicator is blank may be riskier, or safer, than the others."""

import numpy as np
import pandas as pd

CLEAR, FEWEST_GAPS, MOST_COLUMNS = 2.5, 4, 20


def telling_gaps(frame: pd.DataFrame, y: np.ndarray) -> list[str]:
    """Name the columns whose blank rows clearly differ in their target. Of columns blank together, one is enough."""
    blank = frame.isna().to_numpy()
    counts = blank.sum(axis=0)
    candidates = np.flatnonzero(np.minimum(counts, len(y) - counts) >= FEWEST_GAPS)
    if not len(candidates) or not np.ptp(y):
        return []
    blank, counts = blank[:, candidates], counts[candidates]
    standard = (y - y.mean()) / np.ptp(y)
    z = np.abs(standard @ blank) / (standard.std() * np.sqrt(counts * (1 - counts / len(y))))
    # The more columns are tried, the more of them differ by chance.
    clear = np.flatnonzero(z > max(CLEAR, np.sqrt(2 * np.log(len(candidates))) + 0.5))
    by_pattern: dict[bytes, int] = {}
    for position in clear[np.argsort(-z[clear], kind="stable")]:
        by_pattern.setdefault(blank[:, position].tobytes(), candidates[position])
    return frame.columns[sorted(list(by_pattern.values())[:MOST_COLUMNS])].tolist()
