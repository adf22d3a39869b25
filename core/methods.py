"""What a method must bring, and the registry of methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.encoding import Encoder, Target, Training, plain_numbers
from riskmill.core.errors import InputError, plain_interruptions, unknown
from riskmill.core.parts import Part
from riskmill.core.plans import Plan, whole_if_quick
from riskmill.core.result import Result, Sheet

if TYPE_CHECKING:
    from riskmill.core.validation import HeldOut

REGISTRY = {
    "brb": "riskmill.core.brb.method",
    "spa": "riskmill.core.spa.method",
    "rs-lssvm": "riskmill.core.rs_lssvm.method",
    "projection-pursuit": "riskmill.core.projection_pursuit.method",
    "early-warning": "riskmill.core.early_warning.method",
    "pca-ann": "riskmill.core.pca_ann.method",
    "compare": "riskmill.core.compare.method",
}
REFERENCES = {"ridge": "riskmill.core.compare.ridge", "forest": "riskmill.core.compare.forest"}
"""Yardsticks that `compare` runs. They are not jobs of their own, but a model may be one of them."""

S = TypeVar("S", bound=BaseModel)


@dataclass(frozen=True)
class Scores:
    """What a predictor says of some rows.

    Attributes
    ----------
    grade, probabilities
        The grade, from 0, and the probability of each.
    score
        A finer measure of risk, where the prediction is a whole grade.
    interval
        The lowest and highest prediction, where the method itself leaves room.
    columns
        More figures for each row, by name.
    flags, beyond
        Rows by the words to flag them with, and the cells that the model had to clamp.
    """

    prediction: np.ndarray
    grade: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    score: np.ndarray | None = None
    interval: tuple[np.ndarray, np.ndarray] | None = None
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    flags: Mapping[str, np.ndarray] = field(default_factory=dict)
    beyond: np.ndarray | None = None

    @property
    def risk(self) -> np.ndarray:
        """The finest measure that there is."""
        return self.prediction if self.score is None else self.score

    def finite(self) -> np.ndarray:
        """Mark the rows whose figures are all finite."""
        finite = np.isfinite(self.prediction)
        for figures in (self.risk, *(self.interval or ()), *self.columns.values()):
            finite &= np.isfinite(figures)
        if self.probabilities is not None:
            finite &= np.isfinite(self.probabilities).all(axis=1)
        return finite

    def strangeness(self, grades: int) -> np.ndarray:
        """Return how badly each grade would suit each row, (rows, grades)."""
        if self.probabilities is not None:
            return 1 - self.probabilities
        return np.abs(np.clip(self.risk, 1, grades)[:, None] - np.arange(1, grades + 1))


def nearest_grade(values: np.ndarray, grades: int) -> np.ndarray:
    """Map values to grades from 0, by unit intervals around 1, 2, 3 that are closed on the right."""
    return np.clip(np.ceil(values - 0.5), 1, grades).astype(int) - 1


def numerals(count: int) -> list[str]:
    """Name up to 20 grades I, II, III and so on."""
    units = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
    return ["X" * (number // 10) + units[number % 10] for number in range(1, count + 1)]


class Predictor(Part):
    """A method's own part of a model. It sees encoded rows, with gaps as NaN."""

    reads_beliefs: ClassVar[bool] = False
    """Whether a cell may be a mapping that states an uncertain reading."""

    def check_against(self, encoder: Encoder, target: Target) -> None:
        """Raise `ValueError`, naming the field, if the predictor does not fit these indicators or grades."""

    def score(self, X: np.ndarray) -> Scores:
        """Score each row, independently of the others."""
        raise NotImplementedError

    def finite_scores(self, X: np.ndarray, places: pd.Index) -> Scores:
        """Score rows, refusing to answer for one whose figures are not finite. `places` name the rows."""
        with np.errstate(all="ignore"), plain_interruptions():
            scores = self.score(X)
        if not (finite := scores.finite()).all():
            raise InputError(
                f"The model gives no finite prediction for {places.name or 'row'} {places[finite.argmin()]}. "
                "Check it for readings far outside the training range, and the model for edits.",
                "rows",
            )
        return scores

    def explain(self, X: np.ndarray, encoder: Encoder, target: Target) -> list[dict[str, Any]]:
        """Return what the method can add to each row's prediction."""
        return [{} for _ in X]

    def tables(self, encoder: Encoder, target: Target) -> list[Sheet]:
        """Show the model itself, if a person can read it."""
        return []

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Return how much each cell raises its row's risk over what the indicator's `typical` value would.

        This scores each row again for each indicator. A predictor that takes wide tables needs a cheaper way.
        """
        rows, width = X.shape
        effects, step = np.empty(X.shape), max(1, 2**21 // (width * (width + 1)))
        replaced = np.eye(width + 1, width, dtype=bool)[:, None]
        for start in range(0, rows, step):
            part = X[start : start + step]
            varied = np.where(replaced & ~np.isnan(plain_numbers(part)), typical, part)
            risk = self.score(varied.reshape(-1, width)).risk.reshape(width + 1, -1)
            effects[start : start + step] = (risk[-1] - risk[:-1]).T
        return effects

    def array(self, name: str) -> np.ndarray:
        """Return a field as an array that is made once."""
        if name not in self._arrays:
            self._arrays[name] = np.array(getattr(self, name))
        return self._arrays[name]

    @cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        return {}


@dataclass(frozen=True)
class Fit:
    """What a method's plan returns.

    Attributes
    ----------
    target
        Names what the predictor gives.
    describe
        Not called for validation folds.
    sizes
        The alternatives to the predictor, by size.
    learned
        False if the predictor was not fitted to the rows.
    method, held_out
        For a method that chooses among others: whose predictor this is, and how it did on unseen rows.
    """

    predictor: Predictor
    target: Target
    describe: Callable[[], Result]
    sizes: Mapping[int, Predictor] = field(default_factory=dict)
    learned: bool = True
    method: str | None = None
    held_out: "HeldOut | None" = None


@dataclass(frozen=True)
class Example:
    """A generated table on which to try a method, and the fields of a job that suits it."""

    title: str
    make: Callable[[], pd.DataFrame]
    job: Mapping[str, Any]


@dataclass(frozen=True)
class Method(Generic[S]):
    """A method, as every interface sees it.

    Attributes
    ----------
    task, about, source
        In plain words: what a user wants from it, what it does, and where it was published.
    check
        Raises `InputError` for rows or settings that cannot work, before anything is queued.
    seconds
        A rough estimate of the CPU time of one fit, and of scoring its rows.
    label
        Supplies a target where the job has none.
    columns
        The indicators, where the settings name them.
    suits
        Whether `compare` should try it on these rows.
    entrants
        How many methods it fits side by side.
    size_name
        What the keys of `Fit.sizes` count; also the query parameter that selects one.
    """

    name: str
    title: str
    task: str
    about: str
    source: str
    settings: type[S]
    predictor: type[Predictor]
    seconds: Callable[[Training, S], float]
    plan: Callable[[Training, S, int], Plan[Fit]]
    example: Example | None = None
    check: Callable[[Training, S], None] = lambda training, settings: None
    needs_target: Callable[[S], bool] = lambda settings: True
    label: Callable[[Training, S], Training] | None = None
    columns: Callable[[S], list[str] | None] = lambda settings: None
    suits: Callable[[Training], bool] = lambda training: True
    entrants: Callable[[Training, S], int] = lambda training, settings: 1
    takes_directions: bool = True
    validates_itself: bool = False
    size_name: str | None = None

    def fit(self, training: Training, settings: S, seed: int) -> Plan[Fit]:
        """Return the plan of one fit, as a single unit if it is quick."""
        return whole_if_quick(lambda: self.plan(training, settings, seed), self.seconds(training, settings))


def find(name: str, references: bool = False) -> Method[Any]:
    """Load a method by its public name."""
    modules = REGISTRY | REFERENCES if references else REGISTRY
    if name not in modules:
        raise unknown("method", name, REGISTRY, "method")
    return import_module(modules[name]).METHOD


def every() -> list[Method[Any]]:
    """Load all methods."""
    return [find(name) for name in REGISTRY]
