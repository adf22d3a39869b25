"""Belief rule bases as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from riskmill.core.brb.found import Base
from riskmill.core.brb.method import METHOD
from riskmill.core.data.targets import Target
from riskmill.core.jobs.estimator import PlanEstimator

_PARAMETERS = """Parameters
    ----------
    n_rules : "auto", int or (int, int), default='auto'
        The rule counts to search. "auto" goes on as far as more rules help.
    directions : str, or dict or list by column, default='auto'
        Where an indicator is riskiest: "higher", "lower", "near 7" or "away 6.5..8.5". "auto" holds the clear
        trends that cost no accuracy, and "free" holds none.
    effort : "quick", "default", "thorough" or float, default='default'
        The search's budget of work. A number is in nominal CPU seconds.
    preset : "default" or "paper", default='default'
        "paper" repeats runs of one mixed population and holds no direction, as published.
    connective : "auto", "or" or "and", default='auto'
        "auto" learns short rules, or follows `rule_base`. "or" and "and" give rules that name every indicator.
    n_grades : int, default=5
        The grades that OR and AND rules spread over a numeric target. Setting it asks for OR rules.
    utilities : list of float, default=None
        The value of each grade, rising. For a number they replace `n_grades`. For grades they replace
        the grades' own rising numbers, or else 1, 2, 3.
    bounds : dict, default=None
        By column, the lowest and highest reference value. Setting it asks for OR rules.
    rule_base : RuleBase, default=None
        Rules to start from, instead of searching.
    terms : dict, default=None
        By column, the values of words such as "low" that `rule_base` uses and does not define.
    train : bool, default=True
        False uses `rule_base` as it is.
    frozen : list, default=()
        What training must keep of `rule_base`: "references", "weights", "beliefs", "attribute_weights", or rules
        by their numbers from 1.
    population : int, default=100
        For "paper": the individuals, over all rule counts.
    generations : int, default=1000
        For "paper": the generations of one run.
    runs : int, default=30
        For "paper": how often the search is repeated.
    mutation : float, default=0.8
        For "paper": F, the step of differential evolution.
    crossover : float, default=0.8
        For "paper": CR, the share of genes that come from the mutant.
    random_state : int, RandomState or None, default=None
        An int gives the same model as a job with that seed.
    n_jobs : int, default=None
        Threads; -1 for one on each core. They do not change the result.

    Attributes
    ----------
    front_ : DataFrame
        `n_rules` and the training `mse` of the best base of each size. For grades, that is the Brier score.
        Short rules add the `estimated_rmse` on unseen rows.
    rule_base_ : ShortBase or RuleBase
        The smallest base that is about as good as the best, which `predict` uses.
    rule_bases_ : dict
        The best base of each size.
    model_ : Model
        The same model as a job's `model.json`. Its `explain` gives the reasons for a prediction.
    result_ : Result
        The tables and charts that a job would show.

    References
    ----------
    Xu et al., Acta Automatica Sinica, doi 10.16383/j.aas.c190580; Yang and Xu 2002."""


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
        self.rule_bases_ = {base.n_rules: base for base in bases if isinstance(base, Base)}
        return self


class BRBRegressor(RegressorMixin, _BRB):
    __doc__ = f"""Predict a number with a small base of belief rules.

    {_PARAMETERS}

    Examples
    --------
    >>> X = [[depth] for depth in range(21)]
    >>> model = BRBRegressor(3, effort="quick", random_state=0).fit(X, [2 * depth for depth in range(21)])
    >>> model.rule_base_.n_rules, round(model.predict([[10]])[0])
    (3, 20)
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the best rule base of each size and keep the smallest good one."""
        return self._fit(X, *self._numeric_target(y))

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected utility."""
        return self._scores(X).prediction


class BRBClassifier(ClassifierMixin, _BRB):
    __doc__ = f"""Predict a grade with belief rules whose combined beliefs are its probabilities.

    Directions and utilities follow the grades' natural order, if they have one: that of an ordered categorical,
    or of words such as low, medium and high. `classes_` is sorted as scikit-learn wants.

    {_PARAMETERS}

    Examples
    --------
    >>> X, y = [[depth] for depth in range(20)], ["low"] * 10 + ["high"] * 10
    >>> BRBClassifier(3, effort="quick", random_state=0).fit(X, y).predict([[2], [17]]).tolist()
    ['low', 'high']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Search for the best rule base of each size and keep the smallest good one."""
        return self._fit(X, *self._graded_target(y))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the belief in each of `classes_`, with any ignorance shared equally."""
        return np.asarray(self._scores(X).probabilities)[:, self._grade_of_class]

    def predict(self, X: Any) -> np.ndarray:
        """Return the most believed grade."""
        probabilities = self.predict_proba(X)
        return self.classes_[probabilities.argmax(axis=1)]
