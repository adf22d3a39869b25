"""Grey relational analysis as a scikit-learn estimator."""

from typing import Any

from riskmill.core.assessment.estimator import RankingEstimator
from riskmill.core.grey.method import METHOD


class GreyRanker(RankingEstimator):
    """Rank rows by their grey relational degree with the riskiest row imaginable. It needs no target.

    Parameters
    ----------
    <parameters>
    rho : float, default=0.5
        The resolution. A smaller one stresses extreme scores.

    Attributes
    ----------
    <attributes>

    References
    ----------
    .. [1] Deng 1989, Introduction to grey system theory, The Journal of Grey System 1.

    Examples
    --------
    >>> from riskmill.core import GreyRanker
    >>> rows = [[1, 30], [2, 10], [5, 20]]
    >>> GreyRanker(directions=["higher", "lower"]).fit(rows).predict(rows).round(2).tolist()
    [0.33, 0.7, 0.75]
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
        rho: float = 0.5,
    ) -> None:
        self._keep(locals())
