"""A synthetic table in the shape of the paper's case: equipment development, scored on 12 indicators."""

import numpy as np
import pandas as pd

from riskmill.core.weighting.settings import PAPER_BOUNDARIES

PAPER_WEIGHTS = [0.042, 0.069, 0.079, 0.093, 0.173, 0.057, 0.087, 0.035, 0.082, 0.092, 0.135, 0.057]
JOB = {"params": {"boundaries": PAPER_BOUNDARIES, "weights": PAPER_WEIGHTS}}


def equipment(rows: int = 60) -> pd.DataFrame:
    """Return projects whose scores, higher for riskier, scatter around a level of their own."""
    rng = np.random.default_rng(0)
    scores = rng.uniform(42, 88, (rows, 1)) + rng.normal(0, 6, (rows, 12))
    table = pd.DataFrame(scores.clip(0, 100).round(1), columns=[f"E{number}" for number in range(1, 13)])
    table.insert(0, "project", [f"P{number:02}" for number in range(1, rows + 1)])
    return table
