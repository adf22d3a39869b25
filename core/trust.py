"""How far to trust a model: its errors on unseen rows, a verdict, and conformal intervals."""

import math

import numpy as np
from pydantic import Field

from riskmill.core.encoding import Target, Training
from riskmill.core.methods import nearest_grade
from riskmill.core.parts import Part
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.validation import HeldOut

COVERAGE = 0.9
MOST_POINTS = 1_000


class Trust(Part):
    """What a model carries from its validation."""

    cv_rmse: float = Field(ge=0, description="The root mean squared error on rows that were held out.")
    # The upper bound keeps an interval around any finite prediction finite.
    margin: float = Field(ge=0, le=1e200, description="Half the width of the 90% conformal interval.")
    # A probability may be rounded to just over 1.
    strangeness: float | None = Field(None, ge=-1e-9, description="Grades no stranger than this are plausible, at 90%.")

    @classmethod
    def of(cls, answers: dict[str, np.ndarray], y: np.ndarray) -> "Trust":
        misses = np.abs(answers["prediction"] - y)
        actual = answers["strangeness"][np.arange(len(y)), y.astype(int) - 1] if "strangeness" in answers else None
        return cls(
            cv_rmse=rmse(misses), margin=_conformal(misses), strangeness=None if actual is None else _conformal(actual)
        )


def _conformal(scores: np.ndarray) -> float:
    rank = min(math.ceil(COVERAGE * (len(scores) + 1)), len(scores)) - 1
    return float(np.partition(scores, rank)[rank])


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def figures(prediction: np.ndarray, grade: np.ndarray | None, y: np.ndarray) -> dict[str, float]:
    """Return the metrics of held-out answers, under the names that every method uses."""
    errors = prediction - y
    found = {
        "cv_rmse": rmse(errors),
        "cv_mae": float(np.abs(errors).mean()),
        "cv_r2": 1 - float(np.mean(errors**2) / y.var()),
    }
    if grade is not None:
        found |= {"cv_accuracy": float(np.mean(grade + 1 == y)), "cv_too_safe": float(np.mean(grade + 1 < y))}
    return found


def _advantage(held_out: HeldOut, training: Training) -> float:
    """Return by how many standard errors the model beats the mean. Rows of one group count as their fold."""
    y = training.y
    gains = (held_out.baselines["mean"] - y) ** 2 - (held_out.answers["prediction"] - y) ** 2
    by_row = gains.std() / np.sqrt(len(y))
    by_fold = np.bincount(held_out.folds, gains) / np.bincount(held_out.folds)
    related = training.groups is not None and not training.ordered
    error = max(by_row, by_fold.std(ddof=1) / np.sqrt(len(by_fold)) if related else 0)
    return float(gains.mean() / error) if error > 0 else 0.0


def add_validation(result: Result, held_out: HeldOut, training: Training) -> None:
    """Put the verdict first in a result, with the figures behind it."""
    y, grades, answers, baselines = training.y, training.grades, held_out.answers, held_out.baselines
    own = figures(answers["prediction"], answers.get("grade"), y)
    mean = figures(baselines["mean"], baselines["majority"] if grades else None, y)
    ridge = figures(baselines["ridge"], nearest_grade(baselines["ridge"], len(grades)) if grades else None, y)
    for prefix, found in (("", own), ("baseline_", mean), ("ridge_", ridge)):
        result.metrics |= {prefix + name: value for name, value in found.items()}
    result.verdict = _verdict(held_out, training, own, mean, ridge)

    kind = "blocks of rows in time order" if training.ordered else "shuffled folds"
    names = {
        "cv_rmse": "RMSE",
        "cv_mae": "MAE",
        "cv_r2": "R²",
        "cv_accuracy": "accuracy",
        "cv_too_safe": "rated too safe",
    }
    rivals = {
        "this method": own,
        "the mean and the commonest grade" if grades else "the mean": mean,
        "ridge regression": ridge,
    }
    sheets = [
        Sheet(
            key="validation",
            title="Error on rows the model did not see",
            columns=["model", *(names[name] for name in own)],
            rows=[[model, *(found[name] for name in own)] for model, found in rivals.items()],
            note=f"{held_out.folds.max() + 1} {kind}; all scaling, selection and tuning was redone in each.",
        )
    ]
    if grades and "grade" in answers:
        counts = np.bincount((y.astype(int) - 1) * len(grades) + answers["grade"], minlength=len(grades) ** 2)
        sheets.append(
            Sheet(
                key="confusion",
                title="Actual against predicted grades, on unseen rows",
                columns=["actual", *(f"predicted {grade}" for grade in grades)],
                rows=[
                    [grade, *row] for grade, row in zip(grades, counts.reshape(len(grades), -1).tolist(), strict=True)
                ],
            )
        )
    result.tables[:0] = sheets


def _verdict(
    held_out: HeldOut, training: Training, own: dict[str, float], mean: dict[str, float], ridge: dict[str, float]
) -> str:
    error = f"its error on unseen rows (RMSE {own['cv_rmse']:.3g})"
    if _advantage(held_out, training) < 2 or own["cv_rmse"] > 0.99 * mean["cv_rmse"]:
        return (
            f"Nothing was learned that can be relied on: {error} is not clearly below that of always "
            f"predicting the mean ({mean['cv_rmse']:.3g})."
        )
    ratio = own["cv_rmse"] / max(ridge["cv_rmse"], 1e-300)
    against = "below" if ratio < 0.93 else "above" if ratio > 1.07 else "about"
    graded = (
        f"; {own['cv_accuracy']:.0%} of grades were right and {own['cv_too_safe']:.0%} too safe"
        if "cv_accuracy" in own
        else ""
    )
    return (
        f"The model has learned something: {error} is {1 - own['cv_rmse'] / mean['cv_rmse']:.0%} below that of always "
        f"predicting the mean, and {against} that of a straight-line fit ({ridge['cv_rmse']:.3g}){graded}."
    )


def against_actual(training: Training, predicted: np.ndarray, unseen: bool) -> Chart:
    """Chart predictions against the targets, saying whether the rows were held out."""
    target = training.target or Target(name="")
    y, predicted = target.shown(training.y), target.shown(predicted)
    shown, ends = np.unique(np.linspace(0, len(y) - 1, MOST_POINTS).astype(int)), [y.min(), y.max()]
    return Chart(
        key="predicted",
        title=f"Predicted against actual, on {'unseen' if unseen else 'the training'} rows",
        x_label=f"Actual {target.scale}",
        y_label="Predicted",
        series=[
            Series(name="Rows", x=y[shown], y=predicted[shown], style="points"),
            Series(name="Exact", x=ends, y=ends, style="guide"),
        ],
    )
