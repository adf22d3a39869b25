"""Set pair analysis as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np

from riskmill.core.jobs.estimator import PlanEstimator
from riskmill.core.spa.method import METHOD


class SPAGrader(PlanEstimator):
    """Grade rows from their scores by set pair analysis. It needs no target.

    Parameters
    ----------
    boundaries : list, list of lists or dict, default=None
        The ends of the grades from the safest to the riskiest, for all indicators or for each. By default
        each indicator's range in `fit` is cut into `n_grades` equal parts.
    weights : {"auto", "equal", "entropy", "ahp"}, list or dict, default='auto'
        Numbers, in column order or by name, are scaled to sum to 1. "auto" is AHP given `judgements`, else equal.
    judgements : list of lists or str, default=None
        For AHP: how many times each row outweighs each column. Stack matrices for a hierarchy or several experts.
    triangle : {"both", "upper", "lower"}, default='both'
        Which judgements count. With "both", each pair must be reciprocal.
    experts : int, default=None
        How many experts' matrices are stacked, where their sizes leave that in doubt.
    directions : str, list or dict, default='auto'
        Where the indicators are riskiest, such as "higher" or "lower": one word for all, or one for each.
    n_grades : int, default=5
        The number of grades, if there are no `boundaries`.
    rule : {"maximum", "confidence"}, default='maximum'
        Take the grade with the largest connection degree, or the first whose cumulative share reaches `confidence`.
    confidence : float, default=0.6
        For the confidence rule. A larger one gives riskier grades.
    ties : {"lower", "higher"}, default='lower'
        Which grade a tie gets.
    clip : bool, default=False
        Count a score beyond the boundaries as the nearer end, instead of refusing it.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features,)
        The weights, which sum to 1.
    boundaries_ : ndarray of shape (n_features, n_grades + 1)
        Each indicator's boundaries, from the safest end.

    References
    ----------
    .. [1] Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM.
    .. [2] Saaty 1980, for the analytic hierarchy process.

    Examples
    --------
    >>> from riskmill.core import SPAGrader
    >>> scores = [[45, 63, 78], [85, 90, 72]]
    >>> grader = SPAGrader(boundaries=[0, 50, 60, 70, 80, 100], weights=[0.2, 0.5, 0.3]).fit(scores)
    >>> grader.predict(scores).tolist()
    [3, 5]
    >>> grader.connection_degrees(scores)[0].round(2).tolist()
    [-0.6, 0.06, 0.12, -0.1, -0.52]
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
