"""Grades get probabilities, the decision that costs least, and a set that holds the true grade."""

from dataclasses import replace
from typing import Any, Self

import numpy as np

from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.evaluation import baselines, charts, conformal, grade_sheets, metrics
from riskmill.core.evaluation.conformal import Trust
from riskmill.core.evaluation.grade_verdict import Record, broken_promises
from riskmill.core.evaluation.kind import Kind, Trial
from riskmill.core.evaluation.odds import Link, Odds, decide
from riskmill.core.methods import Scores, Variant, nearest_grade
from riskmill.core.methods.contract import Answers
from riskmill.core.plans import seeded
from riskmill.core.result import Chart, Sheet
from riskmill.core.result.messages import say

_MOST_TRAINING_ROWS = 50_000


class GradeKind(Kind[Grades]):
    """Answers hold the `grade`, from 0, and with `odds` the `probabilities` (rows, grades)."""

    rival, criterion = "logistic", "brier"

    def answers(self, scores: Scores, X: np.ndarray) -> Answers:
        if self.odds is None:
            return self._without_odds(scores)
        link = self.odds.link
        probabilities = link.probabilities(scores.risk) if link else np.asarray(scores.probabilities)
        return self._with_probabilities(scores, probabilities, self.odds.decide(probabilities))

    def calibrated(self, variant: Variant) -> tuple[Self, Answers]:
        """Each fold's probabilities and decisions come from the link and the shares of the other folds."""
        assert variant.held_out
        scores, folds, y = variant.held_out.scores, variant.held_out.folds, variant.training.y
        actual = _from_zero(y)
        kind = replace(self, odds=self._odds(variant, scores, actual))
        probabilities, decided = np.empty((len(y), self._count)), np.empty(len(y), int)
        for own in (folds == fold for fold in np.unique(folds)):
            if scores.probabilities is not None and _has_probabilities(variant):
                probabilities[own] = scores.probabilities[own]
            else:
                link = Link.fit(scores.risk[~own], actual[~own], self._count)
                probabilities[own] = link.probabilities(scores.risk[own])
            decided[own] = decide(probabilities[own], self._shares(y[~own]), variant.training.miss_cost)

        promised = self._promise(kind._with_probabilities(scores, probabilities, decided), y)
        promised["events"] = float(np.count_nonzero(actual == self._count - 1))
        cutoffs = [conformal.cutoff(probabilities[actual == grade, grade]) for grade in range(self._count)]
        kind = replace(kind, trust=Trust(cv_rmse=promised["rmse"], margin=0, cutoffs=cutoffs, promised=promised))
        return kind, kind._with_probabilities(scores, probabilities, decided)

    def unvalidated(self, variant: Variant) -> Self:
        X, y = variant.training.sample(_MOST_TRAINING_ROWS, seeded(0))
        return replace(self, odds=self._odds(variant, variant.predictor.score(X), _from_zero(y)))

    def baselines(self, seen: Training, X: np.ndarray) -> dict[str, Answers]:
        shares, line, probabilities = self._shares(seen.y), baselines.ridge(seen, X), baselines.logistic(seen, X)
        values = self.target.on_scale(np.arange(1.0, self._count + 1))
        return {
            "baseline": {
                "prediction": np.full(len(X), shares @ values),
                "grade": np.full(len(X), shares.argmax()),
                "probabilities": np.tile(shares, (len(X), 1)),
            },
            "ridge": {"prediction": self.target.on_scale(line), "grade": nearest_grade(line, self._count)},
            "logistic": {
                "prediction": probabilities @ values,
                "grade": decide(probabilities, shares, seen.miss_cost),
                "probabilities": probabilities,
            },
        }

    @property
    def baseline_labels(self) -> dict[str, str]:
        return {"baseline": say("the commonest grade"), "logistic": say("logistic regression")}

    def columns(self, answers: Answers) -> dict[str, Any]:
        columns = {"prediction": answers["prediction"], "grade": np.array(self.target.grades, object)[answers["grade"]]}
        if "probabilities" in answers:
            columns["probability"] = answers["probabilities"][:, -1]
        return columns | {name: answers[name] for name in ("score", "low", "high") if name in answers}

    def plausible(self, answers: Answers) -> dict[str, np.ndarray] | None:
        return self._by_grade(answers["plausible"]) if "plausible" in answers else None

    def probabilities(self, answers: Answers) -> dict[str, np.ndarray]:
        return self._by_grade(answers["probabilities"]) if "probabilities" in answers else {}

    def output(self, answers: Answers) -> np.ndarray:
        return answers["grade"]

    def output_cuts(self, output: np.ndarray) -> list[float]:
        return list(map(float, range(self._count - 1)))

    def output_names(self, cuts: list[float]) -> list[str]:
        return [say("'{name}'", name=grade) for grade in self.target.grades]

    def metrics(self, answers: Answers, y: np.ndarray) -> dict[str, float]:
        actual = _from_zero(y)
        figures = super().metrics(answers, y)
        figures |= metrics.of_decisions(metrics.confusion(answers["grade"], actual, self._count))
        if "probabilities" not in answers:
            return figures
        figures["brier"] = float(self.losses(answers, y).mean())
        roc = metrics.roc_of(answers["probabilities"], actual)
        return figures | (roc.figures() if roc else {})

    def losses(self, answers: Answers, y: np.ndarray) -> np.ndarray:
        return metrics.brier_losses(answers["probabilities"], _from_zero(y))

    def criterion_of(self, mean_loss: np.ndarray) -> np.ndarray:
        return mean_loss

    def has_learned(self, trial: Trial) -> bool:
        return self._record(trial).has_learned

    def verdict(self, trial: Trial) -> str:
        return self._record(trial).verdict()

    def account(self, trial: Trial) -> str:
        return self._record(trial).account()

    def sheets(self, trial: Trial) -> list[Sheet]:
        assert self.odds
        return grade_sheets.sheets(self.target.grades, self.odds, trial)

    def charts(self, trial: Trial) -> list[Chart]:
        found = charts.of_grades(self.target.grades, trial)
        if self._count > 2:
            found.append(charts.against_actual(self.target, trial.where.within, trial.y, trial.answers["prediction"]))
        return found

    def orientation(self) -> list[str]:
        safest, riskiest = self.target.grades[0], self.target.grades[-1]
        return [say("The riskiest grade is '{riskiest}', and the safest '{safest}'.", riskiest=riskiest, safest=safest)]

    def notices(self) -> list[str]:
        if self.odds and self.odds.link and self.trust is None:
            return [say("The probabilities were fitted to the training rows, so they may be too sure.")]
        return []

    def notices_on_folds(self, y: np.ndarray, folds: np.ndarray) -> list[str]:
        if len(np.unique(folds[y == self._count])) != 1:
            return []
        words = say(
            "Every row of '{grade}' lies in one fold, so the model that judged it had seen none. The figures for that "
            "grade say little: add more such rows, from other groups or times.",
            grade=self.target.grades[-1],
        )
        return [words]

    def doubts(self, answers: Answers, y: np.ndarray) -> list[str]:
        assert self.trust
        if "probabilities" not in answers:
            return super().doubts(answers, y)
        return broken_promises(self.target.grades, self.trust.promised, answers["probabilities"], _from_zero(y))

    def telling_rows(self, y: np.ndarray) -> int:
        """A rare grade's rows tell only as much as a table in which they are half."""
        events = int(np.count_nonzero(y == self._count))
        return 2 * min(events, len(y) - events)

    @property
    def _count(self) -> int:
        return len(self.target.grades)

    def _by_grade(self, values: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.target.grades, values.T, strict=True))

    def _shares(self, y: np.ndarray) -> np.ndarray:
        return np.bincount(_from_zero(y), minlength=self._count) / len(y)

    def _odds(self, variant: Variant, scores: Scores, actual: np.ndarray) -> Odds:
        training = variant.training
        # Grades that follow from an expert's scale are the answer itself, and no guess at an outcome.
        is_rule = not variant.learned or training.labelled_by_method
        return Odds(
            link=None if _has_probabilities(variant) else Link.fit(scores.risk, actual, self._count),
            shares=self._shares(training.y),
            miss_cost=training.miss_cost,
            decides=not is_rule or training.miss_cost is not None,
        )

    def _with_probabilities(self, scores: Scores, probabilities: np.ndarray, decided: np.ndarray) -> Answers:
        assert self.odds
        answers = self._plain(scores) | {"probabilities": probabilities}
        values = self.target.on_scale(np.arange(1.0, self._count + 1))
        answers["prediction"] = np.clip(answers["prediction"], values.min(), values.max())
        if self.odds.decides:
            answers["grade"] = decided
        if self.trust and self.trust.cutoffs:
            answers["plausible"] = (probabilities >= self.trust.cutoffs) | self._is_decided(answers)
        return answers

    def _without_odds(self, scores: Scores) -> Answers:
        """Answer for a model that had no outcomes to learn from, or that was stored in format 1."""
        answers = self._plain(scores)
        if self.trust is None or self.trust.strangeness is None:
            return answers
        if scores.probabilities is not None:
            strangeness = 1 - scores.probabilities
        else:
            strangeness = np.abs(np.clip(scores.risk, 1, self._count)[:, None] - np.arange(1, self._count + 1))
        return answers | {"plausible": (strangeness <= self.trust.strangeness) | self._is_decided(answers)}

    def _plain(self, scores: Scores) -> Answers:
        """Return the method's own answers. An interval shows only where ignorance has opened one."""
        grade = nearest_grade(scores.prediction, self._count) if scores.grade is None else scores.grade
        answers = {"prediction": self.target.shown(scores.prediction), "grade": grade}
        if scores.score is not None:
            answers["score"] = scores.score
        if scores.interval:
            low, high = np.sort([self.target.shown(end) for end in scores.interval], axis=0)  # A scale may fall.
            is_open = high - low > 1e-9 * np.abs(high)
            answers |= {"low": np.where(is_open, low, np.nan), "high": np.where(is_open, high, np.nan)}
        return answers

    def _is_decided(self, answers: Answers) -> np.ndarray:
        return np.arange(self._count) == answers["grade"][:, None]

    def _record(self, trial: Trial) -> Record:
        actual = _from_zero(trial.y)
        return Record(
            target=self.target,
            where=trial.where.opening,
            counts=metrics.confusion(trial.answers["grade"], actual, self._count),
            roc=metrics.roc_of(trial.answers["probabilities"], actual),
            advantage=self._advantage(trial, "baseline"),
            over_rival=self._advantage(trial, trial.rival) if trial.rival else None,
            beats_constant=self.losses(trial.answers, trial.y).mean() < _loss_of_shares(actual, self._count),
            is_priced=bool(self.odds and self.odds.miss_cost),
        )


def _has_probabilities(variant: Variant) -> bool:
    return variant.learned and variant.predictor.fits_probabilities


def _loss_of_shares(actual: np.ndarray, grades: int) -> float:
    """Return the Brier score of giving every row the grades' shares among these rows."""
    shares = np.bincount(actual, minlength=grades) / len(actual)
    return float(shares @ metrics.brier_losses(np.tile(shares, (grades, 1)), np.arange(grades)))


def _from_zero(y: np.ndarray) -> np.ndarray:
    return y.astype(int) - 1
