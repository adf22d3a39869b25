"""Projection pursuit as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from riskmill.core.jobs.estimator import PlanEstimator
from riskmill.core.projection_pursuit.method import METHOD


class ProjectionPursuitRisk(RegressorMixin, PlanEstimator):
    """Risk as an S-shaped function of one weighted sum of the indicators.

    Parameters
    ----------
    index : str, default='auto'
        What the weights maximise: "joint", "std_corr", "entropy_density", "entropy", "entropy_share", "std",
        "friedman_tukey" or "equal". "auto" is "joint" with a target and "entropy_density" without.
    directions : str, or dict or list by column, default='auto'
        Where an indicator is riskiest: "higher", "lower", "near 7" or "away 6.5..8.5". Required without a target.
    preset : "default" or "paper", default='default'
        "paper" takes the entropy index, no logarithms, and a curve from the lowest row to the highest.
    radius : "range" or "sd", default='range'
        Of "friedman_tukey": a third of the projections' range, or a tenth of their standard deviation.
    log : "auto", "none" or "all", default='auto'
        "auto" takes logarithms of skewed indicators, in their own spread; "all" log(1 + v) of those never negative.
    shape : "quadratic" or "sine", default='quadratic'
        The S-shaped curve.
    output : "risk" or "grades", default='risk'
        Without a target: a risk from 0 to 1, or a value from 1 to `n_grades`.
    n_grades : int, default=5
        The number of grades, without a target.
    random_state : int, RandomState or None, default=0
        An int gives the same model as a job with that seed.

    Attributes
    ----------
    weights_ : ndarray
        Not negative, and of unit length.
    a_, b_ : float
        The projections at which the curve starts and ends.
    model_ : Model
        The same model as a job's `model.json`.

    References
    ----------
    A published projection pursuit model with maximum entropy and an S-shaped risk function. Its formulas are our
    reconstruction.

    Examples
    --------
    >>> X = [[0, 30], [1, 20], [2, 10]]
    >>> ProjectionPursuitRisk("equal", ["higher", "lower"]).fit(X).predict(X).round(2).tolist()
    [0.0, 0.5, 1.0]
    """

    def __init__(
        self,
        index: str = "auto",
        directions: Any = "auto",
        *,
        preset: str = "default",
        radius: str = "range",
        log: str = "auto",
        shape: str = "quadratic",
        output: str = "risk",
        n_grades: int = 5,
        random_state: Any = 0,
    ) -> None:
        self.index = index
        self.directions = directions
        self.preset = preset
        self.radius = radius
        self.log = log
        self.shape = shape
        self.output = output
        self.n_grades = n_grades
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the weights and the curve, with or without a target."""
        model: Any = self._fit_plan(METHOD, X, *(() if y is None else self._numeric_target(y))).predictor
        self.weights_, self.a_, self.b_ = np.array(model.weights), model.a, model.b
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's risk: in the target's units, or else from 0 to 1."""
        return self._scores(X).prediction

    def project(self, X: Any) -> np.ndarray:
        """Return each row's weighted sum of scaled indicators."""
        return self._scores(X).columns["projection"]
