"""The mirror of jobs in MLflow. Sending a job twice leaves the same single run."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from riskmill.core.report import charts, html, spreadsheets
from riskmill.core.result import Result
from riskmill.tracking import mlflow_server
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord, Store

EXPERIMENT = "riskmill"
JOB_TAG = "riskmill.job"
# The outbox retries. The client's own retries would block for four minutes.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_STATUS = {State.SUCCEEDED: "FINISHED", State.FAILED: "FAILED", State.CANCELLED: "KILLED"}


class Mirror:
    """Sends jobs to the MLflow server at `url`. It configures MLflow for the whole process."""

    def __init__(self, store: Store, url: str, token: str | None) -> None:
        os.environ.update(mlflow_server.ENVIRONMENT | _IMPATIENT | {"MLFLOW_TRACKING_TOKEN": token or ""})
        from mlflow import MlflowClient

        self.store, self.client = store, MlflowClient(url)

    def experiment(self) -> str:
        """Return the experiment's id, creating or restoring it. Raises while MLflow is away."""
        found = self.client.get_experiment_by_name(EXPERIMENT)
        if found is None:
            return self.client.create_experiment(EXPERIMENT, tags={"mlflow.experimentKind": "custom_model_development"})
        if found.lifecycle_stage == "deleted":
            self.client.restore_experiment(found.experiment_id)
        return found.experiment_id

    def send(self, job_id: str, experiment_id: str) -> None:
        """Bring the job's run up to the job's present state."""
        from mlflow.entities import Metric, Param, RunTag

        job = self.store.job(job_id)
        run = self._run(job, experiment_id).info
        if run.lifecycle_stage == "deleted":
            return
        params = [Param(name, html.cell(value)[:6000]) for name, value in _flat(self.store.provenance(job_id))]
        self.client.log_batch(run.run_id, params=params, tags=[RunTag("error", job.error)] if job.error else [])
        if job.mlflow_run_id != run.run_id:
            self.store.link_run(job_id, run.experiment_id, run.run_id)
        if job.ended_at is None:
            return
        # A metric is repeated harmlessly only with the same timestamp.
        ended = _milliseconds(job.ended_at)
        if job.state is State.SUCCEEDED:
            contents = self.store.files(job_id)
            result = Result.model_validate_json(contents["result.json"])
            series = {name: [(0, value)] for name, value in result.metrics.items()} | result.history
            metrics = [Metric(name, value, ended, step) for name, points in series.items() for step, value in points]
            self.client.log_batch(run.run_id, metrics=metrics)
            self._log_files(run.run_id, contents | _renderings(result))
        self.client.set_terminated(run.run_id, _STATUS[job.state], ended)

    def _run(self, job: JobRecord, experiment_id: str) -> Any:
        from mlflow.entities import ViewType

        # A crash may have come between creating the run and recording its id.
        if found := self.client.search_runs([experiment_id], f"tags.`{JOB_TAG}` = '{job.id}'", ViewType.ALL):
            return found[0]
        name = f"{job.spec['method']} on {job.dataset_name}"
        tags = {JOB_TAG: job.id, "table": job.dataset_name, "mlflow.source.name": "riskmill"}
        return self.client.create_run(experiment_id, _milliseconds(job.created_at), tags, name)

    def _log_files(self, run_id: str, contents: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in contents.items():
                path = Path(folder, name)
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(content)
            self.client.log_artifacts(run_id, folder)


def _renderings(result: Result) -> dict[str, bytes]:
    tables = {f"{sheet.key}.csv": spreadsheets.sheet_csv(sheet) for sheet in result.tables}
    return tables | {f"{chart.key}.svg": charts.draw(chart) for chart in result.charts}


def _flat(provenance: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Flatten to MLflow's parameters. Column names stay in the values: MLflow refuses many as keys."""
    for name, value in provenance.items():
        if name == "params":
            yield from value.items()
        elif name == "validation":
            yield from ((f"validation.{key}", each) for key, each in value.items())
        else:
            yield name, value


def _milliseconds(time: datetime) -> int:
    return int(time.timestamp() * 1000)
