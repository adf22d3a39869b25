"""Logistic regression as the reference for grades."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from riskmill.core.compare.ridge import NoSettings
from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import require_length
from riskmill.core.data.targets import Target
from riskmill.core.data.training import Training
from riskmill.core.evaluation.baselines import LOGISTIC_ROWS, fit_logistic
from riskmill.core.methods import Fit, Method, Scores
from riskmill.core.methods.additive import Additive
from riskmill.core.numerics import ordinal
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.plans import Plan, Round
from riskmill.core.result import Chart, Result
from riskmill.core.result.messages import say


class Logistic(Additive):
    """An ordinal logistic model of standardised features. Its prediction is the expected grade."""

    coefficients: list[float]
    intercepts: list[float] = Field(min_length=2)

    @property
    def fits_probabilities(self) -> bool:
        return True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.features.sources), "feature", coefficients=self.coefficients)
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        super().check_against(encoder, target)
        target.require_grades(len(self.intercepts), "intercepts")

    def score(self, X: np.ndarray) -> Scores:
        sums = np.ascontiguousarray(self.features.transform(X) * self.coefficients).sum(axis=1)
        probabilities = ordinal.probabilities(sums, self.array("intercepts"))
        return Scores(_expected(probabilities), probabilities.argmax(axis=1), probabilities)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        return without_rounding(super().effects(X, typical), 1)

    def terms(self, Z: np.ndarray) -> np.ndarray:
        return (Z * self.array("coefficients"))[:, :, None]

    def risk_from(self, sums: np.ndarray) -> np.ndarray:
        return _expected(ordinal.probabilities(sums[:, 0], self.array("intercepts")))


def _expected(probabilities: np.ndarray) -> np.ndarray:
    return (probabilities * np.arange(1, probabilities.shape[1] + 1)).sum(axis=1)


def plan(training: Training, settings: NoSettings, seed: int) -> Plan[Fit]:
    def fit() -> dict[str, object]:
        features, model = fit_logistic(training)
        return {"features": features.model_dump(), "coefficients": model.coefficients, "intercepts": model.intercepts}

    (fitted,) = yield Round([fit], say("Fitting"))
    model = Logistic(**fitted)
    chart = Chart.bars(
        "slopes", say("Slopes"), say("Log odds for one deviation"), model.features.names, model.coefficients
    )
    assert training.target
    return Fit(model, training.target, lambda: Result(charts=[chart]))


METHOD = Method(
    name="logistic",
    title=say("Logistic regression"),
    task="",
    about=say("A straight-line fit to the odds of each grade against the one below."),
    source=say("Agresti 2010, with the penalty after MacKay 1992."),
    settings=NoSettings,
    predictor=Logistic,
    seconds=lambda training, settings: min(len(training.y), LOGISTIC_ROWS) * training.width * 5e-7,
    plan=plan,
    suits=lambda training: bool(training.grades),
)
