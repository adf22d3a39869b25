"""What a finished job leaves: a result and a model for each of its variants."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from pydantic import ValidationError

from riskmill.core.data.training import Training
from riskmill.core.errors import RiskmillError, invalid
from riskmill.core.evaluation import evidence
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.jobs.finished import MODEL, RESULT, model_file, result_file
from riskmill.core.methods import Fit, Method, Variant
from riskmill.core.result import Choice, Result
from riskmill.core.result.messages import say
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.ranking import row_sheets
from riskmill.core.scoring.responses import response_charts
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table


@dataclass(frozen=True)
class Circumstances:
    """What a job's variants share. `found_order` says that the rows were found, not stated, to be in time order."""

    method: Method[Any]
    table: Table
    training: Training
    provenance: dict[str, Any]
    found_order: bool
    notices: list[str]


@dataclass(frozen=True)
class Outcome:
    """Results and models by variant. Only the default's result lists the rows: `Finished` adds the others'."""

    results: dict[str, Result]
    models: dict[str, Model]
    default: str

    @property
    def result(self) -> Result:
        return self.results[self.default]

    @property
    def model(self) -> Model:
        return self.models[self.default]

    def files(self) -> dict[str, bytes]:
        """Return everything as the JSON files that are stored."""
        files = {RESULT: _checked(self.result), MODEL: self.model.model_dump_json().encode()}
        if len(self.models) > 1:
            files |= {model_file(each): model.model_dump_json().encode() for each, model in self.models.items()}
            files |= {result_file(each): _checked(self.results[each]) for each in self.results if each != self.default}
        return files


def conclude(fit: Fit, job: Circumstances) -> Outcome:
    """Add to each variant's own result what is common to all methods."""
    default = fit.default.id
    models = {variant.id: _model(variant, job) for variant in fit.offered}
    errors = {each: model.trust.cv_rmse for each, model in models.items() if model.trust}
    choices = [
        Choice(id=variant.id, label=variant.label, default=variant.id == default, cv_rmse=errors.get(variant.id))
        for variant in fit.offered
    ]
    common = {
        "method": job.method.title,
        "source": job.method.source,
        "about": job.method.about,
        "variants": choices,
        "reading": job.table.notes_for({*job.training.frame, job.provenance["target"]}),
        "provenance": job.provenance | {"versions": _versions()},
    }
    results = {}
    for variant in fit.offered:
        results[variant.id] = variant.describe(errors).model_copy(update=common | {"variant": variant.id})
        results[variant.id].summary += kind_of(variant.target).orientation()
        results[variant.id].notices += job.notices
        _add_evidence(results[variant.id], variant, models[variant.id], job)
    results[default].tables += row_sheets(models[default], job.table, job.provenance["target"])
    return Outcome(results, models, default)


def _model(variant: Variant, job: Circumstances) -> Model:
    training, trust = job.training, None
    if variant.held_out and training.target:
        trust = kind_of(training.target).calibrate(variant.held_out.answers, training.y)
    return Model(
        method=variant.method or job.method.name,
        target=variant.target,
        encoder=training.encoder,
        predictor=variant.predictor,
        learned=variant.learned,
        trust=trust,
    )


def _add_evidence(result: Result, variant: Variant, model: Model, job: Circumstances) -> None:
    if variant.held_out:
        evidence.add_validation(result, variant.held_out, job.training)
    elif job.training.target:
        evidence.add_training_fit(result, variant.predictor, job.training)
    if variant.held_out and job.found_order:
        result.notices.append(
            say(
                "Neighbouring rows have similar residuals, as in a series in time. Shuffled folds would flatter the "
                "model, so it was validated on blocks of rows."
            )
        )
    if variant.learned:
        result.charts += response_charts(model, job.training)
    if job.training.to_score is not None:
        result.notices += model.drift(Rows(job.training.to_score, {}))


def _versions() -> dict[str, str]:
    return {name: version(name) for name in ("riskmill", "numpy", "scipy", "numba")}


def _checked(result: Result) -> bytes:
    """Store a result, unless it could not be read back: it is filled in bit by bit, and JSON turns NaN into null."""
    content = result.stored()
    try:
        Result.model_validate_json(content)
    except ValidationError as error:
        raise RiskmillError(
            say(
                "The result's {field} is not a finite number. "
                "Check the table for extremely large or small values, and correct or rescale them.",
                field=invalid(error).field,
            )
        ) from None
    return content
