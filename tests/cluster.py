"""The Compose file's services as plain processes: each runs its own command, in a folder of its own."""

import json
import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from hosts import HUB
from servers import Reachable, answers, eventually, free_port

ROOT = Path(__file__).parents[1]


def compose_config(compose, *files, **variables):
    command = [compose, *(f"--file={ROOT / name}" for name in files), "--env-file=/dev/null", "config", "--format=json"]
    done = subprocess.run(command, env={"PATH": os.environ["PATH"], **variables}, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(done.stderr)
    return json.loads(done.stdout)["services"]


class Cluster(Reachable):
    """Runs every service but PostgreSQL, which is given. Service names become addresses on loopback.

    With `hosts`, each worker has one of its own, and the rest is in their hub.
    """

    def __init__(self, compose, postgres, folder, workers=2, files=(), rewrites=(), hosts=None, **environment):
        self.hosts = hosts
        self.folder, self.token, self.password = folder, uuid.uuid4().hex, uuid.uuid4().hex
        secrets = {"RISKMILL_TOKEN": self.token, "REDIS_PASSWORD": self.password, "POSTGRES_PASSWORD": self.password}
        self.services = compose_config(compose, "docker-compose.yml", *files, RISKMILL_TLS_DIR=str(folder), **secrets)
        self.ports = {name: free_port() for name in ("web", "redis", "mlflow")}
        self.url, self.database = f"http://127.0.0.1:{self.ports['web']}", postgres.new_database()
        self.rewrites = {
            "0.0.0.0": "127.0.0.1",
            ":8000": f":{self.ports['web']}",
            "redis:6379": f"127.0.0.1:{self.ports['redis']}",
            "mlflow:5000": f"127.0.0.1:{self.ports['mlflow']}",
            "postgres:5432/riskmill": self.database.partition("@")[2],
            **dict(rewrites),
        }
        self.extra = environment | {"RISKMILL_PORT": str(self.ports["web"])}
        self.workers, self.running = [f"worker-{number}" for number in range(workers)], {}

    def __enter__(self):
        self.connect()
        try:
            for name in ("redis", "mlflow", "web"):
                self.start(name)
            eventually(lambda: answers(f"{self.url}/healthz"))
            for name in ("sweeper", *self.workers):
                self.start(name)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.disconnect()
        for name in list(self.running):
            self.kill(name)

    def local(self, text):
        for old, new in self.rewrites.items():
            text = text.replace(old, new)
        return text

    def environment(self, service):
        own = {name: self.local(value) for name, value in self.services[service].get("environment", {}).items()}
        return os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"} | own | self.extra

    def start(self, name, **changes):
        service = name.partition("-")[0]
        command = list(map(self.local, self.services[service]["command"]))
        environment = self.environment(service) | changes
        if service == "redis":
            command += ["--port", str(self.ports["redis"]), "--bind", "127.0.0.1", *([HUB] if self.hosts else [])]
        if self.hosts and name in self.workers:
            command = self.hosts.on(self.workers.index(name), command)
            for url in ("RISKMILL_BROKER_URL", "RISKMILL_DATABASE_URL"):
                environment[url] = environment[url].replace("127.0.0.1", HUB)
        (self.folder / name).mkdir(exist_ok=True)
        with (self.folder / f"{name}.log").open("a") as log:
            options = {"cwd": self.folder / name, "stdout": log, "stderr": log, "start_new_session": True}
            self.running[name] = subprocess.Popen(command, env=environment, **options)

    def send(self, name, number):
        with suppress(ProcessLookupError):
            os.killpg(self.running[name].pid, number)

    def kill(self, name):
        self.send(name, signal.SIGKILL)
        self.running.pop(name).wait()

    def revive(self):
        """Restart what has exited, as Compose would."""
        for name in [name for name, process in self.running.items() if process.poll() is not None]:
            self.kill(name)
            self.start(name)

    def healthy(self, service):
        """Run the service's own health check."""
        command = list(map(self.local, self.services[service]["healthcheck"]["test"][1:]))
        if service == "redis":
            command[1:1] = ["-p", str(self.ports["redis"])]
        return subprocess.run(command, env=self.environment(service), capture_output=True).returncode == 0

    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log"))
