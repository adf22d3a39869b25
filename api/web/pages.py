"""The pages."""

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from riskmill.api import settings_text
from riskmill.api.web import forms
from riskmill.api.web.context import service
from riskmill.core import methods
from riskmill.core.errors import InputError
from riskmill.core.folds import Validation
from riskmill.core.report import html
from riskmill.core.result import Chart
from riskmill.core.tables import Reading
from riskmill.tracking.schema import State

JOBS_PER_PAGE = 50
_READING = [field for field in settings_text.describe(Reading) if field.name not in ("roles", "grades")]

blueprint = Blueprint("pages", __name__)


@blueprint.route("/", methods=["GET", "POST"])
def home() -> ResponseReturnValue:
    error = None
    if request.method == "POST":
        try:
            file = request.files.get("file")
            name, content = (file.filename, file.read()) if file else ("pasted cells", request.form["cells"].encode())
            dataset_id, _ = service().upload(name or "", content, forms.reading(request.form))
            return redirect(url_for(".table", dataset_id=dataset_id), 303)
        except InputError as refusal:
            error = refusal
    return render_template("home.html", methods=methods.every(), fields=_READING, error=error), 422 if error else 200


@blueprint.post("/examples/<method>")
def example(method: str) -> ResponseReturnValue:
    return redirect(url_for(".job", job_id=service().submit(*service().upload_example(method)).id), 303)


@blueprint.route("/tables/<dataset_id>", methods=["GET", "POST"])
def table(dataset_id: str) -> ResponseReturnValue:
    dataset, current = service().store.dataset(dataset_id), service().table(dataset_id)
    error = None
    if request.method == "POST":
        try:
            before = Reading(**dataset.reading)
            if (corrected := forms.reading(request.form, current, before)) != before:
                dataset_id, _ = service().reread(dataset_id, corrected)
            return redirect(url_for(".new_job" if "next" in request.form else ".table", dataset_id=dataset_id), 303)
        except InputError as refusal:
            error = refusal
    page = render_template("table.html", dataset=dataset, preview=current.preview(), fields=_READING, error=error)
    return page, 422 if error else 200


@blueprint.route("/tables/<dataset_id>/job", methods=["GET", "POST"])
def new_job(dataset_id: str) -> ResponseReturnValue:
    table, method = (
        service().table(dataset_id),
        methods.find(request.args.get("method", next(iter(methods.REGISTRY)))),
    )
    error = None
    if request.method == "POST":
        try:
            job = service().submit(dataset_id, forms.job_spec(request.form, method.name))
            return redirect(url_for(".job", job_id=job.id), 303)
        except InputError as refusal:
            error = refusal
    page = render_template(
        "new_job.html",
        dataset=service().store.dataset(dataset_id),
        table=table,
        method=method,
        settings=settings_text.describe(method.settings),
        validation=settings_text.describe(Validation),
        error=error,
    )
    return page, 422 if error else 200


@blueprint.get("/jobs")
def jobs() -> str:
    page = min(max(request.args.get("page", 1, int), 1), 10**6)
    found = service().store.jobs(JOBS_PER_PAGE + 1, (page - 1) * JOBS_PER_PAGE)
    return render_template("jobs.html", jobs=found[:JOBS_PER_PAGE], page=page, more=len(found) > JOBS_PER_PAGE)


@blueprint.get("/jobs/<job_id>")
def job(job_id: str) -> str:
    store = service().store
    record, preview = store.job(job_id), store.preview(job_id)
    return render_template(
        "job.html",
        job=record,
        workers=store.units_by_worker(job_id),
        preview=html.picture(Chart(**preview)) if preview else None,
        result=html.fragment(service().result(job_id)) if record.state is State.SUCCEEDED else None,
    )


@blueprint.post("/jobs/<job_id>/cancel")
def cancel(job_id: str) -> ResponseReturnValue:
    service().cancel(job_id)
    return redirect(url_for(".job", job_id=job_id), 303)


@blueprint.get("/jobs/<job_id>/mlflow")
def mlflow_run(job_id: str) -> ResponseReturnValue:
    record = service().store.job(job_id)
    if record.mlflow_run_id is None:
        return render_template("mlflow_wait.html"), {"Refresh": "2"}
    run = f"/experiments/{record.mlflow_experiment_id}/runs/{record.mlflow_run_id}?workflowType=machine_learning"
    return redirect(url_for("mlflow.forward", _anchor=run))
