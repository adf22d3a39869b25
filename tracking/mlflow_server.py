"""How MLflow is run."""

import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import NoReturn
from urllib.parse import urlsplit

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.tracking.config import Config

JOB_TAG, PARENT_TAG = "riskmill.job", "mlflow.parentRunId"
VARIANT_TAG, MODEL_TAG = "riskmill.variant", "riskmill.model"
"""The variant whose figures, files and model a run holds, and that model's id."""
ERASE_PATH, WITHDRAW_PATH, RENAME_PATH = "/riskmill/jobs", "/riskmill/withdrawals", "/riskmill/model-names"
# The server runs in its data's folder, since MLflow would misread a ? or a % in a longer path.
DATABASE, ARTIFACTS = Path("mlflow.db"), Path("artifacts")
_MLFLOW = [sys.executable, "-m", "mlflow"]
# Unless told not to, MLflow reports usage, fetches a catalogue, loads pickles and starts 14 job runners.
ENVIRONMENT = {
    "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_UV_AUTO_DETECT": "false",  # Or a model would take along the uv project in the working folder.
}


def main(config: Config) -> NoReturn:
    """Become the MLflow server at `config.mlflow_url`, with its data in the data directory."""
    if not config.mlflow_url:
        raise InputError(say("Set RISKMILL_MLFLOW_URL to where MLflow shall listen: http://name:port or unix:/path."))
    os.environ.update(ENVIRONMENT)
    url = urlsplit(config.mlflow_url)
    if url.scheme == "unix":
        socket = Path(config.mlflow_url.removeprefix("unix:")).absolute()
        listen = ["--uvicorn-opts", shlex.join(["--uds", str(socket), "--no-access-log"])]
    else:
        listen = ["--host", config.host, "--port", str(url.port or 80), "--allowed-hosts", url.netloc]
        listen += ["--uvicorn-opts", "--no-access-log"]
    os.chdir(config.folder("mlflow"))
    command = [
        *(*_MLFLOW, "server", "--app-name", "riskmill", "--workers", "1", "--static-prefix", "/mlflow", *listen),
        *("--backend-store-uri", f"sqlite:///{_up_to_date(DATABASE)}"),
        *("--artifacts-destination", ARTIFACTS.resolve().as_uri()),
    ]
    os.nice(10)  # Jobs come first.
    os.execv(sys.executable, command)


def _up_to_date(database: Path) -> Path:
    """Create or upgrade the database on a copy: an interrupted MLflow migration leaves it unusable."""
    stamp, draft = database.with_suffix(".version"), database.with_suffix(".draft")
    if not (database.exists() and stamp.exists() and stamp.read_text() == version("mlflow")):
        for leftover in draft.parent.glob(f"{draft.name}*"):
            leftover.unlink()
        with closing(sqlite3.connect(database)) as current, closing(sqlite3.connect(draft)) as copy:
            current.backup(copy)
        subprocess.run([*_MLFLOW, "db", "upgrade", f"sqlite:///{draft}"], check=True)
        draft.replace(database)
        stamp.write_text(version("mlflow"))
    return database
