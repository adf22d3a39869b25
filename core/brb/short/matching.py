"""How far rows match short rules, and what the rules then add up to. A row's sums do not depend on its batch."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from riskmill.core.brb.short.rules import Condition, ShortRules
from riskmill.core.data.encoder import plain_numbers
from riskmill.core.errors import InputError
from riskmill.core.numerics.compiled import compiled
from riskmill.core.result.messages import say
from riskmill.core.tables.values import number_in

_ROUNDING = 1e-3


class Matcher:
    """The rules' conditions as arrays. Those of rule k are numbered from `starts[k]` up to `starts[k + 1]`."""

    def __init__(self, base: ShortRules) -> None:
        self._readings = base.readings
        conditions = [condition for rule in base.rules for condition in rule.conditions]
        self.starts = np.cumsum([0, *(len(rule.conditions) for rule in base.rules)])
        self.sources = np.array([each.indicator for each in conditions], int)
        self._typical = np.array([reading.typical for reading in base.readings])
        self._ramps = np.full((len(conditions), max([1, *(len(each.ramps) for each in conditions)]), 2), np.nan)
        self._sets = np.zeros(
            (len(conditions), max([1, *(max(each.among, default=0) + 1 for each in conditions)])), bool
        )
        self._asks = np.array(list(map(_asks, conditions)), np.int8)
        for number, condition in enumerate(conditions):
            self._ramps[number, : len(condition.ramps)] = np.reshape(condition.ramps, (-1, 2))
            self._sets[number, condition.among] = True

    def degrees(self, X: np.ndarray) -> np.ndarray:
        """Return how far each row meets each condition, (rows, conditions)."""
        degrees = self._of_numbers(plain_numbers(X))
        for (row, column), cell in np.ndenumerate(X) if X.dtype == object else ():
            if isinstance(cell, Mapping):
                own = self.sources == column
                degrees[row, own] = self._of_uncertain(cell, column)[own]
        return degrees

    def _of_numbers(self, X: np.ndarray) -> np.ndarray:
        return _degrees(
            np.ascontiguousarray(X, float), self._typical, self.sources, self._asks, self._ramps, self._sets
        )

    def _of_uncertain(self, reading: Mapping[Any, Any], column: int) -> np.ndarray:
        """Mix the degrees of a reading's values by their shares. What is left over counts as blank."""
        is_doubtful = set(reading) == {"value", "confidence"}
        pairs = [(reading["value"], reading["confidence"])] if is_doubtful else reading.items()
        values, shares = np.array([[number_in(str(each)) for each in pair] for pair in pairs], float).reshape(-1, 2).T
        if np.isnan(values).any() or not (shares.min(initial=0) >= 0 and shares.sum() <= 1 + _ROUNDING):
            fault = say(
                "An uncertain reading of '{name}' is a value with a confidence, or shares of at most 1 among "
                "numbers. Correct {reading}.",
                name=self._readings[column].name,
                reading=str(reading)[:80],
            )
            raise InputError(fault, "rows")
        shares = np.append(shares, max(1 - shares.sum(), 0))
        alternatives = np.tile(np.append(values, np.nan)[:, None], len(self._readings))
        return shares @ self._of_numbers(alternatives) / shares.sum()


_RAMPS, _AMONG, _BLANK, _NOT_BLANK = range(4)


def _asks(condition: Condition) -> int:
    if condition.blank is None:
        return _AMONG if condition.among else _RAMPS
    return _BLANK if condition.blank else _NOT_BLANK


@compiled(error_model="numpy")
def _degrees(
    X: np.ndarray, typical: np.ndarray, sources: np.ndarray, asks: np.ndarray, ramps: np.ndarray, sets: np.ndarray
) -> np.ndarray:
    degrees = np.ones((len(X), len(sources)))
    for row in range(len(X)):
        for number, source in enumerate(sources):
            is_blank = np.isnan(X[row, source])
            value = typical[source] if is_blank else X[row, source]
            if asks[number] == _RAMPS:
                for ramp in range(ramps.shape[1]):
                    start, end = ramps[number, ramp, 0], ramps[number, ramp, 1]
                    if not np.isnan(start):
                        degrees[row, number] *= min(max((value - start) / (end - start), 0.0), 1.0)
            elif asks[number] == _AMONG:
                degrees[row, number] = 0 <= value < sets.shape[1] and sets[number, int(value)]
            else:
                degrees[row, number] = is_blank == (asks[number] == _BLANK)
    return degrees


@compiled()
def matches(degrees: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return each row's match with each rule: the product of its conditions' degrees."""
    found = np.ones((len(degrees), len(starts) - 1))
    for row in range(len(degrees)):
        for rule in range(len(starts) - 1):
            for number in range(starts[rule], starts[rule + 1]):
                found[row, rule] *= degrees[row, number]
    return found


@compiled()
def totals(matched: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """Add up the rules' `evidence` (rules, grades), each times its match."""
    sums = np.zeros((len(matched), evidence.shape[1]))
    for row in range(len(matched)):
        for rule in range(len(evidence)):
            if matched[row, rule]:
                for grade in range(evidence.shape[1]):
                    sums[row, grade] += matched[row, rule] * evidence[rule, grade]
    return sums


@compiled()
def changes(
    degrees: np.ndarray, usual: np.ndarray, sources: np.ndarray, starts: np.ndarray, evidence: np.ndarray, width: int
) -> np.ndarray:
    """Return (rows, indicators, grades): how the totals would move if an indicator had the `usual` degrees."""
    moved = np.zeros((len(degrees), width, evidence.shape[1]))
    for row in range(len(degrees)):
        for rule in range(len(evidence)):
            for number in range(starts[rule], starts[rule + 1]):
                change = usual[number] - degrees[row, number]
                for other in range(starts[rule], starts[rule + 1]):
                    change *= degrees[row, other] if other != number else 1.0
                for grade in range(evidence.shape[1]):
                    moved[row, sources[number], grade] += change * evidence[rule, grade]
    return moved
