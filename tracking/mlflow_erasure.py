"""Removing every trace of a job from MLflow. It runs inside the server, whose API only marks things as deleted."""

import shutil
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mlflow.server.handlers import _get_tracking_store
from mlflow.store.model_registry.dbmodels.models import SqlModelVersion
from mlflow.store.tracking.dbmodels.models import SqlLoggedModel, SqlRun, SqlTag
from sqlalchemy import select

from riskmill.tracking import space
from riskmill.tracking.mlflow_server import ARTIFACTS, DATABASE, JOB_TAG, PARENT_TAG

_SCHEME = "mlflow-artifacts"
_REGISTERED = "registered"
_LIVE: Any = SqlModelVersion.current_stage != "Deleted_Internal"


def erase(job_id: str) -> None:
    """Delete a job's runs, models and files for good, in whichever experiment. Registered versions survive."""
    store: Any = _get_tracking_store()
    with store.ManagedSessionMaker(read_only=False) as session:
        parents = _tagged(session, JOB_TAG, [job_id])
        # The parents go last: they are how a second try finds what is left.
        runs = _tagged(session, PARENT_TAG, [run.run_uuid for run in parents]) + parents
        run_ids = [run.run_uuid for run in runs]
        models = session.scalars(select(SqlLoggedModel).where(SqlLoggedModel.source_run_id.in_(run_ids))).all()
        model_ids = [model.model_id for model in models]

        locations = {f"runs:/{run.run_uuid}": run.artifact_uri for run in runs}
        locations |= {f"runs:/{model.source_run_id}/{model.name}": model.artifact_location for model in models}
        uris = [run.artifact_uri for run in runs] + [model.artifact_location for model in models]
        # Each has a folder of its own, with `artifacts` inside.
        folders = [folder.parent for folder in map(_path_of, uris) if folder]
        for version in session.scalars(select(SqlModelVersion).where(_LIVE)):
            _rescue(version, locations, folders)

    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    for model_id in model_ids:
        store._hard_delete_logged_model(model_id)
    for run_id in run_ids:
        store._hard_delete_run(run_id)
    if run_ids:
        space.rewrite(DATABASE.resolve())


def drop_unregistered() -> None:
    """Delete the rescued files of versions that have since been deleted."""
    rescued = list((ARTIFACTS.resolve() / _REGISTERED).glob("*"))
    store: Any = _get_tracking_store()
    with store.ManagedSessionMaker() as session:
        in_use = [_path_of(uri) for uri in session.scalars(select(SqlModelVersion.storage_location).where(_LIVE))]
    for folder in rescued:
        if not any(path and path.is_relative_to(folder) for path in in_use):
            shutil.rmtree(folder)


def _tagged(session: Any, key: str, values: list[str]) -> list[Any]:
    return list(session.scalars(select(SqlRun).join(SqlTag).where(SqlTag.key == key, SqlTag.value.in_(values))))


def _rescue(version: Any, locations: dict[str, str], doomed: list[Path]) -> None:
    """Give a registered version its own copy of its files, if they lie in a folder that is about to go."""
    files = _path_of(_resolved(version.storage_location or version.source, locations))
    if not files or not files.exists() or not any(files.is_relative_to(folder) for folder in doomed):
        return
    place = f"{_REGISTERED}/{uuid.uuid4().hex}/{files.name}"
    (ARTIFACTS / place).parent.mkdir(parents=True)
    if files.is_dir():
        shutil.copytree(files, ARTIFACTS / place)
    else:
        shutil.copy(files, ARTIFACTS / place)
    version.source = version.storage_location = f"{_SCHEME}:/{place}"
    version.run_id = version.run_link = None


def _resolved(uri: str, locations: dict[str, str]) -> str:
    """Turn runs:/RUN/PATH into the place where that is stored."""
    for start in sorted(locations, key=len, reverse=True):
        if f"{uri}/".startswith(f"{start}/"):
            return locations[start] + uri.removeprefix(start)
    return uri


def _path_of(uri: str | None) -> Path | None:
    """Return where this server keeps an artefact, or None if it lies elsewhere."""
    parts, root = urlsplit(uri or ""), ARTIFACTS.resolve()
    path = (root / parts.path.lstrip("/")).resolve()
    return path if parts.scheme == _SCHEME and path.parent.parent.is_relative_to(root) else None
