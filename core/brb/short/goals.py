"""What rules are fitted to. A row's score is the sum of its rules' effects, each times its match."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class NumberGoal:
    """A standardised number, which is the score plus one intercept."""

    y: np.ndarray
    is_linear = True
    steps = np.ones(1)
    """How far each intercept moves with the score."""

    def start(self) -> np.ndarray:
        return np.array([self.y.mean()])

    def fitted(self, scores: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return scores + intercepts[0]

    def expected(self, fitted: np.ndarray) -> np.ndarray:
        return fitted

    def losses(self, fitted: np.ndarray) -> np.ndarray:
        return (self.y - fitted) ** 2 / 2

    def slopes(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's pull and weight."""
        return self.y - fitted, np.ones(len(fitted))

    def better_intercepts(self, scores: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        return intercepts


@dataclass(frozen=True)
class GradeGoal:
    """The share of each grade, (grades, rows). The log odds of a grade against the one below rise with the score.

    Each rule then multiplies the beliefs by factors of its own, which is Dempster's rule. Its methods are those of
    `NumberGoal`.
    """

    y: np.ndarray
    is_linear = False

    @cached_property
    def steps(self) -> np.ndarray:
        return np.arange(len(self.y), dtype=float)

    def start(self) -> np.ndarray:
        return np.log((self.y.sum(axis=1) + 0.3) / self.y.shape[1])

    def fitted(self, scores: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        logits = np.outer(self.steps, scores) + intercepts[:, None]
        weights = np.exp(logits - logits.max(axis=0))
        return weights / weights.sum(axis=0)

    def expected(self, fitted: np.ndarray) -> np.ndarray:
        return self.steps @ fitted

    def losses(self, fitted: np.ndarray) -> np.ndarray:
        return -(self.y * np.log(fitted + 1e-12)).sum(axis=0)

    def slopes(self, fitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mean = self.steps @ fitted
        return self.steps @ self.y - mean, np.maximum(self.steps**2 @ fitted - mean**2, 1e-9)

    def better_intercepts(self, scores: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        """Take a Newton step. With two grades, moving with the score is all that they can do."""
        if len(intercepts) == 2:
            return intercepts
        fitted = self.fitted(scores, intercepts)
        curvature = np.diag(fitted.sum(axis=1) + 0.1) - fitted @ fitted.T
        return intercepts + np.clip(np.linalg.solve(curvature, (self.y - fitted).sum(axis=1)), -2, 2)


Goal = NumberGoal | GradeGoal


def goal_of(y: np.ndarray) -> Goal:
    return NumberGoal(y) if y.ndim == 1 else GradeGoal(y)


def squared_errors(goal: Goal, fitted: np.ndarray) -> np.ndarray:
    return (goal.expected(fitted) - goal.expected(goal.y)) ** 2
