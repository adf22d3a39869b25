"""What a result shows of validation: the verdict, with the figures, tables and chart behind it."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.evaluation.metrics import LABELS
from riskmill.core.evaluation.verdict import verdict
from riskmill.core.methods import HeldOut, Predictor
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import say

MOST_POINTS = 1_000


def add_validation(result: Result, held_out: HeldOut, training: Training) -> None:
    """Add how a variant and the baselines did on unseen rows."""
    assert training.target
    kind, y = kind_of(training.target), training.y
    own, naive, ridge = (kind.metrics(answers, y) for answers in (held_out.answers, held_out.naive, held_out.ridge))
    for prefix, figures in (("", own), ("baseline_", naive), ("ridge_", ridge)):
        result.metrics |= {prefix + name: value for name, value in figures.items()}
    result.verdict = verdict(held_out, training)

    rivals = [(say("this method"), own), (kind.naive_label, naive), (say("ridge regression"), ridge)]
    errors = Sheet(
        key="validation",
        title=say("Error on rows the model did not see"),
        columns={"model": say("model"), **{name: LABELS[name] for name in own}},
        rows=[[label, *(figures[name] for name in own)] for label, figures in rivals],
        note=say(
            "{count} {folds}; all scaling, selection and tuning was redone in each.",
            count=held_out.folds.max() + 1,
            folds=say("blocks of rows in time order") if training.ordered else say("shuffled folds"),
        ),
    )
    result.tables[:0] = [errors, *kind.sheets(held_out.answers, y)]
    title = say("Predicted against actual, on unseen rows")
    result.charts.append(_against_actual(title, training, held_out.answers["prediction"]))


def add_training_fit(result: Result, predictor: Predictor, training: Training) -> None:
    """Add what can be shown without validation."""
    assert training.target
    predicted = training.target.shown(predictor.finite_scores(training.X, training.frame.index).prediction)
    result.charts.append(_against_actual(say("Predicted against actual, on the training rows"), training, predicted))
    result.notices.append(say("Validation was off, so the error on new rows is not known."))


def _against_actual(title: str, training: Training, predicted: np.ndarray) -> Chart:
    assert training.target
    actual = training.target.on_scale(training.y)
    shown = np.unique(np.linspace(0, len(actual) - 1, MOST_POINTS).astype(int))
    ends = [actual.min(), actual.max()]
    return Chart(
        key="predicted",
        title=title,
        x_label=say("Actual {target}", target=training.target.axis_label),
        y_label=say("Predicted"),
        series=[
            Series(name=say("Rows"), x=actual[shown], y=predicted[shown], style="points"),
            Series(name=say("Exact"), x=ends, y=ends, style="guide"),
        ],
    )
