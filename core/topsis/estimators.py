"""TOPSIS as a scikit-learn estimator."""

from typing import Any

from riskmill.core.assessment.estimator import RankingEstimator
from riskmill.core.topsis.method import METHOD


class TOPSISRanker(RankingEstimator):
    """Rank rows by their closeness, from 0 to 1, to the riskiest row imaginable. It needs no target.

    Parameters
    ----------
    <parameters>
    scaling : {"auto", "minmax", "vector"}, default='auto'
        How the columns are scaled, without `boundaries`. "auto" is min-max.

    Attributes
    ----------
    <attributes>

    References
    ----------
    .. [1] Hwang and Yoon 1981, Multiple Attribute Decision Making.

    Examples
    --------
    >>> from riskmill.core import TOPSISRanker
    >>> rows = [[1, 30], [2, 10], [5, 20]]
    >>> TOPSISRanker(directions=["higher", "lower"]).fit(rows).predict(rows).round(2).tolist()
    [0.0, 0.58, 0.69]
    """

    _method = METHOD

    def __init__(
        self,
        boundaries: Any = None,
        weights: Any = "auto",
        *,
        system: Any = None,
        judgements: Any = None,
        triangle: str = "both",
        experts: int | None = None,
        entropy: str = "riskiest",
        objective: str = "entropy",
        subjective: Any = None,
        directions: Any = "auto",
        n_grades: int = 5,
        clip: bool = False,
        scaling: str = "auto",
    ) -> None:
        self._keep(locals())
