"""Fuzzy comprehensive evaluation as a scikit-learn estimator."""

from riskmill.core.assessment.estimator import GradingEstimator
from riskmill.core.fuzzy.method import METHOD


class FuzzyGrader(GradingEstimator):
    """Grade rows by their weighted triangular memberships. It needs no target.

    Parameters
    ----------
    <parameters>
    <rules>

    Attributes
    ----------
    <attributes>

    References
    ----------
    .. [1] Zadeh 1965, Fuzzy sets, Information and Control 8.

    Examples
    --------
    >>> from riskmill.core import FuzzyGrader
    >>> grader = FuzzyGrader(boundaries=[0, 10, 20, 30], weights=[3, 1]).fit([[12, 28]])
    >>> grader.memberships([[12, 28]]).round(3).tolist()
    [[0.225, 0.525, 0.25]]
    """

    _method = METHOD
