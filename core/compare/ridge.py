"""Ridge regression as a reference."""

from typing import Self

import numpy as np
from pydantic import BaseModel, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.features import Features
from riskmill.core.data.parts import require_length
from riskmill.core.data.targets import Target
from riskmill.core.data.training import Training
from riskmill.core.methods import Fit, Method, Scores, nearest_grade
from riskmill.core.methods.additive import Additive
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.numerics.ridge import Ridge
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result import Chart, Result
from riskmill.core.result.messages import say

MOST_ROWS = 200_000


class NoSettings(BaseModel, extra="forbid"):
    """A reference is run one way."""


class Linear(Additive):
    coefficients: list[float]
    intercept: float
    grades: int

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.features.sources), "feature", coefficients=self.coefficients)
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        super().check_against(encoder, target)
        target.require_grades(self.grades, "grades")

    def score(self, X: np.ndarray) -> Scores:
        values = np.ascontiguousarray(self.features.transform(X) * self.coefficients).sum(axis=1) + self.intercept
        return Scores(values, grade=nearest_grade(values, self.grades) if self.grades else None)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        return without_rounding(super().effects(X, typical), np.abs(self.coefficients).max())

    def terms(self, Z: np.ndarray) -> np.ndarray:
        return (Z * self.array("coefficients"))[:, :, None]

    def risk_from(self, sums: np.ndarray) -> np.ndarray:
        """Leave out the intercept, which would cost small effects their digits."""
        return sums[:, 0]


def plan(training: Training, settings: NoSettings, seed: int) -> Plan[Fit]:
    X, y = training.sample(MOST_ROWS, seeded(seed))
    features = Features.learn(training.encoder, X)
    (fitted,) = yield Round([lambda: vars(Ridge.fit(features.transform(X), y))], say("Fitting"))
    model = Linear(features=features, grades=len(training.grades or ()), **fitted)
    chart = Chart.bars("slopes", say("Slopes"), say("Change for one deviation"), features.names, model.coefficients)
    assert training.target
    return Fit(model, training.target, lambda: Result(charts=[chart]))


METHOD = Method(
    name="ridge",
    title="Ridge regression",
    task="",
    about="A straight-line fit.",
    source="Hoerl and Kennard 1970.",
    settings=NoSettings,
    predictor=Linear,
    seconds=lambda training, settings: training.frame.size * 1e-7,
    plan=plan,
    suits=lambda training: not training.grades,
)
