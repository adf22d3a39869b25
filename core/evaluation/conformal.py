"""Split conformal prediction, with the held-out answers as the calibration set (Lei et al. 2018; Vovk 2012)."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from riskmill.core.data.parts import Part
from riskmill.core.evaluation.spread import Factor

COVERAGE = 0.9


class Trust(Part):
    """What a model carries from its validation."""

    cv_rmse: float = Field(ge=0, description="The root mean squared error on rows that were held out.")
    # The upper bound keeps an interval around any finite prediction finite.
    margin: float = Field(ge=0, le=1e200, description="Half the width of an interval, before the `factors`.")
    factors: list[Factor] = []
    bounds: tuple[float | None, float | None] = Field((None, None), description="Answers stay between these.")
    coverage: float = Field(COVERAGE, gt=0, le=1, description="The share of true values that the intervals hold.")
    cutoffs: list[Annotated[float, Field(ge=0, le=1)]] | None = Field(
        None, description="For each grade, the probability from which it is plausible."
    )
    # A probability may be rounded to just over 1.
    strangeness: float | None = Field(None, ge=-1e-9, description="In format 1, what `cutoffs` are now.")
    promised: dict[str, float] = Field({}, description="The figures on held-out rows, for a review to compare with.")
    has_learned: bool = Field(True, description="False if those figures were not clearly better than a constant's.")


def threshold(misses: np.ndarray) -> float:
    """Return the miss that a new row's exceeds at most one time in ten, or else the largest."""
    rank = min(_rank(len(misses)), len(misses))
    return float(np.partition(misses, rank - 1)[rank - 1])


def coverage(rows: int) -> float:
    """Return what `threshold` can promise. With under nine rows, that is less than 90%."""
    return min(COVERAGE, rows / (rows + 1))


def cutoff(probabilities: np.ndarray) -> float:
    """Return the probability that nine in ten rows of a grade give it. Under nine rows cannot rule it out."""
    return 0.0 if _rank(len(probabilities)) > len(probabilities) else min(-threshold(-probabilities), 1.0)


def _rank(rows: int) -> int:
    return math.ceil(COVERAGE * (rows + 1))
