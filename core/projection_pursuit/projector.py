"""The model: scale, weigh, and map through the curve."""

from typing import Self

import numpy as np
from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import Part, require_length
from riskmill.core.data.targets import Target
from riskmill.core.data.training import Training
from riskmill.core.data.trends import risk_signs
from riskmill.core.methods import Predictor, Scores, nearest_grade
from riskmill.core.numerics.magnitudes import in_digits, log_offset, skewness
from riskmill.core.projection_pursuit.curve import Shape, s_curve
from riskmill.core.result.messages import say

MOST_CONTRIBUTIONS, SKEWED = 30, 2.0


class Scaling(Part):
    """Maps each indicator to [0, 1], from its `safe` end to its `risky` one. A constant maps to 0.

    One that is `logged` is first taken as log(1 + (v - origin) / unit). Without `origins` and `units`, as log(1 + v).
    """

    logged: list[bool]
    origins: list[float] = []
    units: list[PositiveFloat] = []
    fills: list[float]
    safe: list[float]
    risky: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self.origins = self.origins or [0.0] * len(self.fills)
        self.units = self.units or [1.0] * len(self.fills)
        require_length(len(self.fills), "of the 'fills'", **dict(self))
        return self

    @classmethod
    def learn(cls, training: Training, X: np.ndarray, y: np.ndarray, log: str) -> Self:
        """Learn from a sample `X`, `y` of the training rows; the ends are those of all the rows."""
        indicators, X = training.encoder.indicators, training.encoder.fill(X)
        # The distance from a point or band is scaled from 0, even if no row is that near.
        ends = np.array([[each.low if each.label == each.name else 0, each.high] for each in indicators]).T
        numeric = np.array([not each.categories for each in indicators])
        logged = numeric & (ends[0] >= 0) & (log == "all")
        origins, units = np.zeros(len(indicators)), np.ones(len(indicators))
        for column in np.flatnonzero(numeric & (skewness(X) > SKEWED) & (log == "auto")):
            if offset := log_offset(X[:, column]):
                logged[column], origins[column], units[column] = True, ends[0, column], offset
        np.log1p((ends - origins) / units, out=ends, where=logged)
        safe, risky = np.where(risk_signs(indicators, X, y) > 0, ends, ends[::-1])
        fills = [each.typical for each in indicators]
        return cls(logged=logged.tolist(), origins=origins, units=units, fills=fills, safe=safe, risky=risky)

    def formula(self, column: int) -> str:
        """Write what is taken of an indicator's value v."""
        origin, unit = self.origins[column], self.units[column]
        if not self.logged[column]:
            return "v"
        height = f"(v {'−' if origin > 0 else '+'} {in_digits(abs(origin), unit)})" if origin else "v"
        return f"log(1 + {height})" if unit == 1 else f"log(1 + {height} / {unit:.4g})"

    def apply(self, X: np.ndarray) -> np.ndarray:
        B, span = np.where(np.isnan(X), self.fills, X), np.subtract(self.risky, self.safe)
        for column in np.flatnonzero(self.logged):
            B[:, column] = np.log1p(np.maximum(B[:, column] - self.origins[column], 0) / self.units[column])
        B -= self.safe
        B /= np.where(span, span, np.inf)
        return np.clip(B, 0, 1, out=B)


class Projector(Predictor):
    """Risk = floor + (top - floor) s((x - a) / (b - a)), where x is the weighted sum of the scaled indicators.

    With `grades`, a risk from 0 to 1 is cut into equal parts and any other is rounded.
    """

    indicators: list[str]
    scaling: Scaling
    weights: list[NonNegativeFloat]
    a: float
    b: float
    shape: Shape
    floor: float
    top: float
    grades: int

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.indicators), "of the 'indicators'", weights=self.weights, scaling=self.scaling.fills)
        if self.a >= self.b:
            raise ValueError("'a' must be below 'b'")
        if self.floor >= self.top:
            raise ValueError("'floor' must be below 'top'")
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        require_length(len(encoder.indicators), "indicator of the encoder", indicators=self.indicators)
        target.require_grades(self.grades, "grades")

    def risk_at(self, x: np.ndarray) -> np.ndarray:
        return self.floor + (self.top - self.floor) * s_curve((x - self.a) / (self.b - self.a), self.shape)

    def score(self, X: np.ndarray) -> Scores:
        parts = self.scaling.apply(X)
        parts *= self.weights
        x = parts.cumsum(axis=1)[:, -1].copy()  # Unlike sum, it adds in one order whatever the batch.
        risk = self.risk_at(x)
        columns: dict[str, np.ndarray] = {say("projection"): x}
        if len(self.indicators) <= MOST_CONTRIBUTIONS:
            columns |= {
                say("contribution of {name}", name=name): part
                for name, part in zip(self.indicators, parts.T, strict=True)
            }
        on_grades = risk * self.grades + 0.5 if self.top == 1 else risk
        return Scores(risk, grade=nearest_grade(on_grades, self.grades) if self.grades else None, columns=columns)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        """Use the curve's mean slope, so that a row on its flat ends still has drivers."""
        slope = (self.top - self.floor) / (self.b - self.a)
        return (self.scaling.apply(X) - self.scaling.apply(typical[None])) * (slope * self.array("weights"))
