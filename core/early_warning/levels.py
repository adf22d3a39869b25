"""The model: warning levels as ordered cluster centres."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import require_length, require_width
from riskmill.core.data.targets import Target
from riskmill.core.early_warning.annealing import memberships, squared_distances
from riskmill.core.methods import Scores
from riskmill.core.methods.additive import Additive
from riskmill.core.numerics.curves import Curves
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.result.messages import say

_Share = Annotated[float, Field(ge=0, le=1)]


class Levels(Additive):
    """Centres from the safest level to the riskiest.

    With a target, `means` is its mean in each level and `shares` the share of each of its grades, and the
    prediction is in its terms. Without, the prediction is the level.

    With `curves`, one for each feature, the centres lie on their sum: the risk index. Without, among the features.
    """

    centres: list[list[float]] = Field(min_length=1)
    temperature: PositiveFloat
    means: list[float] = []
    shares: list[Annotated[list[_Share], Field(min_length=1)]] = []
    curves: Curves | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.curves:
            require_length(len(self.features.sources), "feature", knots=self.curves.knots)
            require_width(1, "risk index", centres=self.centres)
        else:
            require_width(len(self.features.sources), "feature", centres=self.centres)
        if self.means or self.shares:
            require_length(len(self.centres), "of the 'centres'", means=self.means)
        if self.shares:
            require_length(len(self.centres), "of the 'centres'", shares=self.shares)
            require_width(len(self.shares[0]), "grade", shares=self.shares)
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        super().check_against(encoder, target)
        if self.means:
            target.require_grades(len(self.shares[0]) if self.shares else 0, "shares")
        else:
            target.require_grades(len(self.centres), "centres")

    def score(self, X: np.ndarray) -> Scores:
        distances = squared_distances(places(self.features.transform(X), self.curves), self.array("centres"))
        level, member = distances.argmin(axis=0), memberships(distances, self.temperature)
        columns: dict[str, np.ndarray] = {"level": level + 1} | {
            say("membership {number}", number=number): each for number, each in enumerate(member, 1)
        }
        risk = self._values[0] + self._above_safest(member)
        if not self.means:
            return Scores(level + 1.0, grade=level, score=risk, columns=columns)
        if not self.shares:
            return Scores(risk, columns=columns)
        chances = np.column_stack([_mixed(member, grade) for grade in self.array("shares").T])
        return Scores(risk, chances.argmax(axis=1), chances, columns=columns)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        return without_rounding(super().effects(X, typical), np.ptp(self._values))

    def terms(self, Z: np.ndarray) -> np.ndarray:
        if self.curves:
            return self.curves.at(Z)[:, :, None]
        return (Z[:, :, None] - self.array("centres").T) ** 2

    def risk_from(self, sums: np.ndarray) -> np.ndarray:
        """Leave out the safest level's value, which would cost small effects their digits."""
        distances = squared_distances(sums, self.array("centres")) if self.curves else np.ascontiguousarray(sums.T)
        return self._above_safest(memberships(distances, self.temperature))

    def _above_safest(self, member: np.ndarray) -> np.ndarray:
        return _mixed(member, self._values - self._values[0])

    @property
    def _values(self) -> np.ndarray:
        return self.array("means") if self.means else np.arange(1, len(self.centres) + 1)


def places(Z: np.ndarray, curves: Curves | None) -> np.ndarray:
    """Return where rows lie in the space that is clustered."""
    return curves.at(Z).sum(axis=1, keepdims=True) if curves else Z


def _mixed(member: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.add.reduce([share * value for share, value in zip(member, values, strict=True)])
