"""The HTTP API."""

import io
from typing import Any

import pandas as pd
from flask import Response, send_file
from flask_openapi import APIBlueprint
from pydantic import BaseModel

from riskmill.api.web import schemas
from riskmill.api.web.context import service
from riskmill.api.web.problems import Problem
from riskmill.api.web.schemas import ById, ModelChoice
from riskmill.core.jobs import JobSpec
from riskmill.core.model import Model
from riskmill.core.report import html, spreadsheets
from riskmill.core.result import Result
from riskmill.core.tables import Reading, Table
from riskmill.tracking.store import JobRecord

V1 = "/api/v1"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_PROBLEM = {
    "description": "A problem document (RFC 9457)",
    "content": {"application/problem+json": {"schema": Problem.model_json_schema()}},
}

blueprint = APIBlueprint("api", __name__, abp_responses=dict.fromkeys(["422", "default"], _PROBLEM))


def _json(model: BaseModel, status: int = 200, **options: Any) -> Response:
    return Response(model.model_dump_json(**options), status, mimetype="application/json")


def _file_of(media_type: str) -> dict[Any, Any]:
    return {200: {"description": "The file", "content": {media_type: {"schema": {"type": "string"}}}}}


def _dataset(dataset_id: str, table: Table, status: int) -> Response:
    return _json(schemas.Dataset(id=dataset_id, **dict(table.preview())), status)


def _model(path: ById, query: ModelChoice) -> Model:
    return service().model(path.id, query.model_dump(exclude_none=True))


@blueprint.get("/healthz", responses={200: schemas.Health}, security=[{}])
def health() -> Response:
    """Answer once jobs are accepted"""
    service().store.jobs(limit=1)
    return _json(schemas.Health())


@blueprint.post(f"{V1}/datasets", responses={201: schemas.Dataset})
def upload(form: schemas.Upload) -> Response:
    """Upload a table"""
    return _dataset(*service().upload(form.file.filename or "", form.file.read(), form.reading), 201)


@blueprint.get(f"{V1}/datasets/<id>", responses={200: schemas.Dataset})
def dataset(path: ById) -> Response:
    """See how a table was read"""
    return _dataset(path.id, service().table(path.id), 200)


@blueprint.post(f"{V1}/datasets/<id>/reread", responses={201: schemas.Dataset})
def reread(path: ById, body: Reading) -> Response:
    """Read an uploaded file with corrections, as a new table"""
    return _dataset(*service().reread(path.id, body), 201)


@blueprint.get(f"{V1}/datasets/<id>/file", responses=_file_of("application/octet-stream"))
def original(path: ById) -> Response:
    """Get a table's file as it was uploaded"""
    record = service().store.dataset(path.id)
    content = io.BytesIO(service().store.content(record.sha256))
    return send_file(content, "application/octet-stream", as_attachment=True, download_name=record.name)


@blueprint.post(f"{V1}/jobs", responses={202: JobRecord})
def submit(body: schemas.JobRequest) -> Response:
    """Start a job"""
    return _json(service().submit(body.dataset, JobSpec(**body.model_dump(exclude={"dataset"}))), 202)


@blueprint.get(f"{V1}/jobs", responses={200: schemas.Jobs})
def jobs(query: schemas.Page) -> Response:
    """List jobs, the newest first"""
    return _json(schemas.Jobs(jobs=service().store.jobs(query.limit, query.offset)))


@blueprint.get(f"{V1}/jobs/<id>", responses={200: schemas.JobDetail})
def job(path: ById) -> Response:
    """See how far a job has come"""
    store = service().store
    return _json(schemas.JobDetail(**dict(store.job(path.id)), workers=store.units_by_worker(path.id)))


@blueprint.post(f"{V1}/jobs/<id>/cancel", responses={200: JobRecord})
def cancel(path: ById) -> Response:
    """Cancel a job; one that has ended stays as it is"""
    return _json(service().cancel(path.id))


@blueprint.get(f"{V1}/jobs/<id>/result", responses={200: Result})
def result(path: ById) -> Response:
    """Get a job's result"""
    return Response(service().file(path.id, "result.json"), mimetype="application/json")


@blueprint.get(f"{V1}/jobs/<id>/model.json", responses={200: Model})
def model(path: ById, query: ModelChoice) -> Response:
    """Get a job's model"""
    return _json(_model(path, query), indent=1)


@blueprint.get(f"{V1}/jobs/<id>/report.html", responses=_file_of("text/html"))
def report(path: ById) -> Response:
    """Get a job's report"""
    return Response(html.report(service().result(path.id)), mimetype="text/html")


@blueprint.get(f"{V1}/jobs/<id>/tables.xlsx", responses=_file_of(XLSX))
def workbook(path: ById) -> Response:
    """Get a job's tables as a workbook"""
    content = spreadsheets.result_workbook(service().result(path.id))
    return send_file(io.BytesIO(content), XLSX, as_attachment=True, download_name=f"tables-{path.id}.xlsx")


@blueprint.get(f"{V1}/jobs/<id>/predictions.csv", responses=_file_of("text/csv"))
def predictions(path: ById, query: ModelChoice) -> Response:
    """Get every row of the job's table with its prediction"""
    scored = _model(path, query).annotate(service().table(service().store.job(path.id).dataset))
    content = io.BytesIO(spreadsheets.csv_file(scored))
    return send_file(content, "text/csv", as_attachment=True, download_name=f"predictions-{path.id}.csv")


@blueprint.post(f"{V1}/jobs/<id>/predict", responses={200: schemas.Predictions})
def predict(path: ById, query: ModelChoice, body: schemas.Rows) -> Response:
    """Score new rows"""
    frame = pd.DataFrame(body.rows, index=range(1, len(body.rows) + 1))
    return _json(schemas.Predictions(predictions=_model(path, query).explain(frame)), exclude_none=True)
