"""`riskmill up`: the whole service on one machine."""

import errno
import fcntl
import os
import secrets
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from riskmill.api import supervisor
from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.tracking import database
from riskmill.tracking.config import Config

RISKMILL = [sys.executable, "-m", "riskmill.api"]


def up(config: Config, workers: int, tell: Callable[[str], None]) -> None:
    """Run web, broker, workers, sweeper and MLflow until SIGINT, SIGTERM or SIGHUP."""
    check_port(config)
    # The socket lives in a temporary folder because its path may have only about 100 characters.
    with _sole_use(config), tempfile.TemporaryDirectory(prefix="riskmill-") as private:
        link = httpx.URL(f"{config.address}/sign-in", params={"token": config.ensure_token()})
        engine = database.connect(config.database)
        database.prepare(engine)
        engine.dispose()
        parts, broker = _parts(config, workers, Path(private))
        stopping: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda received, _: stopping.append(received))
        tell(f"Broker: {broker}\nWorkers: {workers}\nData and logs: {config.folder()}")
        ready = False
        try:
            while not stopping:
                for part in parts:
                    part.keep_running()
                if not ready and (ready := _answers(config)):
                    tell(f"\nriskmill is ready; Ctrl-C stops it. Open this link to sign in:\n  {link}")
                time.sleep(0.1)
        finally:
            supervisor.stop(parts)


def check_port(config: Config) -> None:
    """Explain why the web server would not be able to listen."""
    try:
        socket.create_server(
            (config.host, config.port), family=socket.AF_INET6 if ":" in config.host else socket.AF_INET
        ).close()
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise InputError(
                say(
                    "Port {port} is already in use. Stop the program that has it, or choose another with --port.",
                    port=config.port,
                )
            ) from None
        raise InputError(
            say(
                "Cannot listen on {host}:{port}: {strerror}",
                host=config.host,
                port=config.port,
                strerror=error.strerror,
            )
        ) from None


@contextmanager
def _sole_use(config: Config) -> Iterator[None]:
    with (config.folder() / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                say(
                    "Another riskmill is using {folder}. Stop it, or choose another --data-dir.", folder=config.folder()
                )
            ) from None
        yield


def _parts(config: Config, workers: int, private: Path) -> tuple[list[supervisor.Part], str]:
    """Return the programs to run, and the broker in words."""
    settings = {"data_dir": str(config.folder()), "host": config.host, "port": str(config.port)}
    commands = {"web": [*RISKMILL, "serve"], "sweeper": [*RISKMILL, "sweeper"]}
    commands["worker"] = [*RISKMILL, "worker", "--processes", str(workers)]
    redis = shutil.which("redis-server") or shutil.which("valkey-server")
    if config.broker_url:
        broker = "Redis at RISKMILL_BROKER_URL"
    elif redis:
        commands["redis"], settings["broker_url"] = _redis(redis, private)
        broker = f"Redis, started from {redis}"
    else:
        broker = "a file transport, as no Redis is set or on PATH"
    if not config.mlflow_url:
        commands["mlflow"] = [*RISKMILL, "mlflow"]
        settings["mlflow_url"] = f"unix:{private / 'mlflow.sock'}"
    environment = os.environ | {f"RISKMILL_{k.upper()}": v for k, v in settings.items()}
    environment["TMPDIR"] = str(private)  # What a part leaves there when it is stopped may hold users' rows.
    logs = config.folder("logs")
    return [
        supervisor.Part(name, command, environment, logs / f"{name}.log") for name, command in commands.items()
    ], broker


def _redis(program: str, private: Path) -> tuple[list[str], str]:
    """Return the command and URL of a Redis that keeps nothing: SQL holds the truth."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    password, settings = secrets.token_hex(24), private / "redis.conf"
    settings.write_text(f'bind 127.0.0.1\nport {port}\nrequirepass {password}\nsave ""\ndir "{private}"\n')
    return [program, str(settings)], f"redis://:{password}@127.0.0.1:{port}/0"


def _answers(config: Config) -> bool:
    """Any answer will do: on a full disk, users need the link in order to delete something."""
    try:
        httpx.get(f"{config.local_address}/healthz", timeout=1, trust_env=False)
    except httpx.TransportError:
        return False
    return True
