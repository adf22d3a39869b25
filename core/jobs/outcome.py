"""What a finished job leaves: a result and a model for each of its variants."""

from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from riskmill.core.data.training import Training
from riskmill.core.errors import RiskmillError, invalid
from riskmill.core.evaluation import evidence
from riskmill.core.evaluation.kind import Trial
from riskmill.core.evaluation.kinds import AnyKind, judged, rival_of
from riskmill.core.jobs.arranged import Arranged
from riskmill.core.jobs.finished import MODEL, RESULT, held_out_file, model_file, result_file
from riskmill.core.jobs.users_test import UsersTest
from riskmill.core.methods import Fit, Method, Variant
from riskmill.core.plans import seeded
from riskmill.core.result import Choice, Result
from riskmill.core.result.messages import listing, say
from riskmill.core.scoring import held_out
from riskmill.core.scoring.drift import Outputs
from riskmill.core.scoring.listed import add_rows
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.responses import response_charts
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table

OUTPUT_ROWS = 5_000


@dataclass(frozen=True)
class Circumstances:
    """What a job's variants share. `found_order` says that the rows were found, not stated, to be in time order."""

    method: Method[Any]
    table: Table
    training: Training
    provenance: dict[str, Any]
    found_order: bool
    notices: list[str]
    test: UsersTest | None
    arranged: Arranged


@dataclass(frozen=True)
class Outcome:
    """Results, models and held-out answers by variant.

    Only the default's result lists the rows: `Finished` adds the others'.
    """

    results: dict[str, Result]
    models: dict[str, Model]
    unseen: dict[str, pd.DataFrame]
    default: str

    @property
    def result(self) -> Result:
        return self.results[self.default]

    @property
    def model(self) -> Model:
        return self.models[self.default]

    def files(self) -> dict[str, bytes]:
        """Return everything as the files that are stored."""
        files = {RESULT: _checked(self.result), MODEL: self.model.file()}
        if len(self.models) > 1:
            files |= {model_file(each): model.file() for each, model in self.models.items()}
            files |= {result_file(each): _checked(self.results[each]) for each in self.results if each != self.default}
        return files | {held_out_file(each): held_out.packed(answers) for each, answers in self.unseen.items()}


def conclude(fit: Fit, job: Circumstances) -> Outcome:
    """Add to each variant's own result what is common to all methods."""
    default, models, unseen, findings = fit.default.id, {}, {}, {}
    for variant in fit.offered:
        kind, trial = judged(variant)
        models[variant.id] = _model(variant, kind, trial, job.method)
        models[variant.id].arrangement = job.arranged.arrangement
        findings[variant.id] = _findings(variant, models[variant.id], kind, trial, job)
        if trial and variant.held_out and variant.learned:
            places = variant.training.frame.index
            unseen[variant.id] = held_out.answers_by_row(kind, trial.answers, variant.held_out.folds, places)

    errors = {each: model.trust.cv_rmse for each, model in models.items() if model.trust}
    choices = [
        Choice(
            id=variant.id,
            label=variant.label,
            default=variant.id == default,
            cv_rmse=errors.get(variant.id),
            cv_brier=findings[variant.id].metrics.get("cv_brier"),
            held_out=variant.id in unseen,
        )
        for variant in fit.offered
    ]
    common = {
        "method": job.method.title,
        "source": job.method.source,
        "about": job.method.about,
        "variants": choices,
        "reading": _reading(job),
        "provenance": job.provenance | {"versions": _versions()},
    }
    results = {
        each.id: _joined(each.describe(errors), findings[each.id]).model_copy(update=common | {"variant": each.id})
        for each in fit.offered
    }
    add_rows(results[default], models[default], job.table, unseen.get(default))
    return Outcome(results, models, unseen, default)


def _reading(job: Circumstances) -> list[str]:
    arranging = job.arranged.arrangement.columns if job.arranged.arrangement else []
    return job.table.notes_for({*job.training.frame, job.provenance["target"], *arranging}) + job.arranged.notes


def _model(variant: Variant, kind: AnyKind, trial: Trial | None, method: Method[Any]) -> Model:
    """Put a variant's model together, with how its answers were spread on its own rows and on held-out ones."""
    model = Model.of(variant, kind, method.name)
    X, _ = variant.training.sample(OUTPUT_ROWS, seeded(0))
    with np.errstate(all="ignore"):
        outputs = [model.kind.output(model.kind.answers(variant.predictor.score(X), X))]
    if trial and kind.target.grades == model.target.grades:
        outputs.append(kind.output(trial.answers))
    cuts = model.kind.output_cuts(outputs[-1])
    model.outputs = Outputs(cuts=cuts, tallies=[Outputs.tally(output, cuts) for output in outputs])
    return model


def _findings(variant: Variant, model: Model, kind: AnyKind, trial: Trial | None, job: Circumstances) -> Result:
    """Return the part of a result that is the same for all methods."""
    found = Result(summary=model.kind.orientation(), notices=job.notices + kind.notices())
    if trial:
        evidence.add_validation(found, kind, trial, variant)
    elif job.training.target:
        evidence.add_training_fit(found, variant)
    if job.test:
        evidence.add_test(found, kind, job.test.trial(model, rival_of(kind, variant)))
        found.notices += job.test.notices
    elif job.training.target and not trial:
        found.notices.append(say("Validation was off, so the error on new rows is not known."))
    if trial and job.found_order:
        found.notices.append(
            say(
                "Neighbouring rows have similar residuals, as in a series in time. Shuffled folds would flatter the "
                "model, so it was validated on blocks of rows."
            )
        )
    if gaps := variant.training.gaps_of:
        found.notices.append(say("A blank in {names} tells of the risk, so it was learned from.", names=listing(gaps)))
    if variant.learned:
        found.charts += response_charts(model, variant.training)
    if job.training.to_score is not None:
        found.notices += model.drift(Rows(job.training.to_score, {}))
    return found


def _joined(own: Result, found: Result) -> Result:
    """The method's own words and charts come first, but the tables of validation before its tables."""
    own.verdict, own.metrics = found.verdict, own.metrics | found.metrics
    own.summary, own.notices = own.summary + found.summary, own.notices + found.notices
    own.charts, own.tables = own.charts + found.charts, found.tables + own.tables
    return own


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
