"""A job while it runs, and what can be done to one."""

from typing import Any

from flask import redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from riskmill.api.web.context import service
from riskmill.api.web.pages import pages
from riskmill.api.web.pages.results import result_page
from riskmill.core.jobs.finished import MODEL
from riskmill.core.jobs.scoring import NOTICES, REVIEW, stored_notices
from riskmill.core.jobs.version import code_version
from riskmill.core.result import Chart
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.review import Review
from riskmill.tracking import presence
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord
from riskmill.tracking.turns import count_under_way


def _back_to(job_id: str) -> ResponseReturnValue:
    return redirect(url_for(".job", job_id=job_id), 303)


@pages.get("/jobs/<job_id>")
def job(job_id: str) -> str:
    record = service().store.job(job_id)
    if record.state is State.SUCCEEDED:
        return _scored_page(record) if record.is_scoring else result_page(record)
    return render_template("running.html", job=record)


def _scored_page(job: JobRecord) -> str:
    if job.spec["method"] == "score":
        return render_template("scored.html", job=job, notices=stored_notices(service().scored_file(job.id, NOTICES)))
    review = Review.model_validate_json(service().scored_file(job.id, REVIEW))
    grades = Model.parse(service().scored_file(job.id, MODEL)).target.grades or []
    return render_template("scored.html", job=job, review=review, grades=grades)


@pages.get("/jobs/<job_id>/status")
def status(job_id: str) -> dict[str, Any]:
    """What a running job's page polls."""
    store = service().store
    record, preview = store.job(job_id), store.preview(job_id)
    workers, is_compiling = (
        presence.count_alive(store.engine),
        presence.count_alive(store.engine, presence.COMPILER) > 0,
    )
    left = None if is_compiling else record.seconds_left(min(workers, count_under_way(store.engine, job_id)))
    return {
        "ended": record.state.ended,
        "html": render_template("progress.html", job=record, left=left, workers=workers, compiling=is_compiling),
        "chart": preview and Chart(**preview).model_dump(),
    }


@pages.post("/jobs/<job_id>/cancel")
def cancel(job_id: str) -> ResponseReturnValue:
    service().cancel(job_id)
    return _back_to(job_id)


@pages.post("/jobs/<job_id>/without-absent")
def score_without_absent(job_id: str) -> ResponseReturnValue:
    return _back_to(service().score_without_absent(job_id).id)


@pages.post("/jobs/<job_id>/label")
def label(job_id: str) -> ResponseReturnValue:
    labels = {name: request.form[name] for name in ("name", "variant") if name in request.form}
    service().label(job_id, **labels)
    return _back_to(job_id)


@pages.post("/jobs/<job_id>/delete")
def delete(job_id: str) -> ResponseReturnValue:
    store = service().store
    if "table" in request.form:
        store.delete_dataset(store.job(job_id).dataset)
    else:
        store.delete_job(job_id)
    return redirect(url_for(".jobs"), 303)


@pages.get("/workers")
def workers() -> str:
    return render_template("workers.html", now=presence.overview(service().store.engine), version=code_version())
