"""PCA with a network, as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from riskmill.core.jobs.estimator import PlanEstimator
from riskmill.core.pca_ann.method import METHOD


class PCANetworkRegressor(RegressorMixin, PlanEstimator):
    """Standardise, keep the leading principal components, and fit a small penalised network.

    Parameters
    ----------
    variance : float, optional
        The share of variance to keep. By default the best of 0.85, 0.99 and 1 on inner folds.
    hidden : int or (int, int), optional
        The hidden units, or a range to search.
    log_target : bool, optional
        By default the logarithm is fitted if the target is positive and skewed.
    effort : "default" or "thorough"
    preset : "default" or "paper"

    Attributes
    ----------
    n_components_, hidden_units_ : int
    result_ : Result
        The variance table, the loadings, the candidates' accuracy and the training curve.
    """

    def __init__(
        self,
        *,
        variance: float | None = None,
        hidden: Any = None,
        log_target: bool | None = None,
        effort: str = "default",
        preset: str = "default",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.variance = variance
        self.hidden = hidden
        self.log_target = log_target
        self.effort = effort
        self.preset = preset
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        self.result_ = self._fit_plan(METHOD, X, *self._numeric_target(y)).describe()
        self.n_components_, self.hidden_units_ = (
            int(self.result_.metrics[name]) for name in ("components", "hidden_units")
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._scores(X).prediction
