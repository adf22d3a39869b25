"""A number gets an interval, which is wider where the model's errors were larger."""

from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from scipy.special import bdtr

from riskmill.core.data.targets import Number
from riskmill.core.data.training import Training
from riskmill.core.evaluation import baselines, charts, conformal, spread
from riskmill.core.evaluation.conformal import COVERAGE, Trust
from riskmill.core.evaluation.kind import CLEAR_ADVANTAGE, Kind, Trial
from riskmill.core.methods import Scores, Variant
from riskmill.core.methods.contract import Answers
from riskmill.core.result import Chart
from riskmill.core.result.messages import say, sentences

SMALLEST_GAIN, ABOUT_EQUAL = 0.01, 0.07


class NumberKind(Kind[Number]):
    rival, criterion = "ridge", "rmse"

    def answers(self, scores: Scores, X: np.ndarray) -> Answers:
        answers = {"prediction": scores.prediction}
        if self.trust is None:
            return answers | (dict(zip(("low", "high"), scores.interval, strict=True)) if scores.interval else {})
        prediction = self._bounded(scores.prediction)
        margin = self.trust.margin * spread.size_of(self.trust.factors, prediction, X)
        low, high = map(self._bounded, scores.interval or (prediction, prediction))
        return {"prediction": prediction, "low": self._bounded(low - margin), "high": self._bounded(high + margin)}

    def calibrated(self, variant: Variant) -> tuple[Self, Answers]:
        assert variant.held_out
        scores, X, y = variant.held_out.scores, variant.training.X, variant.training.y
        bounds = spread.bounds_of(y)
        prediction = np.clip(scores.prediction, *bounds)
        misses = np.abs(prediction - y)
        factors = spread.learn_factors(misses, prediction, X, COVERAGE)
        trust = Trust(
            cv_rmse=np.sqrt(np.mean(misses**2)),
            margin=conformal.threshold(misses / spread.size_of(factors, prediction, X)),
            factors=factors,
            bounds=bounds,
            coverage=conformal.coverage(len(y)),
        )
        kind = replace(self, trust=trust)
        answers = kind.answers(scores, X)
        trust.promised = self._promise(answers, y)
        return kind, answers

    def baselines(self, seen: Training, X: np.ndarray) -> dict[str, Answers]:
        line = np.clip(baselines.ridge(seen, X), *spread.bounds_of(seen.y))
        return {"baseline": {"prediction": np.full(len(X), seen.y.mean())}, "ridge": {"prediction": line}}

    @property
    def baseline_labels(self) -> dict[str, str]:
        return {"baseline": say("the mean"), "ridge": say("ridge regression")}

    def columns(self, answers: Answers) -> dict[str, Any]:
        columns = dict(answers)
        if self.trust and self.trust.coverage < COVERAGE:
            columns["coverage"] = np.full(len(answers["prediction"]), self.trust.coverage)
        return columns

    def output(self, answers: Answers) -> np.ndarray:
        return answers["prediction"]

    def output_cuts(self, output: np.ndarray) -> list[float]:
        return np.unique(np.quantile(output, [0.2, 0.4, 0.6, 0.8])).tolist()

    def output_names(self, cuts: list[float]) -> list[str]:
        between = [say("from {low:.4g} to {high:.4g}", low=low, high=high) for low, high in pairwise(cuts)]
        return [say("up to {high:.4g}", high=cuts[0]), *between, say("over {low:.4g}", low=cuts[-1])]

    def metrics(self, answers: Answers, y: np.ndarray) -> dict[str, float]:
        figures = super().metrics(answers, y)
        if "low" in answers and (answers["low"] < answers["high"]).any():
            figures["coverage"] = float(np.mean((answers["low"] <= y) & (y <= answers["high"])))
        return figures

    def has_learned(self, trial: Trial) -> bool:
        own, naive = self._errors(trial)
        return self._advantage(trial, "baseline") >= CLEAR_ADVANTAGE and own <= (1 - SMALLEST_GAIN) * naive

    def account(self, trial: Trial) -> str:
        return say(
            "{where} its prediction of {target} is off by {own:.3g} on average; always predicting the mean would "
            "be off by {naive:.3g}.",
            where=trial.where.opening,
            target=self.target.name,
            own=self.metrics(trial.answers, trial.y)["mae"],
            naive=self.metrics(trial.baselines["baseline"], trial.y)["mae"],
        )

    def verdict(self, trial: Trial) -> str:
        own, naive = self._errors(trial)
        if not self.has_learned(trial):
            judgement = say(
                "Nothing was learned that can be relied on: its RMSE ({own:.3g}) is not clearly below that of the "
                "mean ({naive:.3g}).",
                own=own,
                naive=naive,
            )
        else:
            judgement = say(
                "The model has learned something: its RMSE ({own:.3g}) is {gain:.0%} below that of the mean{rival}.",
                own=own,
                gain=1 - own / naive,
                rival=self._against_rival(trial, own),
            )
        return sentences(self.account(trial), judgement)

    def charts(self, trial: Trial) -> list[Chart]:
        return [charts.against_actual(self.target, trial.where.within, trial.y, trial.answers["prediction"])]

    def notices(self) -> list[str]:
        if self.trust is None or self.trust.coverage >= COVERAGE:
            return []
        words = say(
            "With so few rows, an interval holds the true value only {coverage:.0%} of the time, not 90%.",
            coverage=self.trust.coverage,
        )
        return [words]

    def doubts(self, answers: Answers, y: np.ndarray) -> list[str]:
        assert self.trust
        doubts, held = super().doubts(answers, y), self.metrics(answers, y).get("coverage", 1)
        # A validation's own luck leaves the true coverage some points off.
        is_rare = bdtr(round(held * len(y)), len(y), self.trust.coverage - 0.08) < 0.005
        if is_rare:
            doubts.append(
                say(
                    "Its intervals hold {held:.0%} of the outcomes, where {promised:.0%} was promised.",
                    held=held,
                    promised=self.trust.coverage,
                )
            )
        return doubts

    def _bounded(self, values: np.ndarray) -> np.ndarray:
        assert self.trust
        return np.clip(values, *self.trust.bounds)

    def _errors(self, trial: Trial) -> tuple[float, float]:
        """Return the RMSE of the model, and that of the mean."""
        own, naive = (self.metrics(each, trial.y)["rmse"] for each in (trial.answers, trial.baselines["baseline"]))
        # On blocks of rows, the other folds' mean can be a far worse guess than the overall one.
        return own, min(naive, float(trial.y.std())) if own >= trial.y.std() > 0 else naive

    def _against_rival(self, trial: Trial, own: float) -> str:
        if trial.rival is None:
            return ""
        rival = self.metrics(trial.baselines[trial.rival], trial.y)["rmse"]
        against = say("about")
        if abs(own - rival) > ABOUT_EQUAL * rival:
            against = say("below") if own < rival else say("above")
        return say(", and {against} that of a straight-line fit ({rival:.3g})", against=against, rival=rival)
