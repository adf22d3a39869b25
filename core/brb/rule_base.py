"""A belief rule base, and inference with it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.brb import evidence, inference, spreadsheet
from riskmill.core.brb.rules import ROUNDING, Rules
from riskmill.core.brb.short import sheet as short_sheet
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.data.encoder import Encoder, plain_numbers
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.targets import Target
from riskmill.core.errors import InputError, plain_interruptions
from riskmill.core.methods import Scores
from riskmill.core.numerics.magnitudes import in_digits, without_rounding
from riskmill.core.result import Sheet
from riskmill.core.result.messages import counted, joined, listing, render, say
from riskmill.core.tables.cells import read_cells

_BLOCK = 512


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


class RuleBase(Rules):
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
    grades, terms : optional
        Words for the grades, and by indicator for its reference values. They serve explanations only.

    Examples
    --------
    >>> base = RuleBase(references=[[0], [10]], beliefs=[[1, 0], [0, 1]], utilities=[0, 4])
    >>> base.predict([[0], [5], [10]]).tolist()
    [0.0, 2.0, 4.0]
    """

    @classmethod
    def from_table(
        cls, path: str | Path, terms: Mapping[str, Mapping[str, float]] | None = None, connective: str | None = None
    ) -> "RuleBase | ShortBase":
        """Read rules from a spreadsheet laid out as `to_table` writes it.

        `terms` gives, by indicator, the values of words that the file does not define. Without a
        `connective` here or in the file, a full grid of rules is read as AND and anything else as OR.
        """
        cells = read_cells(Path(path).read_bytes(), "rules")
        if short_sheet.is_short(cells):
            return ShortBase(**dict(short_sheet.from_cells(cells)))
        return cls(**dict(spreadsheet.from_cells(cells, terms or {}, connective)))

    def to_table(self, path: str | Path) -> None:
        """Write the rules as a workbook if the name ends in .xlsx, else as CSV."""
        from riskmill.core.report.spreadsheets import save

        save(spreadsheet.to_sheet(self), path)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected utility, with ignorance valued at the middle of the scale."""
        return self.infer(X).prediction

    @plain_interruptions()
    def infer(self, X: Any, confidence: Any = 1.0) -> Inference:
        """Reason about rows.

        Parameters
        ----------
        X : array or data frame, (rows, indicators)
            A reading is a number; NaN or None if it is missing; a doubtful one such as
            ``{"value": 3, "confidence": 0.8}``; or a belief distribution over the indicator's reference
            values or their terms, such as ``{0: 0.7, "high": 0.2}``.
        confidence : float or array that broadcasts against `X`
            How far each reading is trusted, from 0 to 1.
        """
        beliefs, utilities = np.array(self.beliefs), np.array(self.utilities)
        X = self._readings(X)
        combined = np.empty((len(utilities) + 1, len(X)))
        for rows, activation, certainty in self._activate(X, confidence):
            combined[:, rows] = evidence.normalise(evidence.products(activation, beliefs, certainty))
        # Not a matrix product: BLAS rounds a row differently depending on its place in the batch.
        lowest, ignorance = utilities.min(), combined[-1]
        low = lowest + sum(u * belief for u, belief in zip(utilities - lowest, combined, strict=False))
        return Inference(combined[:-1].T, ignorance, low, low + ignorance * np.ptp(utilities))

    @plain_interruptions()
    def activation(self, X: Any, confidence: Any = 1.0) -> np.ndarray:
        """Return the share of each rule in each row's answer, (rows, rules)."""
        X = self._readings(X)
        shares = np.empty((len(X), self.n_rules))
        for rows, activation, _ in self._activate(X, confidence):
            shares[rows] = activation.T
        return shares

    def score(self, X: np.ndarray) -> Scores:
        found = self.infer(X)
        shared = found.beliefs + found.ignorance[:, None] / len(self.utilities) if self.grades else None
        references, numbers = np.array(self.references), plain_numbers(X)
        flags: dict[str, np.ndarray] = {say("no rule fires"): found.ignorance == 1}
        beyond = (numbers < references.min(axis=0)) | (numbers > references.max(axis=0))
        return Scores(
            found.prediction,
            grade=None if shared is None else shared.argmax(axis=1),
            probabilities=shared,
            interval=(found.low, found.high),
            flags=flags,
            beyond=beyond,
        )

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Count utilities from the lowest, so that small effects keep their digits."""
        heights = np.subtract(self.utilities, min(self.utilities))
        from_zero = self.model_copy(update={"utilities": heights.tolist()})
        return without_rounding(Rules.effects(from_zero, X, typical), heights.max())

    def explain(self, X: np.ndarray, encoder: Encoder, target: Target) -> list[dict[str, Any]]:
        found, shares, grades = self.infer(X), self.activation(X), self.grade_names()
        sentences = {
            k: self.sentence(int(k), encoder.indicators, target.name) for k in np.flatnonzero(shares.any(axis=0))
        }
        return [
            {
                "rules": [
                    {"rule": int(k) + 1, "weight": float(share[k]), "says": render(sentences[k])}
                    for k in np.argsort(-share, kind="stable")[: np.count_nonzero(share)]
                ],
                "beliefs": dict(zip(grades, beliefs.tolist(), strict=True)),
                "ignorance": float(ignorance),
            }
            for share, beliefs, ignorance in zip(shares, found.beliefs, found.ignorance, strict=True)
        ]

    def tables(self, encoder: Encoder, target: Target) -> list[Sheet]:
        rows = [
            [k + 1, weight, self.sentence(k, encoder.indicators, target.name)] for k, weight in enumerate(self.weights)
        ]
        words = Sheet(
            key="rules_in_words",
            title=counted("The {count} rule", "The {count} rules", self.n_rules),
            columns={"rule": say("rule"), "weight": say("weight"), "says": say("says")},
            rows=rows,
        )
        return [words, spreadsheet.to_sheet(self, encoder.indicators)]

    def sentence(self, rule: int, indicators: Sequence[Indicator], target: str) -> str:
        """Say a rule, counted from 0, in IF-THEN words and the table's units."""
        conditions = []
        for indicator, value in zip(indicators, self.references[rule], strict=True):
            term, words = self.term(indicator.label, value), indicator.words(value)
            reading = say("{term} ({value})", term=term, value=words) if term else words
            conditions.append(say("{indicator} is {reading}", indicator=indicator.label, reading=reading))
        beliefs = sorted(zip(self.beliefs[rule], self.grade_names(), strict=True), reverse=True)
        shares = [*beliefs, (1 - sum(self.beliefs[rule]), say("unknown"))]
        believed = [say("{grade} ({share:.0%})", grade=grade, share=share) for share, grade in shares if share >= 0.005]
        return say(
            "IF {conditions} THEN {target} is {beliefs}",
            conditions=joined(conditions, say(" AND ") if self.connective == "and" else say(" OR ")),
            target=target,
            beliefs=joined(believed),
        )

    def _readings(self, X: Any) -> np.ndarray:
        if isinstance(X, pd.DataFrame):
            if absent := [name for name in self.indicators if name not in X]:
                raise InputError(say("The rules need the column {names}. Add or rename it.", names=listing(absent)))
            X = X[self.indicators]
        X = np.atleast_2d(np.asarray(X))
        if X.ndim != 2 or X.shape[1] != len(self.indicators):
            raise InputError(
                say(
                    "Each row needs {count} readings: {names}.",
                    count=len(self.indicators),
                    names=listing(self.indicators),
                )
            )
        return X

    def _activate(self, X: np.ndarray, confidence: Any) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """Yield, for blocks of rows that fit the processor's cache, activation weights and certainty."""
        confidence = np.asarray(confidence, float)
        if not ((confidence >= 0) & (confidence <= 1)).all():
            raise InputError(say("A confidence must lie between 0 and 1."))
        columns = [np.unique(column, return_inverse=True) for column in np.array(self.references).T]
        starts = np.cumsum([0] + [len(levels) for levels, _ in columns])
        level_of = np.column_stack([start + own for start, (_, own) in zip(starts, columns, strict=False)])
        exponents = np.array(self.attribute_weights) / max(self.attribute_weights)
        weights, conjunctive = np.array(self.weights), self.connective == "and"

        numbers = _by_indicator(X)
        trust = np.empty(numbers.shape)
        trust[:] = np.broadcast_to(confidence, X.shape).T
        trust[np.isnan(numbers)] = 0
        for start in range(0, len(X), _BLOCK):
            rows = slice(start, start + _BLOCK)
            degrees = np.empty((starts[-1], len(X[rows])))
            for m, (levels, _) in enumerate(columns):
                own, trusted = degrees[starts[m] : starts[m + 1]], trust[m, rows]
                inference.match(levels, numbers[m, rows], trusted, own)
                if X.dtype == object:
                    stated = np.broadcast_to(confidence, X.shape)[rows, m]
                    for row, cell in enumerate(X[rows, m]):
                        if isinstance(cell, Mapping):
                            own[:, row] = stated[row] * self._shares(cell, levels, self.indicators[m])
                            trusted[row] = own[:, row].sum()
                if exponents[m] != 1:
                    own **= exponents[m]
                if conjunctive and not trusted.all():
                    own[:, trusted == 0] = 1  # A zero factor would silence every rule.
            certainty = trust[:, rows].sum(axis=0) / len(columns)
            yield rows, inference.activate(degrees, level_of, weights, conjunctive), certainty

    def _shares(self, reading: Mapping[Any, Any], levels: np.ndarray, name: str) -> np.ndarray:
        """Return the matching degrees of a doubtful reading or a distribution."""
        shares = np.zeros(len(levels))
        try:
            if set(reading) == {"value", "confidence"}:
                value, trust = np.array([reading["value"], reading["confidence"]], float)[:, None]
                inference.match(levels, value, trust, shares.reshape(-1, 1))
            else:
                for key, share in reading.items():
                    level = float(self.terms.get(name, {}).get(key, key))
                    shares[_position(level, levels)] += float(share)
        except (ValueError, TypeError):
            shares[:] = np.nan
        if not (shares.min() >= 0 and shares.sum() <= 1 + ROUNDING):
            raise InputError(
                say(
                    "An uncertain reading of '{name}' is a value with a confidence, or shares of at most 1 among "
                    "its reference values, {names}. Correct {reading}.",
                    name=name,
                    names=listing(in_digits(level, np.ptp(levels)) for level in levels),
                    reading=str(reading)[:80],
                ),
                "rows",
            )
        return shares / max(shares.sum(), 1)


def _position(level: float, levels: np.ndarray) -> int:
    """Find a reference value, which may have been rounded as `in_digits` does."""
    misses = np.abs(levels - level)
    if not misses.min() <= min(1e-4 * abs(level), 1e-2 * np.ptp(levels) or np.inf):
        raise ValueError("No such reference value")
    return int(misses.argmin())


def _by_indicator(X: np.ndarray) -> np.ndarray:
    """Return the readings as numbers (indicators, rows), NaN for an uncertain one."""
    numbers = np.require(plain_numbers(X).T, float, ["C", "W"])
    if np.isinf(numbers).any():
        raise InputError(say("Row {argmax} has an infinite reading.", argmax=np.isinf(numbers).any(axis=0).argmax()))
    return numbers
