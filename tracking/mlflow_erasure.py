"""Removing what was logged from MLflow for good. It runs inside the server, whose API only marks things as deleted."""

import shutil
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from mlflow.server.handlers import _get_tracking_store
from mlflow.store.model_registry.dbmodels.models import SqlModelVersion
from mlflow.store.tracking.dbmodels.models import SqlInput, SqlLatestMetric, SqlLoggedModel, SqlMetric, SqlRun, SqlTag
from sqlalchemy import delete, select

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
        models = _models(session, run_ids)
        model_ids = [model.model_id for model in models]
        # Each has a folder of its own, with `artifacts` inside.
        uris = [run.artifact_uri for run in runs] + [model.artifact_location for model in models]
        doomed = [path.parent for path in map(_path_of, uris) if path]
        _rescue_versions(session, runs, models, doomed)
        _unlink(session, model_ids)

    _remove(doomed)
    for model_id in model_ids:
        store._hard_delete_logged_model(model_id)
    for run_id in run_ids:
        store._hard_delete_run(run_id)
    if run_ids:
        space.rewrite(DATABASE.resolve())


def withdraw(run_id: str, metrics: list[str], files: list[str], tags: list[str], model: bool) -> None:
    """Take these out of a run, and perhaps the job's model, so that others can be logged in their place."""
    store: Any = _get_tracking_store()
    with store.ManagedSessionMaker(read_only=False) as session:
        run = session.get_one(SqlRun, run_id)
        models = jobs_models(session, run_id) if model else []
        model_ids = [each.model_id for each in models]
        doomed = [path.parent for each in models if (path := _path_of(each.artifact_location))]
        doomed += [path for name in files if (path := _path_of(f"{run.artifact_uri}/{name}"))]
        _rescue_versions(session, [run], models, doomed)
        _unlink(session, model_ids)
        for table, keys in ((SqlMetric, metrics), (SqlLatestMetric, metrics), (SqlTag, tags)):
            session.execute(delete(table).where(table.run_uuid == run_id, table.key.in_(keys)))

    _remove(doomed)
    for model_id in model_ids:
        store._hard_delete_logged_model(model_id)


def jobs_models(session: Any, run_id: str) -> list[Any]:
    """Return the models that the mirror has logged to a run. Earlier releases gave them no tag, and one name."""
    return [
        model
        for model in _models(session, [run_id])
        if model.name == "model" or any(tag.tag_key == JOB_TAG for tag in model.tags)
    ]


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


def _models(session: Any, run_ids: list[str]) -> list[Any]:
    return list(session.scalars(select(SqlLoggedModel).where(SqlLoggedModel.source_run_id.in_(run_ids))))


def _unlink(session: Any, model_ids: list[str]) -> None:
    """MLflow would go on listing a deleted model among its run's outputs."""
    session.execute(delete(SqlInput).where(SqlInput.destination_id.in_(model_ids)))


def _remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _rescue_versions(session: Any, runs: list[Any], models: list[Any], doomed: list[Path]) -> None:
    locations = {f"runs:/{run.run_uuid}": run.artifact_uri for run in runs}
    locations |= {f"runs:/{model.source_run_id}/{model.name}": model.artifact_location for model in models}
    for version in session.scalars(select(SqlModelVersion).where(_LIVE)):
        _rescue(version, locations, doomed)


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
    version.run_id = version.run_link = None  # The run will be gone, or will show another model.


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
