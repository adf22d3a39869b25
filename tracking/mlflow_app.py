"""MLflow's server as riskmill runs it: it keeps to its own folder, and can erase what was logged.

It runs in the folder that holds its data.
"""

import sqlite3
import threading
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from flask import Response, request
from flask.typing import ResponseReturnValue
from mlflow.exceptions import MlflowException
from mlflow.server import app
from mlflow.server.fastapi_app import create_fastapi_app
from mlflow.server.handlers import _get_tracking_store
from mlflow.store.artifact.artifact_repository_registry import get_registered_artifact_repositories
from mlflow.store.artifact.local_artifact_repo import LocalArtifactRepository

from riskmill.tracking import mlflow_erasure
from riskmill.tracking.mlflow_server import ARTIFACTS, ERASE_PATH, RENAME_PATH, WITHDRAW_PATH

_OWN_FILES_ONLY = "This server keeps all artefacts in its own folder. Leave out artifact_location."
# These only name a place, which is then opened through one of the others.
_INDIRECT_SCHEMES = {"runs", "models", "mlflow-artifacts"}
_erasing = threading.Lock()


def create() -> Any:
    """Return the ASGI application."""
    repositories: dict[str, Any] = get_registered_artifact_repositories()
    for scheme in repositories.keys() - _INDIRECT_SCHEMES:
        del repositories[scheme]
    repositories.update({"": _confined_repository, "file": _confined_repository})
    sa.event.listen(sa.Engine, "connect", _zero_what_is_deleted)
    app.before_request(_refuse_other_locations)
    app.after_request(_drop_files_of_deleted_versions)
    app.add_url_rule(f"/mlflow{ERASE_PATH}/<job_id>", view_func=_erase, methods=["DELETE"])
    app.add_url_rule(f"/mlflow{WITHDRAW_PATH}", view_func=_withdraw, methods=["POST"])
    app.add_url_rule(f"/mlflow{RENAME_PATH}", view_func=_rename_model, methods=["POST"])
    return create_fastapi_app(app)


def _confined_repository(uri: str, **options: Any) -> LocalArtifactRepository:
    """Open local files, whichever request or stored location asks, only inside the artefacts' folder."""
    repository = LocalArtifactRepository(uri, **options)
    if not Path(repository.artifact_dir).resolve().is_relative_to(ARTIFACTS.resolve()):
        raise MlflowException.invalid_parameter_value(_OWN_FILES_ONLY)
    return repository


def _refuse_other_locations() -> ResponseReturnValue | None:
    """A client writes straight to an experiment's location, so none may be chosen."""
    if request.endpoint is None or not request.path.endswith("/experiments/create"):
        return None
    fields = request.get_json(force=True, silent=True)
    if isinstance(fields, dict) and not fields.get("artifact_location") and not fields.get("artifactLocation"):
        return None
    return {"error_code": "INVALID_PARAMETER_VALUE", "message": _OWN_FILES_ONLY}, 400


def _zero_what_is_deleted(connection: sqlite3.Connection, _: Any) -> None:
    connection.execute("PRAGMA secure_delete=ON")


def _erase(job_id: str) -> Response:
    with _erasing:
        mlflow_erasure.erase(job_id)
    return Response(status=204)


def _withdraw() -> Response:
    with _erasing:
        mlflow_erasure.withdraw(**request.get_json())
    return Response(status=204)


def _rename_model() -> Response:
    """MLflow's API cannot rename a logged model."""
    fields = request.get_json()
    store: Any = _get_tracking_store()
    with store.ManagedSessionMaker(read_only=False) as session:
        for model in mlflow_erasure.jobs_models(session, fields["run_id"]):
            model.name = fields["name"]
    return Response(status=204)


def _drop_files_of_deleted_versions(response: Response) -> Response:
    if request.path.endswith(("/model-versions/delete", "/registered-models/delete")):
        with _erasing:
            mlflow_erasure.drop_unregistered()
    return response
