"""Connection degrees and grades."""

from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, NonNegativeFloat, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import require_length, require_width
from riskmill.core.data.targets import Target
from riskmill.core.errors import InputError
from riskmill.core.methods import Predictor, Scores
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.result.messages import say

TIED = 1e-12
_TIE_FLAGS = {"lower": say("tied grades; the lower was taken"), "higher": say("tied grades; the higher was taken")}


class Grader(Predictor):
    """Grades rows by their weighted connection degree with each grade.

    `boundaries` (indicators, grades + 1) run from the safest end to the riskiest.
    """

    indicators: list[str]
    boundaries: list[list[float]]
    weights: list[NonNegativeFloat]
    grades: list[str] = Field(min_length=1)
    rule: Literal["maximum", "confidence"]
    confidence: float = Field(gt=0, le=1)
    ties: Literal["lower", "higher"]
    clip: bool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(
            len(self.indicators), say("of the 'indicators'"), boundaries=self.boundaries, weights=self.weights
        )
        require_width(len(self.grades) + 1, say("end of the 'grades'"), boundaries=self.boundaries)
        if not any(self.weights):
            raise ValueError(say("One of the 'weights' must be above 0"))
        for number, ends in enumerate(self.boundaries):
            if ends[0] == ends[-1] or ends != sorted(ends, reverse=ends[0] > ends[-1]):
                raise ValueError(say("'boundaries.{number}' must all rise or all fall", number=number))
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        require_length(len(encoder.indicators), say("indicator of the encoder"), indicators=self.indicators)
        target.require_grades(len(self.grades), "grades")

    def positions(self, X: np.ndarray) -> np.ndarray:
        """Place each score on the scale of grades: grade j, from 1, spans j - 1 to j."""
        positions = np.empty(X.shape, order="F")
        for column, ends in enumerate(self.boundaries):
            sign = np.sign(ends[-1] - ends[0])
            positions[:, column] = np.interp(sign * X[:, column], sign * np.array(ends), np.arange(len(ends)))
        return positions

    def beyond(self, X: np.ndarray) -> np.ndarray:
        """Mark the scores that lie outside their boundaries."""
        return (np.min(self.boundaries, axis=1) > X) | (np.max(self.boundaries, axis=1) < X)

    def check_rows(self, X: np.ndarray, places: pd.Index) -> None:
        if self.clip or not (beyond := self.beyond(X)).any():
            return
        row, column = np.argwhere(beyond)[0]
        ends, number = self.boundaries[column], places[row]
        place = say("Column {number}", number=number) if places.name == "column" else say("Row {row}", row=number)
        raise InputError(
            say(
                "{place}: {value:.15g} is outside the boundaries of '{name}', "
                "{safe:.15g} to {risky:.15g}. Correct the cell, widen the boundaries, or set clip.",
                place=place,
                value=X[row, column],
                name=self.indicators[column],
                safe=ends[0],
                risky=ends[-1],
            ),
            "params.boundaries",
        )

    def degrees(self, position: np.ndarray) -> np.ndarray:
        """Return one indicator's degrees (grades, rows): 1 within a grade, falling to -1 across its neighbours."""
        distance = np.abs(position - (np.arange(len(self.grades)) + 0.5)[:, None])
        return np.nan_to_num(np.clip(2 - 2 * distance, -1, 1), copy=False)

    def sums(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weighted sums of the degrees (grades, rows), and of the weights of the scores present."""
        sums, present = np.zeros((len(self.grades), len(positions))), np.zeros(len(positions))
        for start in range(0, len(positions), 4096):
            rows = slice(start, start + 4096)
            for weight, position in zip(self.weights, positions[rows].T, strict=True):
                sums[:, rows] += weight * self.degrees(position)
                present[rows] += weight * ~np.isnan(position)
        return sums, present

    def choose(self, sums: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each row's grade from 0, whether it is tied, and its totals. With no score it gets the middle."""
        totals = sums / np.where(present > 0, present, 1)
        best = totals >= totals.max(axis=0) - TIED
        if self.rule == "confidence":
            cumulative_share = (totals + 1).cumsum(axis=0) / (totals + 1).sum(axis=0)
            grade = (cumulative_share >= self.confidence - TIED).argmax(axis=0)
        elif self.ties == "lower":
            grade = best.argmax(axis=0)
        else:
            grade = len(best) - 1 - best[::-1].argmax(axis=0)
        tied = (best.sum(axis=0) > 1) & (present > 0) & (self.rule == "maximum")
        return np.where(present > 0, grade, len(best) // 2), tied, totals

    def score(self, X: np.ndarray) -> Scores:
        sums, present = self.sums(self.positions(X))
        grade, tied, totals = self.choose(sums, present)
        shares = (totals + 1) / sum(totals + 1)
        return Scores(
            grade + 1.0,
            grade=grade,
            score=np.add.reduce([number * share for number, share in enumerate(shares, 1)]),
            columns={say("degree {grade}", grade=name): total for name, total in zip(self.grades, totals, strict=True)},
            flags={_TIE_FLAGS[self.ties]: tied, say("no score to grade by"): present == 0},
            beyond=self.beyond(X),
        )

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Return each score's weighted distance, in grades, from the middle of the scale."""
        return without_rounding(np.nan_to_num(self.positions(X) - len(self.grades) / 2) * self.weights, 1)
