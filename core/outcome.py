"""What a finished job leaves: its result and its models."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from riskmill.core.methods import Fit, Predictor
from riskmill.core.model import Model
from riskmill.core.responses import response_charts
from riskmill.core.result import Chart, Result, Series, Sheet, rows_sheet
from riskmill.core.validation import HeldOut

if TYPE_CHECKING:
    from riskmill.core.jobs import Job

MOST_ROWS_KEPT = 5_000
MOST_POINTS = 1_000


@dataclass(frozen=True)
class Outcome:
    """A result, the default model, and the other models by their file names."""

    result: Result
    model: Model
    alternatives: dict[str, Model]

    def files(self) -> dict[str, bytes]:
        """Return everything as JSON files."""
        models = {"model.json": self.model} | self.alternatives
        files = {name: model.model_dump_json(indent=1).encode() for name, model in models.items()}
        return files | {"result.json": self.result.model_dump_json().encode()}


def model_file(size_name: str | None, size: int | None) -> str:
    """Name the file of the model of one size, or of the default model."""
    return "model.json" if size is None else f"models/{size_name}_{size}.json"


def conclude(job: "Job", fit: Fit, held_out: HeldOut | None) -> Outcome:
    """Add to a method's own result what is common to all methods."""
    training, size_name = job.training, job.method.size_name

    def model_of(predictor: Predictor, cv_rmse: float | None) -> Model:
        return Model(
            method=job.method.name,
            target=fit.target,
            encoder=training.encoder,
            predictor=predictor,
            cv_rmse=cv_rmse,
        )

    errors = held_out.rmse_by_size if held_out else {}
    model = model_of(fit.predictor, held_out.rmse if held_out else None)
    others = {model_file(size_name, k): model_of(each, errors.get(k)) for k, each in fit.sizes.items()}
    scored = model.annotate(job.table)

    result = fit.describe()
    result.notices += job.table.notes
    if training.target:
        result.charts.append(_against_actual(training.y, scored["prediction"].to_numpy()[job.labelled], job))
    result.charts += response_charts(model, training.X)
    result.tables += _row_sheets(scored, job)
    result.provenance = job.provenance() | {
        "versions": {name: version(name) for name in ("riskmill", "numpy", "scipy", "numba")}
    }
    if held_out:
        _report_error(result, held_out, size_name)
    elif training.target:
        result.notices.append("Validation was off, so the error on new rows is not known.")
    return Outcome(result, model, others)


def _report_error(result: Result, held_out: HeldOut, size_name: str | None) -> None:
    result.metrics |= {"cv_rmse": held_out.rmse, "baseline_cv_rmse": held_out.baseline_rmse}
    verdict = "" if held_out.rmse < held_out.baseline_rmse else " The model is no better: do not rely on it."
    result.summary.append(
        f"On rows it did not see ({held_out.folds} folds) its root mean squared error is {held_out.rmse:.4g}, "
        f"against {held_out.baseline_rmse:.4g} for always predicting the mean.{verdict}"
    )
    if size_name and held_out.rmse_by_size:
        for point in result.front:
            if point[size_name] in held_out.rmse_by_size:
                point["cv_rmse"] = held_out.rmse_by_size[int(point[size_name])]
        result.tables.insert(
            1,
            Sheet(
                key="validation",
                title="Error on unseen rows, by size of model",
                columns=[size_name, "cv_rmse"],
                rows=[[size, error] for size, error in held_out.rmse_by_size.items()],
            ),
        )


def _against_actual(y: np.ndarray, predicted: np.ndarray, job: "Job") -> Chart:
    shown = np.unique(np.linspace(0, len(y) - 1, MOST_POINTS).astype(int))
    ends = [float(y.min()), float(y.max())]
    return Chart(
        key="predicted",
        title="Predicted against actual, on the training rows",
        x_label=f"Actual {job.training.target_name}",
        y_label="Predicted",
        series=[
            Series(name="Rows", x=y[shown].tolist(), y=predicted[shown].tolist(), style="points"),
            Series(name="Exact", x=ends, y=ends, style="guide"),
        ],
    )


def _row_sheets(scored: pd.DataFrame, job: "Job") -> list[Sheet]:
    """List the rows to score and the training rows, the riskiest first."""
    sheets = []
    for key, title, rows in (
        ("scored", "Rows without a target, riskiest first", scored[~job.labelled]),
        ("rows", "Training rows, riskiest first", scored[job.labelled]),
    ):
        if len(rows):
            kept = rows.nlargest(MOST_ROWS_KEPT, "prediction")
            cut = f"The first {len(kept):,} of {len(rows):,}; predictions.csv has all." * (len(kept) < len(rows))
            sheets.append(rows_sheet(key, title, kept, cut))
    return sheets
