"""What a finished job leaves: its result and its models."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import TYPE_CHECKING

import numpy as np
from pydantic import ValidationError

from riskmill.core import trust
from riskmill.core.errors import RiskmillError, invalid
from riskmill.core.methods import Fit, Predictor
from riskmill.core.model import Model
from riskmill.core.ranking import Ranking
from riskmill.core.responses import response_charts
from riskmill.core.result import Result, Sheet
from riskmill.core.trust import Trust
from riskmill.core.validation import HeldOut

if TYPE_CHECKING:
    from riskmill.core.jobs import Job

MOST_ROWS_KEPT = 2_000


@dataclass(frozen=True)
class Outcome:
    """A result, the default model, and the other models by their file names."""

    result: Result
    model: Model
    alternatives: dict[str, Model]

    def files(self) -> dict[str, bytes]:
        """Return everything as JSON files, unless the result could not be read back."""
        named = {"result.json": self.result, "model.json": self.model, **self.alternatives}
        files = {name: each.model_dump_json().encode() for name, each in named.items()}
        # A model is checked when it is made. A result is filled in afterwards, and JSON turns its NaN into null.
        try:
            Result.model_validate_json(files["result.json"])
        except ValidationError as error:
            raise RiskmillError(
                f"The result's {invalid(error).field} is not a finite number. "
                "Check the table for extremely large or small values, and correct or rescale them."
            ) from None
        return files


def model_file(size_name: str | None, size: int | None) -> str:
    """Name the file of the model of one size, or of the default model."""
    return "model.json" if size is None else f"models/{size_name}_{size}.json"


def conclude(job: "Job", fit: Fit, held_out: HeldOut | None) -> Outcome:
    """Add to a method's own result what is common to all methods."""
    training, size_name = job.training, job.method.size_name

    def model_of(predictor: Predictor, answers: dict[str, np.ndarray] | None) -> Model:
        return Model(
            method=fit.method or job.method.name,
            target=fit.target,
            encoder=training.encoder,
            predictor=predictor,
            learned=fit.learned,
            trust=Trust.of(answers, training.y) if answers else None,
        )

    model = model_of(fit.predictor, held_out.answers if held_out else None)
    sized = {
        size: model_of(each, held_out.by_size.get(size) if held_out else None)
        for size, each in fit.sizes.items()
        if size_name
    }
    result = fit.describe()
    result.method, result.source, result.about = job.method.title, job.method.source, job.method.about
    if held_out:
        trust.add_validation(result, held_out, training)
        result.charts.append(trust.against_actual(training, held_out.answers["prediction"], unseen=True))
        _add_error_by_size(result, sized, size_name)
        if training.ordered and job.spec.validation.ordered is None:
            result.notices.append(
                "Neighbouring rows have similar residuals, as in a series in time. Shuffled folds would flatter the "
                "model, so it was validated on blocks of rows."
            )
    elif training.target:
        scores = fit.predictor.finite_scores(training.X, training.frame.index)
        result.charts.append(trust.against_actual(training, scores.prediction, unseen=False))
        result.notices.append("Validation was off, so the error on new rows is not known.")
    result.charts += response_charts(model, training) if fit.learned else []
    result.notices += model.drift(job.table.frame[~job.learned_from])
    result.reading = job.table.notes
    result.tables += _row_sheets(model, job)
    result.provenance = job.provenance() | {
        "versions": {n: version(n) for n in ("riskmill", "numpy", "scipy", "numba")}
    }
    return Outcome(result, model, {model_file(size_name, size): each for size, each in sized.items()})


def _add_error_by_size(result: Result, sized: dict[int, Model], size_name: str | None) -> None:
    errors = {size: model.trust.cv_rmse for size, model in sized.items() if model.trust}
    for point in result.front:
        if size_name and point[size_name] in errors:
            point["cv_rmse"] = errors[int(point[size_name])]
    for sheet in result.tables:
        if sheet.key == "front" and errors:
            sheet.columns.insert(-1, "RMSE on unseen rows")
            for row in sheet.rows:
                row.insert(-1, errors.get(int(row[0] or 0)))


def _row_sheets(model: Model, job: "Job") -> list[Sheet]:
    """List the rows to score and the table's other rows, the riskiest first."""
    sheets = []
    for key, wanted in (("scored", ~job.learned_from), ("rows", job.learned_from)):
        if wanted.any():
            sheets.append(Ranking(model, job.table, wanted).sheet(key, slice(MOST_ROWS_KEPT)))
            if wanted.sum() > MOST_ROWS_KEPT:
                sheets[-1].note = f"The first {MOST_ROWS_KEPT:,} of {wanted.sum():,}; predictions.csv has all."
    return sheets
