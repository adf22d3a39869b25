"""The model: warning levels as ordered cluster centres."""

import numpy as np

from riskmill.core.additive import Additive
from riskmill.core.early_warning.annealing import memberships, squared_distances
from riskmill.core.methods import Scores


class Levels(Additive):
    """Centres from the safest level to the riskiest.

    With a target, `means` is its mean in each level and `shares` the share of each of its grades, and the
    prediction is in its terms. Without, the prediction is the level.
    """

    centres: list[list[float]]
    temperature: float
    means: list[float] = []
    shares: list[list[float]] = []

    def score(self, X: np.ndarray) -> Scores:
        distances = squared_distances(self.features.transform(X), self.array("centres"))
        level, member = distances.argmin(axis=0), memberships(distances, self.temperature)
        columns = {"level": level + 1} | {f"membership {number}": each for number, each in enumerate(member, 1)}
        risk = self._risk(member)
        if not self.means:
            return Scores(level + 1.0, grade=level, score=risk, columns=columns)
        if not self.shares:
            return Scores(risk, columns=columns)
        chances = np.column_stack([_mixed(member, grade) for grade in self.array("shares").T])
        return Scores(risk, chances.argmax(axis=1), chances, columns=columns)

    def terms(self, Z: np.ndarray) -> np.ndarray:
        return (Z[:, :, None] - self.array("centres").T) ** 2

    def risk_from(self, sums: np.ndarray) -> np.ndarray:
        return self._risk(memberships(np.ascontiguousarray(sums.T), self.temperature))

    def _risk(self, member: np.ndarray) -> np.ndarray:
        return _mixed(member, self.array("means") if self.means else np.arange(1, len(member) + 1))


def _mixed(member: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.add.reduce([share * value for share, value in zip(member, values, strict=True)])
