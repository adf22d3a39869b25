"""`riskmill mlflow`: MLflow's server, in this process."""

import base64
import hmac
import os
import socket
import sqlite3
import uuid
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import sqlalchemy as sa

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.tracking.config import Config
from riskmill.tracking.mlflow_server import ARTIFACTS, DATABASE, ENVIRONMENT
from riskmill.tracking.priority import give_way


def main(config: Config, inherited: int | None) -> None:
    """Serve at `config.mlflow_url`, or on an `inherited` socket that is bound there, from the data directory."""
    url = urlsplit(config.mlflow_url or "")
    if url.scheme != "http":
        raise InputError(say("Set RISKMILL_MLFLOW_URL to where MLflow shall listen, as http://name:port."))
    give_way()
    os.chdir(config.folder("mlflow"))
    os.environ.update(ENVIRONMENT | _server_settings(url.netloc))
    _bring_up_to_date(DATABASE)
    import uvicorn
    from mlflow.server.handlers import initialize_backend_stores

    from riskmill.tracking import mlflow_app

    initialize_backend_stores()
    app = _Guarded(mlflow_app.create(), config.mlflow_login) if config.mlflow_token else mlflow_app.create()
    server = uvicorn.Server(uvicorn.Config(app, config.host, url.port or 80, access_log=False))
    server.run(None if inherited is None else [socket.socket(fileno=inherited)])


def _server_settings(host: str) -> dict[str, str]:
    """Return what `mlflow server` would pass to its own child process. MLflow reads it when it is imported."""
    store = f"sqlite:///{DATABASE}"
    return {
        "_MLFLOW_IN_JOB_EXECUTOR": "false",
        "_MLFLOW_SERVER_ARTIFACT_DESTINATION": ARTIFACTS.resolve().as_uri(),
        "_MLFLOW_SERVER_ARTIFACT_ROOT": "mlflow-artifacts:/",
        "_MLFLOW_SERVER_BOOT_ID": uuid.uuid4().hex,  # It marks a server, which never runs a stored scorer's code.
        "_MLFLOW_SERVER_FILE_STORE": store,
        "_MLFLOW_SERVER_REGISTRY_STORE": store,
        "_MLFLOW_SERVER_SERVE_ARTIFACTS": "true",
        "_MLFLOW_SGI_NAME": "uvicorn",
        "_MLFLOW_STATIC_PREFIX": "/mlflow",
        "MLFLOW_SERVER_ALLOWED_HOSTS": host,
    }


def _bring_up_to_date(database: Path) -> None:
    """Create or upgrade the database on a copy: an interrupted MLflow migration leaves it unusable."""
    stamp, draft = database.with_suffix(".version"), database.with_suffix(".draft")
    if database.exists() and stamp.exists() and stamp.read_text() == version("mlflow"):
        return
    for leftover in draft.parent.glob(f"{draft.name}*"):
        leftover.unlink()
    with closing(sqlite3.connect(database)) as current, closing(sqlite3.connect(draft)) as copy:
        current.backup(copy)
    from mlflow.store.db import utils

    engine = sa.create_engine(f"sqlite:///{draft}", poolclass=sa.NullPool)  # Windows cannot rename an open file.
    upgrade = utils._initialize_tables if utils._is_empty_database(engine) else utils._upgrade_db
    upgrade(engine)
    draft.replace(database)
    stamp.write_text(version("mlflow"))


class _Guarded:
    """Answers only those who send the login, and health checks."""

    def __init__(self, app: Any, login: tuple[str, str]) -> None:
        self.app, self.expected = app, b"Basic " + base64.b64encode(":".join(login).encode())

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        from starlette.responses import Response

        is_open = scope["type"] == "lifespan" or scope["path"] == "/mlflow/health"
        if is_open or hmac.compare_digest(dict(scope["headers"]).get(b"authorization", b""), self.expected):
            await self.app(scope, receive, send)
        else:
            await Response(status_code=401)(scope, receive, send)
