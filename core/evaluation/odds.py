"""From a method's score to the probability of each grade, and from those to a decision."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from riskmill.core.data.parts import Part, require_length
from riskmill.core.numerics import ordinal
from riskmill.core.numerics.ordinal import Ordinal

_MOST_SEGMENTS, _ROWS_PER_SEGMENT, _MOST_BINS = 5, 25, 1_000
_PENALTY = 0.02


class Link(Part):
    """A rising line through `knots` and `heights` turns a score into that of an ordinal logistic model."""

    knots: list[float] = Field(min_length=1)
    heights: list[float]
    intercepts: list[float]

    @model_validator(mode="after")
    def _rises(self) -> Self:
        require_length(len(self.knots), "of the 'knots'", heights=self.heights)
        if self.knots != sorted(self.knots) or self.heights != sorted(self.heights):
            raise ValueError("'knots' and 'heights' must rise")
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        return ordinal.probabilities(np.interp(scores, self.knots, self.heights), np.array(self.intercepts))

    @classmethod
    def fit(cls, scores: np.ndarray, grade: np.ndarray, grades: int) -> Self:
        """Fit to rows' scores and their true grades, from 0. The more rare rows there are, the more it may bend."""
        scores, counts = _binned(scores, grade, grades)
        knots = _knots(scores, counts)
        ramps = np.clip((scores[:, None] - knots[:-1]) / np.diff(knots), 0, 1)
        rises, rising = np.zeros(len(knots) - 1), np.ones(len(knots) - 1, bool)
        while (fitted := Ordinal.fit(ramps[:, rising], counts, _PENALTY)).coefficients.min(initial=0) < 0:
            rising[np.flatnonzero(rising)[fitted.coefficients.argmin()]] = False
        rises[rising] = fitted.coefficients
        return cls(knots=knots, heights=np.append(0, rises.cumsum()), intercepts=fitted.intercepts)


def _binned(scores: np.ndarray, grade: np.ndarray, grades: int) -> tuple[np.ndarray, np.ndarray]:
    """Return rising scores, and how often each had each grade. Those of a long table are pooled."""
    levels = np.unique(scores)
    if len(levels) > _MOST_BINS:
        # Evenly through each grade, so that a rare one keeps its detail.
        own = [np.sort(scores[grade == each]) for each in range(grades)]
        levels = np.unique(
            np.concatenate([levels[:1], *(each[:: 1 + len(each) * grades // _MOST_BINS] for each in own)])
        )
    level = levels.searchsorted(scores, "right") - 1
    counts = np.bincount(level * grades + grade, minlength=len(levels) * grades).reshape(-1, grades)
    return levels + np.bincount(level, scores - levels[level]) / counts.sum(axis=1), counts.astype(float)


def _knots(scores: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Cut the scores into segments that hold equal weight, where every grade weighs alike."""
    totals = counts.sum(axis=0)
    segments = int(np.clip((totals.sum() - totals.max()) // _ROWS_PER_SEGMENT, 1, _MOST_SEGMENTS))
    weight = (counts / np.maximum(totals, 1)).sum(axis=1).cumsum()
    inner = weight.searchsorted(weight[-1] * np.arange(1, segments) / segments)
    return np.unique(scores[[0, *inner, -1]])


class Odds(Part):
    """How a model gives probabilities, and decides on a grade."""

    link: Link | None = Field(None, description="Absent if the method has probabilities of its own.")
    shares: list[Annotated[float, Field(ge=0, le=1)]] = Field(description="Of each grade, in the training rows.")
    miss_cost: PositiveFloat | None = None
    decides: bool = Field(True, description="False where the method's own rule gives the grade.")

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        """Return each row's grade of least expected cost, from 0."""
        return decide(probabilities, np.array(self.shares), self.miss_cost)


def decide(probabilities: np.ndarray, shares: np.ndarray, miss_cost: float | None) -> np.ndarray:
    """Each step too safe costs `miss_cost`, and each step too risky 1. Without a price, every grade counts alike."""
    if miss_cost is not None:
        at_least = probabilities[:, ::-1].cumsum(axis=1)[:, :-1]
        return np.count_nonzero(at_least * (1 + miss_cost) >= 1, axis=1)
    # Where the model knows nothing, all grades tie, and the slight bonus leaves it at the commonest.
    worth = np.divide(1 + 1e-2 * shares, shares, out=np.zeros(len(shares)), where=shares > 0)
    return (probabilities * worth).argmax(axis=1)
