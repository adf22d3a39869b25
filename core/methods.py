"""What a method must bring, and the registry of methods."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.encoding import Encoder, Target, Training
from riskmill.core.errors import unknown
from riskmill.core.plans import Plan, whole_if_quick
from riskmill.core.result import Result

REGISTRY = {
    "brb": "riskmill.core.brb.method",
}

S = TypeVar("S", bound=BaseModel)


@dataclass(frozen=True)
class Scores:
    """Predictions for some rows, with an interval and the grades' probabilities if the method has them.

    `flags` marks rows by the words to flag them with, and `beyond` the cells that the model had to clamp.
    """

    prediction: np.ndarray
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    flags: Mapping[str, np.ndarray] = field(default_factory=dict)
    beyond: np.ndarray | None = None


class Predictor(BaseModel):
    """A method's own part of a model. It sees encoded rows, with gaps as NaN."""

    reads_beliefs: ClassVar[bool] = False
    """Whether a cell may be a mapping that states an uncertain reading."""

    def score(self, X: np.ndarray) -> Scores:
        """Score each row, independently of the others."""
        raise NotImplementedError

    def explain(self, X: np.ndarray, encoder: Encoder, target: Target) -> list[dict[str, Any]]:
        """Return what the method can add to each row's prediction."""
        return [{} for _ in X]


@dataclass(frozen=True)
class Fit:
    """What a method's plan returns.

    `target` names what the predictor gives. `sizes` holds the alternatives to it, if any.
    `describe` is not called for validation folds.
    """

    predictor: Predictor
    target: Target
    describe: Callable[[], Result]
    sizes: Mapping[int, Predictor] = field(default_factory=dict)


@dataclass(frozen=True)
class Example:
    """A generated table on which to try a method."""

    title: str
    make: Callable[[], pd.DataFrame]


@dataclass(frozen=True)
class Method(Generic[S]):
    """A method, as every interface sees it.

    Attributes
    ----------
    check
        Raises `InputError` for rows or settings that cannot work, before anything is queued.
    seconds
        A rough estimate of the plan's CPU time.
    columns
        The indicators, where the settings name them.
    size_name
        What the keys of `Fit.sizes` count; also the query parameter that selects one.
    """

    name: str
    title: str
    settings: type[S]
    predictor: type[Predictor]
    check: Callable[[Training, S], None]
    seconds: Callable[[Training, S], float]
    plan: Callable[[Training, S, int], Plan[Fit]]
    examples: Mapping[str, Example]
    needs_target: Callable[[S], bool] = lambda settings: True
    columns: Callable[[S], list[str] | None] = lambda settings: None
    size_name: str | None = None

    def fit(self, training: Training, settings: S, seed: int) -> Plan[Fit]:
        """Return the plan of one fit, as a single unit if it is quick."""
        return whole_if_quick(lambda: self.plan(training, settings, seed), self.seconds(training, settings))


def find(name: str) -> Method[Any]:
    """Load a method by its public name."""
    if name not in REGISTRY:
        raise unknown("method", name, REGISTRY, "method")
    return import_module(REGISTRY[name]).METHOD


def every() -> list[Method[Any]]:
    """Load all methods."""
    return [find(name) for name in REGISTRY]
