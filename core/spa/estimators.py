"""Set pair analysis as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from riskmill.core.jobs.estimator import PlanEstimator
from riskmill.core.spa.method import METHOD


class SPAGrader(PlanEstimator):
    """Grade rows from their scores by set pair analysis. It needs no target.

    Parameters
    ----------
    boundaries : list, list of lists or dict, optional
        The ends of the grades from the safest to the riskiest, for all indicators or for each. By default
        each indicator's range in `fit` is cut into `n_grades` equal parts.
    weights : "equal", "entropy", list or dict, optional
        Or give `judgements` for AHP. The other parameters are described in docs/methods/spa.md.

    Attributes
    ----------
    weights_, boundaries_ : ndarray
    """

    def __init__(
        self,
        boundaries: Any = None,
        weights: Any = "auto",
        *,
        judgements: Any = None,
        triangle: str = "both",
        experts: int | None = None,
        directions: Any = "auto",
        n_grades: int = 5,
        rule: str = "maximum",
        confidence: float = 0.6,
        ties: str = "lower",
        clip: bool = False,
    ) -> None:
        self.boundaries = boundaries
        self.weights = weights
        self.judgements = judgements
        self.triangle = triangle
        self.experts = experts
        self.directions = directions
        self.n_grades = n_grades
        self.rule = rule
        self.confidence = confidence
        self.ties = ties
        self.clip = clip

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the boundaries and weights. `y` is ignored."""
        grader: Any = self._fit_plan(METHOD, X).predictor
        self.weights_, self.boundaries_ = np.array(grader.weights), np.array(grader.boundaries)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's grade, from 1 for the safest."""
        return self._scores(X).prediction.astype(int)

    def connection_degrees(self, X: Any) -> np.ndarray:
        """Return each row's total connection degree with each grade, from -1 to 1."""
        return np.column_stack(list(self._scores(X).columns.values()))
