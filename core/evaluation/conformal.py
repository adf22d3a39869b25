"""Split conformal prediction, with the held-out answers as the calibration set (Lei et al. 2018)."""

import math

import numpy as np
from pydantic import Field

from riskmill.core.data.parts import Part

COVERAGE = 0.9


class Trust(Part):
    """What a model carries from its validation."""

    cv_rmse: float = Field(ge=0, description="The root mean squared error on rows that were held out.")
    # The upper bound keeps an interval around any finite prediction finite.
    margin: float = Field(ge=0, le=1e200, description="Half the width of the 90% conformal interval.")
    # A probability may be rounded to just over 1.
    strangeness: float | None = Field(None, ge=-1e-9, description="Grades no stranger than this are plausible, at 90%.")


def threshold(scores: np.ndarray) -> float:
    """Return the score that a new row's exceeds at most one time in ten: the ceil(0.9 (n + 1))-th smallest."""
    rank = min(math.ceil(COVERAGE * (len(scores) + 1)), len(scores))
    return float(np.partition(scores, rank - 1)[rank - 1])
