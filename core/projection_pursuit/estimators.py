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
    index : str
        What the weights maximise. "auto" is "joint" with a target and "entropy_density" without.
    directions : str, or dict or list by column
        Where an indicator is riskiest. Required if there is no target.

    The other parameters are described in docs/methods/projection-pursuit.md.

    Attributes
    ----------
    weights_ : ndarray
        Not negative, and of unit length.
    a_, b_ : float
        The projections at which the curve starts and ends.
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
