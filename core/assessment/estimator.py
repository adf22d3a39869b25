"""What the assessing methods' scikit-learn estimators share."""

from textwrap import indent
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from riskmill.core.assessment.assessor import Assessor
from riskmill.core.assessment.placed import Placed
from riskmill.core.jobs.estimator import PlanEstimator
from riskmill.core.methods import Method

_PARAMETERS = """\
boundaries : list, list of lists or dict, default=None
    The ends of the grades from the safest to the riskiest, for all indicators or for each. By default
    each indicator's range in `fit` is cut into `n_grades` equal parts.
weights : {"auto", "equal", "entropy", "critic", "ahp", "combined"}, list or dict, default='auto'
    Numbers, in column order or by name, are scaled to sum to 1. "auto" takes the `judgements`, or the
    weights in the `system`, or else equal ones.
system : list of lists or str, default=None
    An indicator system, as the cells of its sheet or as pasted text.
judgements : list of lists or str, default=None
    For AHP: how many times each row outweighs each column. Stack matrices for a hierarchy or several experts.
triangle : {"both", "upper", "lower"}, default='both'
    Which judgements count. With "both", each pair must be reciprocal.
experts : int, default=None
    How many experts' matrices are stacked, where their sizes leave that in doubt.
entropy : {"riskiest", "safest", "shares"}, default='riskiest'
    For entropy weights: which value is scaled to 1, or no scaling.
objective : {"entropy", "critic"}, default='entropy'
    For combined weights: the table's part.
subjective : list or dict, default=None
    For combined weights: the experts' part, if there are no `judgements`.
directions : str, list or dict, default='auto'
    Where the indicators are riskiest, such as "higher" or "lower": one word for all, or one for each.
n_grades : int, default=5
    The number of grades, if there are no `boundaries`.
clip : bool, default=False
    Count a score beyond the boundaries as the nearer end, instead of refusing it."""
_MEMBERSHIP_RULES = """\
rule : {"auto", "confidence", "maximum", "worst"}, default='auto'
    The first grade at which the cumulative share passes `confidence`, which "auto" means; the grade with the
    largest share; or that of the worst indicator.
confidence : float, default=0.5
    For the confidence rule. A larger one gives riskier grades.
ties : {"auto", "lower", "higher"}, default='auto'
    Which grade a tie gets. "auto" is the riskier, but the safer under the maximum rule."""
_ATTRIBUTES = """\
weights_ : ndarray of shape (n_features,)
    The weights, which sum to 1.
boundaries_ : ndarray of shape (n_features, n_grades + 1)
    Each indicator's boundaries, from the safest end.
grades_ : list of str
    The grades' names, from the safest."""


class AssessingEstimator(PlanEstimator):
    """Base of estimators that need no target. Their docstrings name the parts that they share in angle brackets."""

    _method: ClassVar[Method[Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        shared = {"<parameters>": _PARAMETERS, "<rules>": _MEMBERSHIP_RULES, "<attributes>": _ATTRIBUTES}
        for mark, text in shared.items():
            margin = " " * 4 if f"    {mark}" in (cls.__doc__ or "") else ""
            cls.__doc__ = (cls.__doc__ or "").replace(margin + mark, indent(text, margin))

    def _keep(self, parameters: dict[str, Any]) -> None:
        """Store a constructor's arguments, given as its `locals()`."""
        for name in self._get_param_names():
            setattr(self, name, parameters[name])

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the boundaries and weights. `y` is ignored."""
        self._fit_plan(self._method, X)
        self.weights_, self.grades_ = np.array(self._assessor.weights), self._assessor.grades
        self.boundaries_ = np.array([scale.ends for scale in self._assessor.boundaries])
        return self

    def grade(self, X: Any) -> np.ndarray:
        """Return each row's grade, from 1 for the safest."""
        placed = self._placed(X)
        return self._assessor.graded(placed).grade + 1

    def sureness(self, X: Any) -> np.ndarray:
        """Return the share of weights, drawn around `weights_`, under which each row keeps its grade."""
        placed = self._placed(X)
        if not self._assessor.is_in_doubt:
            return np.ones(len(placed))
        return self._assessor.sureness(placed, self._assessor.graded(placed).grade)

    def obstacles(self, X: Any) -> pd.DataFrame:
        """Return each criterion's and each indicator's share of each row's risk."""
        placed = self._placed(X)
        return pd.DataFrame(self._assessor.obstacles(placed))

    @property
    def _assessor(self) -> Any:
        assert isinstance(self.model_.predictor, Assessor)
        return self.model_.predictor

    def _placed(self, X: Any) -> Placed:
        frame = self._frame(X, reset=False)
        values = self.model_.encoder.encode(frame)
        self._assessor.check_rows(values, frame.index)
        return self._assessor.place(values)


class GradingEstimator(AssessingEstimator):
    """Base of those that grade by memberships."""

    def __init__(
        self,
        boundaries: Any = None,
        weights: Any = "auto",
        *,
        system: Any = None,
        judgements: Any = None,
        triangle: str = "both",
        experts: int | None = None,
        entropy: str = "riskiest",
        objective: str = "entropy",
        subjective: Any = None,
        directions: Any = "auto",
        n_grades: int = 5,
        clip: bool = False,
        rule: str = "auto",
        confidence: float = 0.5,
        ties: str = "auto",
    ) -> None:
        self._keep(locals())

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's grade, from 1 for the safest."""
        return self.grade(X)

    def memberships(self, X: Any) -> np.ndarray:
        """Return each row's weighted share of each grade."""
        placed = self._placed(X)
        return self._assessor.shares_of(self._assessor.sums(placed)).T


class RankingEstimator(AssessingEstimator):
    """Base of those that give an index."""

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's index, which rises with risk."""
        placed = self._placed(X)
        return self._assessor.index(placed)
