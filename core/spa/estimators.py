"""Set pair analysis as a scikit-learn estimator."""

from typing import Any

import numpy as np

from riskmill.core.assessment.estimator import GradingEstimator
from riskmill.core.spa.method import METHOD


class SPAGrader(GradingEstimator):
    """Grade rows from their scores by set pair analysis. It needs no target.

    Parameters
    ----------
    <parameters>
    <rules>

    Attributes
    ----------
    <attributes>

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
    [3, 4]
    >>> grader.connection_degrees(scores)[0].round(2).tolist()
    [-0.6, 0.06, 0.12, -0.1, -0.52]
    """

    _method = METHOD

    def connection_degrees(self, X: Any) -> np.ndarray:
        """Return each row's total connection degree with each grade, from -1 to 1."""
        placed = self._placed(X)
        return self._assessor.degrees(placed).T
