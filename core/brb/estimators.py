"""Belief rule bases as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils.validation import validate_data

from riskmill.core.brb.method import METHOD
from riskmill.core.encoding import Target
from riskmill.core.estimator import PlanEstimator


class BRBRegressor(RegressorMixin, PlanEstimator):
    """Predict a number with a small base of belief rules."""

    def __init__(
        self,
        n_rules: Any = "auto",
        *,
        directions: Any = "auto",
        preset: str = "default",
        n_grades: int = 5,
        utilities: Any = None,
        bounds: Any = None,
        population: int = 100,
        generations: int = 1_000,
        runs: int = 30,
        mutation: float = 0.8,
        crossover: float = 0.8,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_rules = n_rules
        self.directions = directions
        self.preset = preset
        self.n_grades = n_grades
        self.utilities = utilities
        self.bounds = bounds
        self.population = population
        self.generations = generations
        self.runs = runs
        self.mutation = mutation
        self.crossover = crossover
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the best rule base of each size and keep the elbow of their front."""
        target = Target(name=str(getattr(y, "name", None) or "y"))
        fit = self._fit_plan(METHOD, X, validate_data(self, y=y, y_numeric=True).astype(float), target)
        self.front_ = pd.DataFrame(fit.describe().front)
        self.rule_base_, self.rule_bases_ = fit.predictor, dict(fit.sizes)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected utility."""
        return self._scores(X).prediction
