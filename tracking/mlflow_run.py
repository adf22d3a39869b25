"""One MLflow run, and the ways in which the mirror writes to it."""

import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from riskmill.core.report import html
from riskmill.tracking.mlflow_rest import Rest
from riskmill.tracking.mlflow_server import WITHDRAW_PATH

Points = Mapping[str, list[tuple[int, float]]]
"""The (step, value) pairs of each metric."""


@dataclass(frozen=True)
class Run:
    """A run, with its `info` and `data` as MLflow gave them when it was opened."""

    client: Any
    rest: Rest
    info: Any
    data: Any

    @property
    def id(self) -> str:
        return self.info.run_id

    @property
    def is_open(self) -> bool:
        return self.info.status == "RUNNING"

    def log(
        self,
        time: datetime,
        points: Mapping[str, list[tuple[int, float]]] = {},
        params: Mapping[str, Any] = {},
        tags: Mapping[str, str | None] = {},
        model_id: str | None = None,
    ) -> None:
        """Log one batch. Points are repeated harmlessly only with the same `time`."""
        from mlflow.entities import Metric, Param, RunTag

        metrics = [
            Metric(name, value, milliseconds(time), step, model_id=model_id)
            for name, own in points.items()
            for step, value in own
        ]
        self.client.log_batch(
            self.id,
            metrics,
            [Param(name, value) for name, value in as_params(params).items()],
            [RunTag(name, str(value)[:5000]) for name, value in tags.items() if value],
        )

    def log_files(self, contents: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in contents.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.client.log_artifacts(self.id, folder)

    def withdraw(
        self, metrics: Iterable[str], files: Iterable[str], tags: Iterable[str] = (), model: bool = False
    ) -> None:
        """Take these out of the run for good, and perhaps the job's model too."""
        fields = {"run_id": self.id, "metrics": [*metrics], "files": [*files], "tags": [*tags], "model": model}
        self.rest.call("POST", WITHDRAW_PATH, json=fields)


def single(metrics: Mapping[str, float]) -> Points:
    return {name: [(0, value)] for name, value in metrics.items()}


def as_params(settings: Mapping[str, Any]) -> dict[str, str]:
    """Write settings as text, leaving out those that are empty."""
    return {
        name: repr(value) if isinstance(value, float) else html.cell(value)[:6000]
        for name, value in settings.items()
        if value not in (None, [], {})
    }


def milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)
