"""What depends on the kind of a target: its metrics, calibration, decision rule, intervals or sets, and wording."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from riskmill.core.data.targets import Grades, Number, Target
from riskmill.core.evaluation import conformal, metrics
from riskmill.core.evaluation.conformal import Trust
from riskmill.core.methods import Scores, nearest_grade
from riskmill.core.methods.contract import Answers
from riskmill.core.result import Sheet
from riskmill.core.result.messages import say

K = TypeVar("K", Number, Grades)


@dataclass(frozen=True)
class Kind(ABC, Generic[K]):
    """How one kind of target is judged and told. `y` is always as methods fit it."""

    target: K

    @abstractmethod
    def answers(self, scores: Scores) -> Answers:
        """Return what is kept of a predictor's scores of held-out rows."""

    @abstractmethod
    def from_estimates(self, estimates: np.ndarray) -> Answers:
        """Answer from plain estimates of `y`."""

    @abstractmethod
    def naive(self, y: np.ndarray, rows: int) -> Answers:
        """Answer for that many rows from the training targets alone."""

    @property
    @abstractmethod
    def naive_label(self) -> str:
        """What those answers are."""

    @abstractmethod
    def columns(self, scores: Scores, trust: Trust | None) -> dict[str, np.ndarray]:
        """Return the columns that a scored row begins with."""

    def errors(self, answers: Answers, y: np.ndarray) -> np.ndarray:
        return answers["prediction"] - self.target.on_scale(y)

    def metrics(self, answers: Answers, y: np.ndarray) -> dict[str, float]:
        return metrics.of_numbers(answers["prediction"], self.target.on_scale(y))

    def calibrate(self, answers: Answers, y: np.ndarray) -> Trust:
        """Return what a model needs to give new rows an interval or a set."""
        misses = np.abs(self.errors(answers, y))
        return Trust(cv_rmse=metrics.rmse(misses), margin=conformal.threshold(misses))

    def plausible(self, scores: Scores, trust: Trust | None) -> dict[str, np.ndarray] | None:
        """Mark the rows for which each outcome is plausible, where outcomes come in sets."""
        return None

    def orientation(self) -> list[str]:
        """Return what every conclusion must say of which way risk runs."""
        return []

    def record(self, own: dict[str, float]) -> str:
        """Return what the verdict adds about these metrics, as the end of its sentence."""
        return ""

    def sheets(self, answers: Answers, y: np.ndarray) -> list[Sheet]:
        """Return further tables of held-out answers."""
        return []

    def _score_and_interval(self, scores: Scores, margin: float | None) -> dict[str, np.ndarray]:
        columns = {} if scores.score is None else {"score": scores.score}
        if margin is None and not scores.interval:
            return columns
        low, high = scores.interval or (scores.prediction, scores.prediction)
        margin = margin or 0
        ends = self.target.shown(low - margin), self.target.shown(high + margin)  # A scale may fall as risk rises.
        return columns | {"low": np.minimum(*ends), "high": np.maximum(*ends)}


class NumberKind(Kind[Number]):
    """A number gets an interval."""

    def answers(self, scores: Scores) -> Answers:
        return {"prediction": scores.prediction}

    def from_estimates(self, estimates: np.ndarray) -> Answers:
        return {"prediction": estimates}

    def naive(self, y: np.ndarray, rows: int) -> Answers:
        return {"prediction": np.full(rows, y.mean())}

    @property
    def naive_label(self) -> str:
        return say("the mean")

    def columns(self, scores: Scores, trust: Trust | None) -> dict[str, np.ndarray]:
        return {"prediction": scores.prediction} | self._score_and_interval(scores, trust.margin if trust else None)


class GradeKind(Kind[Grades]):
    """Grades get a decision and a set. Answers add the `grade`, from 0, and how strange each grade would be."""

    def answers(self, scores: Scores) -> Answers:
        prediction = self.target.shown(scores.prediction)
        return {"prediction": prediction, "grade": self._decide(scores), "strangeness": self._strangeness(scores)}

    def from_estimates(self, estimates: np.ndarray) -> Answers:
        return {"prediction": self.target.on_scale(estimates), "grade": nearest_grade(estimates, self._count)}

    def naive(self, y: np.ndarray, rows: int) -> Answers:
        mean, commonest = self.target.on_scale(y).mean(), np.bincount(_from_zero(y)).argmax()
        return {"prediction": np.full(rows, mean), "grade": np.full(rows, commonest)}

    @property
    def naive_label(self) -> str:
        return say("the mean and the commonest grade")

    def columns(self, scores: Scores, trust: Trust | None) -> dict[str, np.ndarray]:
        grade = np.array(self.target.grades, object)[self._decide(scores)]
        columns = {"prediction": self.target.shown(scores.prediction), "grade": grade}
        return columns | self._score_and_interval(scores, None)

    def metrics(self, answers: Answers, y: np.ndarray) -> dict[str, float]:
        return super().metrics(answers, y) | metrics.of_grades(answers["grade"], _from_zero(y))

    def calibrate(self, answers: Answers, y: np.ndarray) -> Trust:
        of_the_truth = answers["strangeness"][np.arange(len(y)), _from_zero(y)]
        return super().calibrate(answers, y).model_copy(update={"strangeness": conformal.threshold(of_the_truth)})

    def plausible(self, scores: Scores, trust: Trust | None) -> dict[str, np.ndarray] | None:
        if trust is None or trust.strangeness is None:
            return None
        conforming = self._strangeness(scores) <= trust.strangeness
        decided = np.arange(self._count) == self._decide(scores)[:, None]
        return dict(zip(self.target.grades, (conforming | decided).T, strict=True))

    def orientation(self) -> list[str]:
        safest, riskiest = self.target.grades[0], self.target.grades[-1]
        return [say("The riskiest grade is '{riskiest}', and the safest '{safest}'.", riskiest=riskiest, safest=safest)]

    def record(self, own: dict[str, float]) -> str:
        right, too_safe = own["cv_accuracy"], own["cv_too_safe"]
        return say("; {right:.0%} of grades were right and {too_safe:.0%} too safe", right=right, too_safe=too_safe)

    def sheets(self, answers: Answers, y: np.ndarray) -> list[Sheet]:
        grades, counts = self.target.grades, np.zeros((self._count, self._count), int)
        np.add.at(counts, (_from_zero(y), answers["grade"]), 1)
        predicted = {f"predicted_{n}": say("predicted {grade}", grade=grade) for n, grade in enumerate(grades, 1)}
        confusion = Sheet(
            key="confusion",
            title=say("Actual against predicted grades, on unseen rows"),
            columns={"actual": say("actual"), **predicted},
            rows=[[grade, *row] for grade, row in zip(grades, counts.tolist(), strict=True)],
        )
        return [confusion]

    @property
    def _count(self) -> int:
        return len(self.target.grades)

    def _decide(self, scores: Scores) -> np.ndarray:
        """Take the method's own grade, or else the one nearest to its prediction."""
        return nearest_grade(scores.prediction, self._count) if scores.grade is None else scores.grade

    def _strangeness(self, scores: Scores) -> np.ndarray:
        """Return how badly each grade would suit each row, (rows, grades)."""
        if scores.probabilities is not None:
            return 1 - scores.probabilities
        return np.abs(np.clip(scores.risk, 1, self._count)[:, None] - np.arange(1, self._count + 1))


def kind_of(target: Target) -> NumberKind | GradeKind:
    return GradeKind(target) if isinstance(target, Grades) else NumberKind(target)


def _from_zero(y: np.ndarray) -> np.ndarray:
    return y.astype(int) - 1
