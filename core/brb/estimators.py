"""Belief rule bases as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from riskmill.core.brb.method import METHOD
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.data.targets import Target
from riskmill.core.jobs.estimator import PlanEstimator


class _BRB(PlanEstimator):
    def __init__(
        self,
        n_rules: Any = "auto",
        *,
        directions: Any = "auto",
        effort: str | float = "default",
        preset: str = "default",
        connective: str = "auto",
        n_grades: int = 5,
        utilities: Any = None,
        bounds: Any = None,
        rule_base: Any = None,
        terms: Any = None,
        train: bool = True,
        frozen: Any = (),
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
        self.effort = effort
        self.preset = preset
        self.connective = connective
        self.n_grades = n_grades
        self.utilities = utilities
        self.bounds = bounds
        self.rule_base = rule_base
        self.terms = terms
        self.train = train
        self.frozen = frozen
        self.population = population
        self.generations = generations
        self.runs = runs
        self.mutation = mutation
        self.crossover = crossover
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _fit(self, X: Any, y: np.ndarray, target: Target) -> Self:
        fit = self._fit_plan(METHOD, X, y, target)
        self.result_ = fit.describe()
        self.front_ = pd.DataFrame(self.result_.front)
        bases = [variant.predictor for variant in fit.offered]
        self.rule_base_ = fit.predictor
        self.rule_bases_ = {base.n_rules: base for base in bases if isinstance(base, RuleBase)}
        return self


class BRBRegressor(RegressorMixin, _BRB):
    """Predict a number with a small base of belief rules (Xu et al., doi 10.16383/j.aas.c190580).

    Parameters
    ----------
    n_rules : "auto", int or (int, int)
        The rule counts to search.
    directions : str, or dict or list by column
        Where an indicator is riskiest. "auto" holds the clear trends in the rows; "free" holds none.
    effort : "quick", "default", "thorough" or float
        The search's budget of work; a number is in nominal CPU seconds.
    rule_base : RuleBase, optional
        Rules to start from, with the `frozen` parts kept, or with `train=False` to use as they are.
    n_jobs : int, optional
        Threads. They do not change the result.

    The other parameters are the settings of the `brb` method, described in docs/methods/brb.md.

    Attributes
    ----------
    front_ : DataFrame
        `n_rules` and the training `mse` of the best base of each size.
    rule_base_ : RuleBase
        The base at the front's elbow, which `predict` uses.
    rule_bases_ : dict
        The best base of each size.
    model_ : Model
        The same model as a job's `model.json`; its `explain` gives the reasons for a prediction.
    result_ : Result
        The tables and charts that a job would show.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the best rule base of each size and keep the elbow of their front."""
        return self._fit(X, *self._numeric_target(y))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected utility."""
        return self._scores(X).prediction


class BRBClassifier(ClassifierMixin, _BRB):
    """Predict a grade with belief rules whose combined beliefs are its probabilities.

    Parameters and attributes are those of `BRBRegressor`; `front_.mse` is the Brier score. Directions refer
    to the grades' natural order (that of an ordered categorical, or low < medium < high) if they have one.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the best rule base of each size and keep the elbow of their front."""
        return self._fit(X, *self._graded_target(y))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the belief in each of `classes_`, with any ignorance shared equally."""
        return np.asarray(self._scores(X).probabilities)[:, self._grade_of_class]

    def predict(self, X: Any) -> np.ndarray:
        """Return the most believed grade."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]
