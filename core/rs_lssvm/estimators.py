"""Rough-set reduction and the LS-SVM as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import KFold, check_cv
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from riskmill.core import plans
from riskmill.core.errors import InputError, parse
from riskmill.core.jobs.estimator import Selector, seed_from
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import discretise, search
from riskmill.core.rs_lssvm.reduct import reduce
from riskmill.core.rs_lssvm.settings import GridSettings


class RoughSetReducer(Selector):
    """Keep the columns of a rough-set reduct: they tell the classes apart as well as all columns do.

    Parameters
    ----------
    bins : int, "mdlp" or None, default=5
        How numeric columns are cut: into so many bins of equal width, or by entropy [2]_.
        With None every distinct value, a gap included, is a category.
    prune : bool, default=True
        Drop additions that later ones made needless.

    Attributes
    ----------
    core_ : ndarray
        The columns, by number, that every reduct has.
    reduct_ : Reduct
        Also each step's frequencies and the size of the positive region.
    support_ : ndarray of shape (n_features,)
        Marks the columns that are kept.

    References
    ----------
    .. [1] Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM.
    .. [2] Fayyad and Irani 1993, for the cuts of "mdlp".

    Examples
    --------
    >>> from riskmill.core import RoughSetReducer
    >>> X = [[0, 0, 7], [0, 1, 7], [1, 0, 7], [1, 1, 7]]
    >>> RoughSetReducer(bins=None).fit(X, [0, 1, 1, 0]).get_support().tolist()
    [True, True, False]
    """

    def __init__(self, bins: int | str | None = 5, *, prune: bool = True) -> None:
        self.bins = bins
        self.prune = prune

    def fit(self, X: Any, y: Any) -> Self:
        bins = self.bins
        if not (bins is None or bins == "mdlp" or (isinstance(bins, int | np.integer) and bins >= 2)):
            raise InputError(say("bins must be 2 or more, 'mdlp' or None, not {value}.", value=repr(bins)))
        y = validate_data(self, y=y)
        frame = self._frame(X, reset=True, dtype=None if bins is None else float)
        check_consistent_length(frame, y)
        by_range = bins is not None and y.dtype.kind == "f"
        classes = discretise.decisions(y, bins if isinstance(bins, int) else 5) if by_range else discretise.codes_of(y)
        columns = [
            discretise.discretise(values.to_numpy(float), bins, classes)
            if bins is not None and pd.api.types.is_numeric_dtype(values)
            else discretise.codes_of(values)
            for _, values in frame.items()
        ]
        self.reduct_ = reduce(columns, classes, self.prune)
        self.core_ = np.array(self.reduct_.core, int)
        self.support_ = np.isin(np.arange(len(columns)), self.reduct_.kept)
        return self


class _LSSVM(RegressorMixin, BaseEstimator):
    landmarks: int | str | None
    random_state: Any

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._machine.predict(validate_data(self, X, reset=False, dtype=float))

    def _rows(self, X: Any, y: Any, most_exact: int) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        X, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2, copy=True)
        count = (search.LANDMARKS if len(y) > most_exact else None) if self.landmarks == "auto" else self.landmarks
        if isinstance(count, str) or (count is not None and count < 1):
            raise InputError(
                say("landmarks must be 'auto', None or a positive number, not {value}.", value=repr(count))
            )
        return X, y.astype(float), search.draw_landmarks(X, count, plans.seeded(seed_from(self.random_state)))

    def _fit(self, X: np.ndarray, y: np.ndarray, C: float, sig2: float, landmarks: np.ndarray | None) -> Self:
        self._machine = machine = plans.run(search.fit(X, y, C, sig2, landmarks))
        self.support_vectors_, self.dual_coef_, self.intercept_ = machine.centres, machine.coefficients, machine.bias
        self.approximate_ = landmarks is not None
        return self


class LSSVMRegressor(_LSSVM):
    """Least-squares support vector regression with a bias, and the kernel exp(-|x - z|^2 / sig2).

    X is used as given, so scale it first. In scikit-learn's terms, gamma = 1 / sig2 and alpha = 1 / C.

    Parameters
    ----------
    C : float, default=10.0
        The weight of the errors, at most 1e8. A smaller one gives a smoother model.
    sig2 : float, default=1.0
        The kernel's width.
    landmarks : "auto", int or None, default='auto'
        The size of the approximate Nystrom model; None for the exact one. "auto" is exact up to 5,000 rows.
    random_state : int, RandomState or None, default=0
        Draws the landmarks.

    Attributes
    ----------
    support_vectors_ : ndarray of shape (n_centres, n_features)
        The kernel's centres: every training row, or the landmarks.
    dual_coef_ : ndarray of shape (n_centres,)
        The coefficient of each centre.
    intercept_ : float
        The bias.
    approximate_ : bool
        Whether the model is a Nystrom one.

    References
    ----------
    .. [1] Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM.

    Examples
    --------
    >>> from riskmill.core import LSSVMRegressor
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 2, 2, 4, 5, 4]
    >>> LSSVMRegressor(C=10, sig2=2).fit(X, y).predict([[2.5]]).round(3).tolist()
    [2.897]
    """

    def __init__(self, C: float = 10.0, sig2: float = 1.0, *, landmarks: Any = "auto", random_state: Any = 0) -> None:
        self.C = C
        self.sig2 = sig2
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        if not (0 < self.C <= search.LARGEST_C and 0 < self.sig2 < np.inf):
            raise InputError(
                say(
                    "C must be above 0 and at most 1e8, and sig2 above 0, not {C} and {sig2}.", C=self.C, sig2=self.sig2
                )
            )
        X, y, landmarks = self._rows(X, y, 5_000)
        return self._fit(X, y, self.C, self.sig2, landmarks)


class LSSVMRegressorCV(_LSSVM):
    """`LSSVMRegressor` with C and sig2 from a coarse and a fine grid, by exact cross-validation in closed form.

    Parameters
    ----------
    Cs : array-like, default=None
        The coarse grid's values of C. By default logspace(-1, 4, 10).
    sig2s : array-like, default=None
        The coarse grid's kernel widths. By default logspace(-1.5, 2, 10) times the number of columns.
    cv : int or splitter, default=10
        A number of shuffled folds, or any splitter whose test sets hold each row once.
    refine : bool, default=True
        Search a fine grid around the best coarse point.
    landmarks : "auto", int or None, default='auto'
        The size of the approximate Nystrom model; None for the exact one. "auto" is exact up to 2,500 rows.
    random_state : int, RandomState or None, default=0
        Shuffles the folds and draws the landmarks.

    Attributes
    ----------
    C_, sig2_, cv_mse_ : float
        The best point and its error: the squared held-out residuals, summed and divided by the rows.
    cv_results_ : DataFrame
        `C`, `sig2` and `mse` of every point.
    support_vectors_ : ndarray of shape (n_centres, n_features)
        The kernel's centres: every training row, or the landmarks.
    dual_coef_ : ndarray of shape (n_centres,)
        The coefficient of each centre.
    intercept_ : float
        The bias.
    approximate_ : bool
        Whether the model is a Nystrom one.

    References
    ----------
    .. [1] Huang, Gan, Qu and Dong, on equipment-development risk by rough-set reduction and LS-SVM.
    .. [2] An, Liu and Venkatesh 2007, for the held-out residuals in closed form.

    Examples
    --------
    >>> from riskmill.core import LSSVMRegressorCV
    >>> X, y = [[0], [1], [2], [3], [4], [5]], [1, 2, 2, 4, 5, 4]
    >>> model = LSSVMRegressorCV(Cs=[0.1, 10], sig2s=[2], cv=6, refine=False).fit(X, y)
    >>> model.C_, round(model.cv_mse_, 3)
    (10.0, 0.94)
    """

    def __init__(
        self,
        Cs: Any = None,
        sig2s: Any = None,
        cv: Any = 10,
        *,
        refine: bool = True,
        landmarks: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.Cs = Cs
        self.sig2s = sig2s
        self.cv = cv
        self.refine = refine
        self.landmarks = landmarks
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        grid = parse(GridSettings, {"Cs": self.Cs, "sig2s": self.sig2s, "refine": self.refine})
        X, y, landmarks = self._rows(X, y, search.MOST_EXACT_ROWS)
        tuned = plans.run(search.tune(X, y, self._folds(X, y, groups), grid.Cs, grid.sig2s, grid.refine, landmarks))
        self.C_, self.sig2_, self.cv_mse_ = tuned.C, tuned.sig2, tuned.error
        points = [(g.Cs[c], g.sig2s[s], mse) for g in tuned.grids for (s, c), mse in np.ndenumerate(g.errors)]
        self.cv_results_ = pd.DataFrame(points, columns=["C", "sig2", "mse"])
        return self._fit(X, y, tuned.C, tuned.sig2, landmarks)

    def _folds(self, X: np.ndarray, y: np.ndarray, groups: Any) -> np.ndarray:
        splitter = self.cv
        if isinstance(splitter, int):
            splitter = KFold(min(splitter, len(y)), shuffle=True, random_state=self.random_state)
        tests = [np.arange(len(y))[test] for _, test in check_cv(splitter).split(X, y, groups)]
        if len(tests) < 2 or not np.array_equal(np.sort(np.concatenate(tests)), np.arange(len(y))):
            raise InputError(say("cv must hold out each row exactly once, in two or more folds."))
        return np.repeat(np.arange(len(tests)), list(map(len, tests)))[np.argsort(np.concatenate(tests))]
