"""Ranking the methods, and recommending one."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskmill.core import trust
from riskmill.core.encoding import Training
from riskmill.core.errors import listing
from riskmill.core.methods import REFERENCES, Fit, Method
from riskmill.core.result import Chart, Child, Result, Sheet
from riskmill.core.validation import HeldOut


@dataclass(frozen=True)
class Entry:
    """A method that ran."""

    method: Method[Any]
    params: dict[str, Any]
    fit: Fit
    held_out: HeldOut
    metrics: dict[str, float]

    @classmethod
    def of(
        cls, method: Method[Any], params: dict[str, Any], fit: Fit, held_out: HeldOut, y: np.ndarray, seconds: float
    ) -> "Entry":
        answers, folds = held_out.answers, held_out.folds
        by_fold = np.sqrt(np.bincount(folds, (answers["prediction"] - y) ** 2) / np.bincount(folds))
        more = {
            "cv_rmse_se": by_fold.std(ddof=1) / np.sqrt(len(by_fold)),
            "model_size": _numbers_in(fit.predictor.model_dump(exclude={"features", "scaling"})),
            "cpu_seconds": seconds,
        }
        return cls(method, params, fit, held_out, trust.figures(answers["prediction"], answers.get("grade"), y) | more)

    @property
    def error(self) -> float:
        return self.metrics["cv_rmse"]


def _numbers_in(value: Any) -> int:
    if isinstance(value, dict):
        return sum(map(_numbers_in, value.values()))
    return int(np.size(value)) if value and np.asarray(value).dtype.kind == "f" else 0


def recommend(entries: list[Entry]) -> Entry:
    """Return the smallest model within one standard error of the best."""
    best = min(entries, key=lambda entry: entry.error)
    close = [entry for entry in entries if entry.error <= best.error + best.metrics["cv_rmse_se"]]
    return min(close, key=lambda entry: (entry.metrics["model_size"], entry.error))


def _advice(chosen: Entry, best: Entry) -> str:
    if chosen is best:
        why = "the most accurate"
    else:
        why = f"the simplest within one standard error of the best, {best.method.name} ({best.error:.3g})"
    return f"Use {chosen.method.name} (RMSE {chosen.error:.3g}): of the methods that finished, it is {why}."


def _against_references(ranked: list[Entry]) -> list[str]:
    best = ranked[0].method
    finished = [entry.method.name for entry in ranked if entry.method.name not in REFERENCES]
    if not finished:
        return ["No risk method finished, so only the references were compared."]
    if best.name in REFERENCES:
        return [f"A reference wins: {best.title.lower()} beats {listing(finished)} on this table."]
    return []


def _absent(failed: dict[str, str], skipped: dict[str, str]) -> list[str]:
    names = [f"{name} (failed)" for name in failed] + [f"{name} (not run)" for name in skipped]
    return [f"This says nothing of {', '.join(names)}."] if names else []


def describe(training: Training, entries: list[Entry], failed: dict[str, str], skipped: dict[str, str]) -> Result:
    """Put the leaderboard in front of the recommended method's own result."""
    ranked = sorted(entries, key=lambda entry: entry.error)
    chosen = recommend(entries)
    result = chosen.fit.describe()
    result.summary[:0] = [_advice(chosen, ranked[0]), *_against_references(ranked), *_absent(failed, skipped)]
    result.notices += [f"{name} failed: {error}" for name, error in failed.items()]
    result.notices.append("The chosen model's error is slightly flattering, as it was chosen by that error.")
    result.metrics, result.front = dict(chosen.metrics), []
    columns = {"cv_rmse": "RMSE", "cv_rmse_se": "standard error", "cv_mae": "MAE", "cv_r2": "R²"}
    columns |= {"cv_accuracy": "accuracy", "cv_too_safe": "rated too safe"} if training.grades else {}
    columns |= {"model_size": "numbers in the model", "cpu_seconds": "CPU s"}
    rows: list[list[int | float | str | None]] = [
        [
            entry.method.name,
            *(entry.metrics.get(name) for name in columns),
            "recommended" if entry is chosen else "reference" * (entry.method.name in REFERENCES),
        ]
        for entry in ranked
    ]
    remarks = {name: f"failed: {error}" for name, error in failed.items()} | {
        name: f"not run: {why}" for name, why in skipped.items()
    }
    rows += [[name, *[None] * len(columns), remark] for name, remark in remarks.items()]
    note = "On rows each model did not see, with the same folds for all. CPU time covers every fold."
    result.tables.insert(
        0,
        Sheet(
            key="leaderboard",
            title="Leaderboard",
            leading=True,
            columns=["method", *columns.values(), "remark"],
            rows=rows,
            note=note,
        ),
    )
    names, errors = [entry.method.name for entry in ranked], [entry.error for entry in ranked]
    result.charts.insert(0, Chart.bars("leaderboard", "Error on unseen rows", "RMSE", names, errors))
    result.children = [Child(name=entry.method.name, params=entry.params, metrics=entry.metrics) for entry in ranked]
    result.children += [Child(name=name, error=error) for name, error in failed.items()]
    return result
