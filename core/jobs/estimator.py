"""What the scikit-learn estimators share: they run the same plans as jobs do."""

import os
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from riskmill.core import plans
from riskmill.core.data.directions import directions_by_name
from riskmill.core.data.targets import Grades, Number, Target
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, parse
from riskmill.core.evaluation.kinds import judged
from riskmill.core.methods import Fit, Method, Scores
from riskmill.core.result.messages import say
from riskmill.core.scoring.model import Model
from riskmill.core.tables.grades import Order, natural_order
from riskmill.core.tables.values import category_names


def seed_from(random_state: Any) -> int:
    """Return a whole number as it is, so that it means what a job's seed does; draw one from anything else."""
    is_seed = isinstance(random_state, int | np.integer)
    return int(random_state if is_seed else check_random_state(random_state).randint(2**31))


@lru_cache(8)
def _numbered_names(count: int) -> pd.Index:
    return pd.Index([f"x{column}" for column in range(count)], object)


class FrameEstimator(BaseEstimator):
    """Base of estimators that take gaps, and data frames with categories."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _frame(self, X: Any, reset: bool, dtype: Any = float) -> pd.DataFrame:
        """Keep a frame with named columns as it is, categories included; check anything else as an array."""
        if not reset:
            check_is_fitted(self)
        if isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns):
            if reset:
                validate_data(self, X, skip_check_array=True)
            if hasattr(self, "feature_names_in_"):
                return X
        values = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite="allow-nan")
        names = self.feature_names_in_ if hasattr(self, "feature_names_in_") else _numbered_names(values.shape[1])
        return pd.DataFrame(values, columns=names, copy=False)


class Selector(SelectorMixin, FrameEstimator):
    """Base of estimators that choose columns with the help of a target, and mark them in `support_`."""

    support_: np.ndarray

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_


class PlanEstimator(FrameEstimator):
    """Base of estimators that run a method's plan.

    Their parameters are its settings, and any of `directions`, `random_state` and `n_jobs`.
    """

    def _numeric_target(self, y: Any) -> tuple[np.ndarray, Target]:
        values = validate_data(self, y=y, y_numeric=True).astype(float)
        return values, Number(name=str(getattr(y, "name", None) or "y"))

    def _graded_target(self, y: Any) -> tuple[np.ndarray, Target]:
        """Set `classes_`, sorted as scikit-learn wants, and number the grades in their natural order."""
        values = validate_data(self, y=y)
        check_classification_targets(values)
        self.classes_, codes = np.unique(values, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError(say("The target has only one class, so there is nothing to learn."))
        names = category_names(self.classes_.tolist())
        if getattr(getattr(y, "dtype", None), "ordered", False):
            safest_first = [name for name in category_names(y.dtype.categories) if name in names]
        else:
            safest_first = (natural_order(names, graded=True) or Order(names)).grades
        order = np.array([names.index(name) for name in safest_first])
        self._grade_of_class = np.argsort(order)
        target = Grades(name=str(getattr(y, "name", None) or "y"), grades=[names[each] for each in order])
        return self._grade_of_class[codes] + 1.0, target

    def _fit_plan(self, method: Method[Any], X: Any, y: np.ndarray | None = None, target: Target | None = None) -> Fit:
        params = self.get_params(deep=False)
        directions, threads = params.pop("directions", "auto"), params.pop("n_jobs", None)
        seed = seed_from(params.pop("random_state", 0))
        settings, frame = parse(method.settings, params), self._frame(X, reset=True)
        y = np.full(len(frame), np.nan) if y is None else y
        check_consistent_length(frame, y)
        if target and len(y) < 2:
            raise InputError(say("There is only 1 sample, and nothing can be learned from it."))
        if not isinstance(directions, str | dict):
            directions = dict(zip(frame, directions, strict=True))
        elif isinstance(directions, dict):
            directions = {frame.columns[k] if isinstance(k, int) else k: v for k, v in directions.items()}
        target = target and method.rescale(target, settings)
        training = Training(frame, y, target, directions_by_name(directions, frame))
        method.check(training, settings)
        threads = os.cpu_count() if threads == -1 else threads
        fit = plans.run(method.fit(training, settings, seed), threads or 1)
        self.model_ = Model.of(fit.default, judged(fit.default)[0], method.name)
        return fit

    def _scores(self, X: Any) -> Scores:
        frame = self._frame(X, reset=False)
        return self.model_.predictor.finite_scores(self.model_.encoder.encode(frame), frame.index)
