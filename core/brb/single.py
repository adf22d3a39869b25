"""Inference with one base of rules, which stands alone or is a layer among others."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from riskmill.core.brb import evidence, firing, spreadsheet
from riskmill.core.brb.firing import Readings
from riskmill.core.brb.rules import Rules
from riskmill.core.data.encoder import Encoder, plain_numbers
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.targets import Target
from riskmill.core.errors import plain_interruptions
from riskmill.core.methods import Scores
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.result import Sheet
from riskmill.core.result.messages import counted, joined, render, say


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

    def scores(self, graded: bool, beyond: np.ndarray) -> Scores:
        """Return these as a predictor's scores. Among grades, the ignorance is shared equally."""
        shared = self.beliefs + self.ignorance[:, None] / self.beliefs.shape[1] if graded else None
        return Scores(
            self.prediction,
            grade=None if shared is None else shared.argmax(axis=1),
            probabilities=shared,
            interval=(self.low, self.high),
            flags={say("no rule fires"): self.ignorance == 1},
            beyond=beyond,
        )


class SingleBase(Rules):
    """Reasons with rules and puts them into words. `RuleBase` describes the fields."""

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
        return self.conclude(Readings.of(self.indicators, X, confidence))

    def conclude(self, readings: Readings) -> Inference:
        """Combine the rules that checked readings fire."""
        beliefs, utilities = np.array(self.beliefs), np.array(self.utilities)
        combined = np.empty((len(utilities) + 1, len(readings.X)))
        for rows, activation, certainty in firing.in_blocks(self, readings):
            combined[:, rows] = evidence.normalise(evidence.products(activation, beliefs, certainty))
        # Not a matrix product: BLAS rounds a row differently depending on its place in the batch.
        lowest, ignorance = utilities.min(), combined[-1]
        low = lowest + sum(u * belief for u, belief in zip(utilities - lowest, combined, strict=False))
        return Inference(combined[:-1].T, ignorance, low, low + ignorance * np.ptp(utilities))

    @plain_interruptions()
    def activation(self, X: Any, confidence: Any = 1.0) -> np.ndarray:
        """Return the share of each rule in each row's answer, (rows, rules)."""
        return firing.at_once(self, Readings.of(self.indicators, X, confidence))[0].T

    def score(self, X: np.ndarray) -> Scores:
        return self.infer(X).scores(bool(self.grades), self.beyond(X))

    def beyond(self, X: np.ndarray) -> np.ndarray:
        """Mark the readings that lie outside the reference values, if any rule names their indicator."""
        numbers, (low, high) = plain_numbers(X), np.transpose([levels[[0, -1]] for levels in self.levels()])
        return ((numbers < low) | (numbers > high)) & ~np.isnan(self.conditions()).all(axis=0)

    def from_zero(self) -> Self:
        """Count utilities from the lowest, so that small effects keep their digits."""
        return self.model_copy(update={"utilities": np.subtract(self.utilities, min(self.utilities)).tolist()})

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        return without_rounding(Rules.effects(self.from_zero(), X, typical), np.ptp(self.utilities))

    def explain(self, X: np.ndarray, encoder: Encoder, target: Target) -> list[dict[str, Any]]:
        return self.reasons(Readings.of(self.indicators, X), encoder.indicators, target.name)

    def reasons(
        self, readings: Readings, indicators: Sequence[Indicator], target: str, first: int = 1
    ) -> list[dict[str, Any]]:
        """Return each row's beliefs and the rules that fired, which are numbered from `first`."""
        found, shares, grades = self.conclude(readings), firing.at_once(self, readings)[0].T, self.grade_names()
        sentences = {k: self.sentence(int(k), indicators, target) for k in np.flatnonzero(shares.any(axis=0))}
        return [
            {
                "rules": [
                    {"rule": int(k) + first, "weight": float(share[k]), "says": render(sentences[k])}
                    for k in np.argsort(-share, kind="stable")[: np.count_nonzero(share)]
                ],
                "beliefs": dict(zip(grades, beliefs.tolist(), strict=True)),
                "ignorance": float(ignorance),
            }
            for share, beliefs, ignorance in zip(shares, found.beliefs, found.ignorance, strict=True)
        ]

    def tables(self, encoder: Encoder, target: Target) -> list[Sheet]:
        said = [self.sentence(k, encoder.indicators, target.name) for k in range(self.n_rules)]
        return [in_words(self.weights, said), spreadsheet.to_sheet(self, encoder.indicators)]

    def sentence(self, rule: int, indicators: Sequence[Indicator], target: str) -> str:
        """Say a rule, counted from 0, in IF-THEN words and the table's units."""
        conditions = []
        for indicator, value in zip(indicators, self.references[rule], strict=True):
            if value is None:
                continue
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


def in_words(weights: Sequence[float], sentences: Sequence[str]) -> Sheet:
    """List rules by number, with their weights."""
    return Sheet(
        key="rules_in_words",
        title=counted("The {count} rule", "The {count} rules", len(weights)),
        columns={"rule": say("rule"), "weight": say("weight"), "says": say("says")},
        rows=[[number, *rule] for number, rule in enumerate(zip(weights, sentences, strict=True), 1)],
    )
