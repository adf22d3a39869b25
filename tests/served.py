"""Serves a logged model from an environment that holds only the model's own requirements."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
from servers import answers, eventually, free_port


def served_answers(uv, model, rows):
    """Return what `mlflow models serve` says of the rows. `model` is a logged model's folder."""
    home = model.with_name("serving")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, home], check=True)
    requirements = ["-r", model / "requirements.txt", "--constraint", Path(__file__).parents[1] / "constraints.txt"]
    subprocess.run([uv, "pip", "install", "-q", "--python", home, *requirements], check=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | {
        "PATH": f"{home}/bin:{os.environ['PATH']}",
        "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "TMPDIR": str(home),
    }
    options = {"cwd": home, "env": environment}
    assert subprocess.run(["python", "-c", "import riskmill"], capture_output=True, **options).returncode
    port = free_port()
    command = ["mlflow", "models", "serve", "-m", model, "--env-manager=local", "-h", "127.0.0.1", f"--port={port}"]
    with subprocess.Popen(command, start_new_session=True, **options) as server:
        try:
            eventually(lambda: answers(f"http://127.0.0.1:{port}/ping") or server.poll() is not None)
            reply = httpx.post(f"http://127.0.0.1:{port}/invocations", json={"dataframe_records": rows}, timeout=90)
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    return reply.raise_for_status().json()["predictions"]
