"""Assessors by which a score belongs in some measure to each grade."""

from typing import Literal

import numpy as np
from pydantic import Field

from riskmill.core.assessment.assessor import TIED, Assessor, Graded
from riskmill.core.assessment.placed import Placed
from riskmill.core.numerics.magnitudes import in_order
from riskmill.core.result.messages import say


class ByMemberships(Assessor):
    """Its terms are memberships of the grades, and its score is the mean grade under their weighted shares.

    Each score's memberships are scaled to sum to 1 before they are weighted. They then move only towards riskier
    grades as it worsens, so the confidence rule never gives a worse row a safer grade. The `textbook` does not.
    """

    rule: Literal["confidence", "maximum", "worst"]
    confidence: float = Field(gt=0, le=1)
    textbook: bool = True

    def memberships(self, positions: np.ndarray) -> np.ndarray:
        """Return (indicators, grades, rows) for positions (indicators, rows)."""
        raise NotImplementedError

    def distances(self, positions: np.ndarray) -> np.ndarray:
        """Return how far each position is from the middle of each grade."""
        distances = positions[:, None] - (np.arange(len(self.grades)) + 0.5)[:, None]
        return np.abs(distances, out=distances)

    def terms_at(self, positions: np.ndarray) -> np.ndarray:
        memberships = self.memberships(positions)
        if not self.textbook:
            memberships /= in_order(memberships.swapaxes(0, 1))[:, None]
        return memberships

    @property
    def thresholds(self) -> np.ndarray:
        """A grade is passed where the cumulative share up to it falls short of the confidence."""
        count = len(self.grades)
        return min(self.confidence, 1 - 2 * TIED) - np.tri(count - 1, count)

    def score_of(self, shares: np.ndarray) -> np.ndarray:
        return np.add.reduce([number * share for number, share in enumerate(shares, 1)])

    def grade_of(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if self.rule != "maximum":
            return super().grade_of(shares)
        best = shares >= shares.max(axis=0) - TIED
        grade = best.argmax(axis=0) if self.ties == "lower" else len(best) - 1 - best[::-1].argmax(axis=0)
        return grade, best.sum(axis=0) > 1

    def walls(self) -> np.ndarray:
        if self.rule != "maximum":
            return super().walls()
        each = np.eye(len(self.grades))
        return each[:, None] - each

    def own_columns(self, placed: Placed) -> dict[str, np.ndarray]:
        shares = self.shares_of(self.sums(placed))
        return {say("membership {grade}", grade=name): own for name, own in zip(self.grades, shares, strict=True)}

    def flags(self, placed: Placed, graded: Graded) -> dict[str, np.ndarray]:
        flags = super().flags(placed, graded)
        if self.rule == "maximum":
            safe = self.by_confidence(placed)
            for grade, name in enumerate(self.grades):
                flags[say("the confidence rule gives {grade}", grade=name)] = (safe == grade) & (safe != graded.grade)
        return flags

    def by_confidence(self, placed: Placed) -> np.ndarray:
        """Return the grades that the default rule would give."""
        default = {"rule": "confidence", "confidence": 0.5, "textbook": False, "ties": "higher"}
        return self.model_copy(update=default).graded(placed).grade
