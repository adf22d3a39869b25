"""A belief rule base, and inference with it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, ConfigDict, NonNegativeFloat, PositiveFloat, model_validator

from riskmill.core.brb import inference
from riskmill.core.errors import InputError, listing
from riskmill.core.methods import Predictor, Scores

# Published tables round their beliefs, which then sum to 1.0001 or so.
ROUNDING = 1e-3
_BLOCK = 512
_FromArray = BeforeValidator(lambda value: value.tolist() if isinstance(value, np.ndarray) else value)


@dataclass(frozen=True)
class Inference:
    """For each row: the belief in each grade, the belief left unassigned, and the utility they give.

    The utility lies between `low` and `high`, depending on where the ignorance belongs.
    """

    beliefs: np.ndarray
    ignorance: np.ndarray
    low: np.ndarray
    high: np.ndarray

    @property
    def prediction(self) -> np.ndarray:
        """The midpoint of the interval."""
        return (self.low + self.high) / 2


class RuleBase(Predictor):
    """Rules of the form IF indicators are at reference values THEN grades are believed to some degree.

    Attributes
    ----------
    references : (rules, indicators)
        The value of each indicator that a rule speaks of.
    beliefs : (rules, grades)
        Each rule's belief in each grade. What a row lacks of 1 is that rule's ignorance.
    utilities : (grades,)
        The value of each grade, in the target's units.
    weights : (rules,), optional
        Only their ratios matter. Equal by default.
    connective : "or" or "and"
        Whether a rule fires when any of its indicators matches, or only when all do.
    attribute_weights : (indicators,), optional
        Equal by default.
    indicators : list of str, optional
        Names by which the columns of a data frame are matched.

    Examples
    --------
    >>> base = RuleBase(references=[[0], [10]], beliefs=[[1, 0], [0, 1]], utilities=[0, 4])
    >>> base.predict([[0], [5], [10]]).tolist()
    [0.0, 2.0, 4.0]
    """

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    references: Annotated[list[list[float]], _FromArray]
    beliefs: Annotated[list[list[NonNegativeFloat]], _FromArray]
    utilities: Annotated[list[float], _FromArray]
    weights: Annotated[list[NonNegativeFloat], _FromArray] = []
    connective: Literal["or", "and"] = "or"
    attribute_weights: Annotated[list[PositiveFloat], _FromArray] = []
    indicators: list[str] = []

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.references or not self.references[0] or len(self.utilities) < 2:
            raise ValueError("A rule base needs at least one rule, one indicator and two grades")
        rules, width = len(self.references), len(self.references[0])
        self.weights = self.weights or [1.0] * rules
        self.attribute_weights = self.attribute_weights or [1.0] * width
        self.indicators = self.indicators or [f"x{column}" for column in range(width)]
        if len(self.beliefs) != rules or len(self.weights) != rules:
            raise ValueError(f"Each of the {rules} rules needs one row of beliefs and one weight")
        if len(self.indicators) != width or len(self.attribute_weights) != width:
            raise ValueError(f"Each of the {width} indicators needs one name and one attribute weight")
        for rule, (references, beliefs) in enumerate(zip(self.references, self.beliefs, strict=True), 1):
            if len(references) != width or len(beliefs) != len(self.utilities):
                raise ValueError(f"Rule {rule} needs {width} reference values and {len(self.utilities)} beliefs")
            if (total := sum(beliefs)) > 1 + ROUNDING:
                raise ValueError(f"The beliefs of rule {rule} sum to {total:g}. Lower them to 1 or less")
            if total > 1 + 1e-12:
                beliefs[:] = [belief / total for belief in beliefs]
        return self

    @property
    def n_rules(self) -> int:
        """The number of rules."""
        return len(self.references)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected utility, with ignorance valued at the middle of the scale."""
        return self.infer(X).prediction

    def infer(self, X: Any, confidence: Any = 1.0) -> Inference:
        """Reason about rows.

        Parameters
        ----------
        X : array or data frame, (rows, indicators)
            A reading is a number, NaN or None if it is missing, or a belief distribution over the
            indicator's reference values, such as ``{0: 0.7, 10: 0.2}``.
        confidence : float or array that broadcasts against `X`
            How far each reading is trusted, from 0 to 1.
        """
        beliefs, utilities = np.array(self.beliefs), np.array(self.utilities)
        X = self._readings(X)
        combined = np.empty((len(utilities) + 1, len(X)))
        for rows, activation, certainty in self._activate(X, confidence):
            combined[:, rows] = inference.combine(activation, beliefs, certainty)
        # Not a matrix product: BLAS rounds a row differently depending on its place in the batch.
        known, ignorance = (
            sum(u * belief for u, belief in zip(utilities, combined, strict=False)),
            combined[-1],
        )
        return Inference(
            combined[:-1].T,
            ignorance,
            known + ignorance * utilities.min(),
            known + ignorance * utilities.max(),
        )

    def activation(self, X: Any, confidence: Any = 1.0) -> np.ndarray:
        """Return the share of each rule in each row's answer, (rows, rules)."""
        X = self._readings(X)
        shares = np.empty((len(X), self.n_rules))
        for rows, activation, _ in self._activate(X, confidence):
            shares[rows] = activation.T
        return shares

    def score(self, X: np.ndarray) -> Scores:
        found = self.infer(X)
        shared = found.beliefs + found.ignorance[:, None] / len(self.utilities)
        return Scores(found.prediction, found.low, found.high, shared)

    def _readings(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            if absent := [name for name in self.indicators if name not in X]:
                raise InputError(f"The rules need the column {listing(absent)}. Add or rename it.")
            X = X[self.indicators]
        X = np.atleast_2d(np.asarray(X))
        if X.ndim != 2 or X.shape[1] != len(self.indicators):
            raise InputError(f"Each row needs {len(self.indicators)} readings: {listing(self.indicators)}.")
        return X

    def _activate(self, X: np.ndarray, confidence: Any) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield, for blocks of rows that fit the processor's cache, activation weights and certainty."""
        confidence = np.asarray(confidence, float)
        if not ((confidence >= 0) & (confidence <= 1)).all():
            raise InputError("A confidence must lie between 0 and 1.")
        columns = [np.unique(column, return_inverse=True) for column in np.array(self.references).T]
        starts = np.cumsum([0] + [len(levels) for levels, _ in columns])
        level_of = np.column_stack([start + own for start, (_, own) in zip(starts, columns, strict=False)])
        exponents = np.array(self.attribute_weights) / max(self.attribute_weights)
        weights, conjunctive = np.array(self.weights), self.connective == "and"

        numbers, distributions = _split_readings(X)
        trust = np.where(np.isnan(numbers), 0.0, np.broadcast_to(confidence, X.shape).T)
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            degrees = np.empty((starts[-1], len(X[rows])))
            for m, (levels, _) in enumerate(columns):
                own, trusted = degrees[starts[m] : starts[m + 1]], trust[m, rows]
                inference.match(levels, numbers[m, rows], trusted, own)
                if distributions:
                    _distribute(X[rows, m], levels, trusted, own, self.indicators[m])
                if exponents[m] != 1:
                    own **= exponents[m]
                if conjunctive and not trusted.all():
                    own[:, trusted == 0] = 1  # A zero factor would silence every rule.
            certainty = trust[:, rows].sum(axis=0) / len(columns)
            yield rows, inference.activate(degrees, level_of, weights, conjunctive), certainty


def _split_readings(X: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the readings as numbers (indicators, rows), 0 for a distribution, and whether there is one."""
    distributions = X.dtype == object and any(isinstance(cell, Mapping) for cell in X.flat)
    if distributions:
        X = np.array([[0 if isinstance(cell, Mapping) else cell for cell in row] for row in X], object)
    numbers = np.ascontiguousarray(X.T, float)
    if np.isinf(numbers).any():
        raise InputError(f"Row {np.isinf(numbers).any(axis=0).argmax()} has an infinite reading.")
    return np.require(numbers, requirements="W"), distributions


def _distribute(cells: np.ndarray, levels: np.ndarray, trust: np.ndarray, degrees: np.ndarray, name: str) -> None:
    """Write the readings that are belief distributions over `levels` into `degrees` and `trust`."""
    for row, cell in enumerate(cells):
        if isinstance(cell, Mapping):
            shares = np.array([cell.get(level, 0) for level in levels], float)
            if set(cell) - set(levels) or shares.min() < 0 or not shares.sum() <= 1 + ROUNDING:
                raise InputError(
                    f"A distribution for '{name}' must share at most 1 among its reference values, "
                    f"{listing(levels)}, but got {cell}."
                )
            degrees[:, row] = trust[row] * shares / max(shares.sum(), 1)
            trust[row] = degrees[:, row].sum()
