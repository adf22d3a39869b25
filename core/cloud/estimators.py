"""The cloud model as a scikit-learn estimator."""

from typing import Any

from riskmill.core.assessment.estimator import GradingEstimator
from riskmill.core.cloud.method import METHOD


class CloudGrader(GradingEstimator):
    """Grade rows by the normal cloud model. It needs no target.

    Parameters
    ----------
    <parameters>
    <rules>
    hyper_entropy : float, default=0.1
        He, the clouds' thickness, as a share of En.

    Attributes
    ----------
    <attributes>

    References
    ----------
    .. [1] Li, Liu and Gan 2009, A new cognitive model: cloud model, International Journal of Intelligent Systems 24.

    Examples
    --------
    >>> from riskmill.core import CloudGrader
    >>> scores = [[45, 63, 78], [85, 90, 72]]
    >>> CloudGrader(boundaries=[0, 50, 60, 70, 80, 100]).fit(scores).predict(scores).tolist()
    [3, 5]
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
        rule: str = "auto",
        confidence: float = 0.5,
        ties: str = "auto",
        hyper_entropy: float = 0.1,
    ) -> None:
        self._keep(locals())
