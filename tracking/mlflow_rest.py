"""MLflow's REST API over plain HTTP. Unlike MLflow's own client, it loads at once."""

from contextlib import suppress
from functools import cache
from typing import Any

import httpx

from riskmill.core.errors import RiskmillError
from riskmill.core.result.messages import say
from riskmill.tracking.config import Config

EXPERIMENT = "riskmill"


class MlflowAway(RiskmillError):
    """MLflow does not answer."""

    def __init__(self) -> None:
        super().__init__(say("MLflow is starting or is away. Try again in a few seconds."))


class Refused(RiskmillError):
    """MLflow will not do what was asked, and trying again would not help."""


class Absent(Refused):
    """MLflow has no such thing."""


class Taken(Refused):
    """MLflow has something of that name already."""


_REFUSALS = {"INVALID_PARAMETER_VALUE": Refused, "RESOURCE_DOES_NOT_EXIST": Absent, "RESOURCE_ALREADY_EXISTS": Taken}


@cache
def _connect(url: str, login: tuple[str, str]) -> httpx.Client:
    timeout = httpx.Timeout(30, connect=3)
    return httpx.Client(
        base_url=url, auth=login, headers={"Accept-Encoding": "identity"}, timeout=timeout, trust_env=False
    )


class Rest:
    """Calls the service's MLflow server."""

    def __init__(self, config: Config) -> None:
        assert config.mlflow_url
        self.http = _connect(config.mlflow_url, config.mlflow_login)

    def get(self, path: str, **fields: Any) -> dict[str, Any]:
        return self.call("GET", f"/api/2.0/mlflow/{path}", params=fields)

    def post(self, path: str, **fields: Any) -> dict[str, Any]:
        return self.call("POST", f"/api/2.0/mlflow/{path}", json=fields)

    def call(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        """Call any route, such as one that `mlflow_app` adds."""
        try:
            reply = self.http.request(method, f"/mlflow{path}", **options)
        except httpx.TransportError as error:
            raise MlflowAway from error
        fields = reply.json() if reply.headers.get("Content-Type", "").startswith("application/json") else {}
        if fields.get("error_code") in _REFUSALS:
            raise _REFUSALS[fields["error_code"]](fields["message"])
        if not reply.is_success:
            raise MlflowAway
        return fields

    def experiment(self) -> str:
        """Return the id of the experiment for new runs, creating it if need be."""
        with suppress(Absent):
            found = self._experiment()
            if found["lifecycle_stage"] != "deleted":
                return found["experiment_id"]
            self._free_name(found["experiment_id"])
        with suppress(Taken):
            kind = {"key": "mlflow.experimentKind", "value": "custom_model_development"}
            self.post("experiments/create", name=EXPERIMENT, tags=[kind])
        return self._experiment()["experiment_id"]

    def _experiment(self) -> dict[str, Any]:
        return self.get("experiments/get-by-name", experiment_name=EXPERIMENT)["experiment"]

    def _free_name(self, experiment_id: str) -> None:
        """Rename a deleted experiment and leave it deleted. MLflow renames only live ones."""
        name = f"{EXPERIMENT} (deleted, {experiment_id})"
        self.post("experiments/restore", experiment_id=experiment_id)
        self.post("experiments/update", experiment_id=experiment_id, new_name=name)
        self.post("experiments/delete", experiment_id=experiment_id)
