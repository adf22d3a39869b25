"""Charts of a model's answers against the outcomes."""

import numpy as np

from riskmill.core.data.targets import Target
from riskmill.core.evaluation import metrics
from riskmill.core.evaluation.discrimination import Roc
from riskmill.core.evaluation.kind import Trial
from riskmill.core.result import Chart, Series
from riskmill.core.result.messages import say

MOST_POINTS, _CURVE_POINTS, _ROWS_PER_BIN, _MOST_BINS = 1_000, 200, 15, 10


def against_actual(target: Target, where: str, y: np.ndarray, predicted: np.ndarray) -> Chart:
    actual, shown = target.on_scale(y), _evenly(len(y), MOST_POINTS)
    ends = [actual.min(), actual.max()]
    return Chart(
        key="predicted",
        title=say("Predicted against actual, {where}", where=where),
        x_label=say("Actual {target}", target=target.axis_label),
        y_label=say("Predicted"),
        series=[
            Series(name=say("Rows"), x=actual[shown], y=predicted[shown], style="points"),
            Series(name=say("Exact"), x=ends, y=ends, style="guide"),
        ],
    )


def of_grades(grades: list[str], trial: Trial) -> list[Chart]:
    actual, probabilities, where = trial.y.astype(int) - 1, trial.answers["probabilities"], trial.where.within
    counts = metrics.confusion(trial.answers["grade"], actual, len(grades))
    charts = [_confusion(grades, counts, where)]
    if roc := metrics.roc_of(probabilities, actual):
        charts += [
            _roc(grades[-1], roc, metrics.of_decisions(counts), where),
            _gains(grades[-1], roc, where),
            _calibration(grades[-1], probabilities[:, -1], actual == len(grades) - 1, where),
        ]
    return charts


def _confusion(grades: list[str], counts: np.ndarray, where: str) -> Chart:
    actual, predicted = np.indices(counts.shape).reshape(2, -1)
    return Chart(
        key="confusion",
        title=say("Actual against predicted grades, {where}", where=where),
        x_label=say("Predicted"),
        y_label=say("Actual"),
        x_names=grades,
        y_names=grades,
        series=[Series(name=say("Rows"), x=predicted, y=actual, z=counts.ravel(), style="matrix")],
    )


def _roc(grade: str, roc: Roc, figures: dict[str, float], where: str) -> Chart:
    decision = Series(name=say("This job"), x=[figures["false_alarms"]], y=[figures["recall"]], style="highlight")
    return Chart(
        key="roc",
        title=say("ROC curve, {where}", where=where),
        x_label=say("Share of the others falsely raised"),
        y_label=say("Share of '{grade}' caught", grade=grade),
        series=[*_beside_chance(roc.false_alarms, roc.caught), decision],
    )


def _gains(grade: str, roc: Roc, where: str) -> Chart:
    return Chart(
        key="gains",
        title=say("Gains, {where}", where=where),
        x_label=say("Share of rows inspected, the riskiest first"),
        y_label=say("Share of '{grade}' caught", grade=grade),
        series=_beside_chance(roc.inspected, roc.caught),
    )


def _beside_chance(x: np.ndarray, y: np.ndarray) -> list[Series]:
    along = x + y
    shown = np.unique(along.searchsorted(np.linspace(0, along[-1], _CURVE_POINTS)))
    return [
        Series(name=say("The model"), x=x[shown], y=y[shown], style="curve"),
        Series(name=say("Chance"), x=[0, 1], y=[0, 1], style="guide"),
    ]


def _calibration(grade: str, probability: np.ndarray, is_event: np.ndarray, where: str) -> Chart:
    """Bins are as narrow where the events are as where the other rows are, so that a rare one's are seen."""
    order = np.argsort(probability, kind="stable")
    weight = np.where(is_event, 1 / is_event.sum(), 1 / (~is_event).sum())[order].cumsum() / 2
    bins = int(np.clip(len(order) // _ROWS_PER_BIN, 2, _MOST_BINS))
    parts = [part for part in np.split(order, weight.searchsorted(np.arange(1, bins) / bins)) if len(part)]
    given, observed = ([values[part].mean() for part in parts] for values in (probability, is_event))
    top = max(*given, *observed)
    return Chart(
        key="calibration",
        title=say("Calibration, {where}", where=where),
        x_label=say("Probability given to '{grade}'", grade=grade),
        y_label=say("Share that turned out so"),
        series=[
            Series(name=say("Groups of rows"), x=given, y=observed),
            Series(name=say("Exact"), x=[0, top], y=[0, top], style="guide"),
        ],
    )


def _evenly(count: int, most: int) -> np.ndarray:
    return np.unique(np.linspace(0, count - 1, most).astype(int))
