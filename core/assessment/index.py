"""Assessors that give a row one number, from how near it is to the riskiest row imaginable and to the safest."""

from typing import Literal

import numpy as np

from riskmill.core.assessment.assessor import Assessor
from riskmill.core.assessment.placed import Placed
from riskmill.core.result.messages import say


class ByIndex(Assessor):
    """Its two terms speak for risk and against it, and its index rises with the share of the first.

    A grade ends at the index of a row that has every score on that grade's boundary.
    """

    rule: Literal["index", "worst"]

    def terms_of(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the two terms of scores that are scaled from 0, the safest, to 1."""
        raise NotImplementedError

    def terms_at(self, positions: np.ndarray) -> np.ndarray:
        return np.stack(self.terms_of(positions / len(self.grades)), axis=1)

    @property
    def thresholds(self) -> np.ndarray:
        towards, against = self.terms_of(np.arange(1, len(self.grades)) / len(self.grades))
        return np.column_stack([against, -towards])

    def index(self, placed: Placed) -> np.ndarray:
        return self.score_of(self.shares_of(self.sums(placed)))

    @property
    def typical_indices(self) -> list[float]:
        """The index in the middle of each grade."""
        middles = (np.arange(len(self.grades)) + 0.5) / len(self.grades)
        return self.score_of(self.shares_of(np.array(self.terms_of(middles)))).tolist()

    def own_columns(self, placed: Placed) -> dict[str, np.ndarray]:
        return {say("index"): self.index(placed)} if self.rule == "worst" else {}
