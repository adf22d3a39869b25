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
    variance : float, default=None
        The share of variance to keep. By default the best of 0.85, 0.99 and 1 on inner folds.
    hidden : int or (int, int), default=None
        The hidden units, or a range to search. By default 3, unless `effort` or `preset` searches.
    log_target : bool, default=None
        Whether to fit the target's logarithm. By default if it is skewed, from an origin that suits it.
    effort : "default" or "thorough", default='default'
        "thorough" also searches the hidden size and the penalty.
    preset : "default" or "paper", default='default'
        "paper" keeps 85% of the variance, has no penalty, and takes the hidden size with the best OAA.
    random_state : int, RandomState or None, default=None
        An int gives the same model as a job with that seed.
    n_jobs : int, default=None
        Threads; -1 for one on each core. They do not change the result.

    Attributes
    ----------
    n_components_, hidden_units_ : int
        The sizes that were chosen.
    model_ : Model
        The same model as a job's `model.json`.
    result_ : Result
        The variance table, the loadings, the candidates' accuracy and the training curve.

    References
    ----------
    A published model of bid mark-up by principal components and a back-propagation network; the penalty after
    MacKay 1992.

    Examples
    --------
    >>> from riskmill.core.pca_ann.examples import bids
    >>> X, y = bids().drop(columns=["bid", "markup_percent"]), bids()["markup_percent"]
    >>> PCANetworkRegressor(random_state=0).fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.8
    True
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
