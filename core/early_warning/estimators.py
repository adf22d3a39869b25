"""Discriminant-entropy selection and maximum-entropy clustering as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from riskmill.core import plans
from riskmill.core.early_warning import annealing, kmeans, selection
from riskmill.core.errors import InputError, plain_interruptions, unknown
from riskmill.core.jobs.estimator import Selector, seed_from
from riskmill.core.result.messages import say


def _is_paper(preset: str) -> bool:
    if preset not in ("default", "paper"):
        raise unknown(say("preset"), preset, ("default", "paper"))
    return preset == "paper"


class DiscriminantEntropySelector(Selector):
    """Keep the columns over which the classes are spread most differently. It does not detect redundant ones.

    Parameters
    ----------
    k : int, default=None
        How many to keep. By default those with at least a fifth of the highest score.
    preset : "default" or "paper", default='default'
        The divergence of binned distributions, or the paper's score, which depends on units.

    Attributes
    ----------
    scores_ : ndarray
        Each column's score.

    References
    ----------
    A published early-warning model for construction quality, by discriminant entropy and maximum-entropy clustering.

    Examples
    --------
    >>> X, y = [[1, 5], [1, 6], [9, 5], [9, 6]], ["safe", "safe", "risky", "risky"]
    >>> DiscriminantEntropySelector().fit(X, y).get_support().tolist()
    [True, False]
    """

    def __init__(self, k: int | None = None, *, preset: str = "default") -> None:
        self.k = k
        self.preset = preset

    def fit(self, X: Any, y: Any) -> Self:
        if self.k is not None and self.k < 1:
            raise InputError(say("k must be at least 1, not {k}.", k=self.k))
        X, y = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        filled = np.where(np.isnan(X), np.ma.median(np.ma.masked_invalid(X), axis=0).filled(0), X)
        self.scores_ = selection.score_indicators(filled, y, _is_paper(self.preset))
        self.support_ = selection.best(self.scores_, self.k)
        return self


class MaxEntropyClustering(ClusterMixin, BaseEstimator):
    """Cluster by deterministic annealing, ending at a low k-means distortion. X is used as given.

    Parameters
    ----------
    n_clusters : int, default=3
        The number of clusters.
    preset : "default" or "paper", default='default'
        Grow by splitting and then swap centres, or cool all centres together.
    temperature : float, default=None
        Of `predict_proba`. By default that of round Gaussian clusters with the distortion found.
    random_state : int, RandomState or None, default=0
        Seeds the sample of rows and the swaps.

    Attributes
    ----------
    labels_, cluster_centers_, inertia_ : ndarray, ndarray, float
        As in scikit-learn's `KMeans`.
    temperature_ : float
        The one that `predict_proba` uses.
    path_ : ndarray
        For each stage: temperature, distinct centres and expected distortion a row.

    References
    ----------
    Rose 1998, on deterministic annealing.

    Examples
    --------
    >>> found = MaxEntropyClustering(2).fit([[0], [2], [10], [12]])
    >>> sorted(found.cluster_centers_.ravel().tolist()), found.inertia_
    ([1.0, 11.0], 4.0)
    """

    def __init__(
        self, n_clusters: int = 3, *, preset: str = "default", temperature: float | None = None, random_state: Any = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.preset = preset
        self.temperature = temperature
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.n_clusters < 1 or (self.temperature is not None and self.temperature <= 0):
            raise InputError(say("n_clusters and temperature must be above 0."))
        X = validate_data(self, X, dtype=float, order="F")
        with plans.one_blas_thread(), plain_interruptions():
            found = annealing.cluster(
                X, self.n_clusters, _is_paper(self.preset), plans.seeded(seed_from(self.random_state))
            )
        self.cluster_centers_, self.inertia_, self.path_ = found["centres"], found["distortion"], found["path"]
        self.temperature_ = self.temperature or annealing.soft_temperature(self.inertia_, *X.shape)
        self.labels_ = self._nearest(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's nearest centre."""
        return self._nearest(self._rows(X))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's memberships."""
        return annealing.memberships(
            annealing.squared_distances(self._rows(X), self.cluster_centers_), self.temperature_
        ).T

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, reset=False, dtype=float, order="F")

    @plain_interruptions()
    def _nearest(self, X: np.ndarray) -> np.ndarray:
        return kmeans.lloyd(np.require(X.T, requirements=["C", "W"]), self.cluster_centers_, 0, 0.0)[1]
