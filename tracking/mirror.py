"""The mirror of jobs in MLflow. Sending a job twice leaves the same single run."""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import httpx

from riskmill.core.jobs.finished import MODEL, RESULT, Finished, model_file
from riskmill.core.report import charts, html, spreadsheets
from riskmill.core.result import Result
from riskmill.core.tables import read
from riskmill.tracking import mlflow_server, pyfunc
from riskmill.tracking.mlflow_server import ERASE_PATH, JOB_TAG, MODEL_NAME, PARENT_TAG, WITHDRAW_PATH
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord, NotFound, Store
from riskmill.tracking.tables import Tables

EXPERIMENT = "riskmill"
VARIANT_TAG = "riskmill.variant"
"""Names the variant whose figures, files and model a run holds. A run without it holds the job's own choice."""
# The outbox retries. The client's own retries would block for four minutes.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
_STATUS = {State.SUCCEEDED: "FINISHED", State.FAILED: "FAILED", State.CANCELLED: "KILLED"}

log = logging.getLogger(__name__)


class Mirror:
    """Sends jobs to the MLflow server at `url`. It configures MLflow for the whole process."""

    def __init__(self, store: Store, url: str, token: str | None) -> None:
        settings = {"MLFLOW_TRACKING_URI": url, "MLFLOW_TRACKING_TOKEN": token or ""}
        os.environ.update(mlflow_server.ENVIRONMENT | _IMPATIENT | settings)
        from mlflow import MlflowClient

        self.store, self.client = store, MlflowClient(url)
        self._tables, self._url = Tables(store, read), url
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def experiment(self) -> str:
        """Return the id of the experiment for new runs, creating it if need be. Raises while MLflow is away."""
        found = self.client.get_experiment_by_name(EXPERIMENT)
        if found is not None and found.lifecycle_stage != "deleted":
            return found.experiment_id
        if found is not None:
            self._free_name(found.experiment_id)
        return self.client.create_experiment(EXPERIMENT, tags={"mlflow.experimentKind": "custom_model_development"})

    def _free_name(self, experiment_id: str) -> None:
        """Rename a deleted experiment and leave it deleted. MLflow renames only live ones."""
        self.client.restore_experiment(experiment_id)
        self.client.rename_experiment(experiment_id, f"{EXPERIMENT} (deleted, {experiment_id})")
        self.client.delete_experiment(experiment_id)

    def send(self, job_id: str, experiment_id: str) -> None:
        """Bring the job's run up to the job's present state, which may be that it is deleted."""
        try:
            job = self.store.job(job_id)
        except NotFound:
            self._ask_server("DELETE", f"{ERASE_PATH}/{job_id}")
            return
        if job.is_scoring:
            return
        # Searched for, since a crash may have come between creating a run and recording its id.
        runs = self._runs(job.mlflow_experiment_id or experiment_id, JOB_TAG, job_id)
        runs = runs or self._runs(experiment_id, JOB_TAG, job_id)
        tags = {JOB_TAG: job.id, "table": job.dataset_name, "mlflow.source.name": "riskmill"}
        run = (
            runs[0]
            if runs
            else self.client.create_run(experiment_id, _milliseconds(job.created_at), tags, str(job.title)).info
        )
        if run.lifecycle_stage == "deleted":
            return
        if run.run_name != str(job.title):
            self.client.update_run(run.run_id, name=str(job.title))
        if run.status == "RUNNING":
            self._log(run.run_id, job, params=dict(_flat(self.store.provenance(job_id))), error=job.error)
        if job.mlflow_run_id != run.run_id:
            self.store.link_run(job_id, run.experiment_id, run.run_id)
        if job.state is State.SUCCEEDED:
            self._log_result_if_possible(run, job)
        if run.status == "RUNNING" and job.ended_at:
            self.client.set_terminated(run.run_id, _STATUS[job.state], _milliseconds(job.ended_at))

    def _ask_server(self, method: str, path: str, fields: Mapping[str, Any] | None = None) -> None:
        """Call one of the routes that `mlflow_app` adds."""
        options: dict[str, Any] = {"json": fields, "headers": self._headers, "timeout": 30, "trust_env": False}
        httpx.request(method, self._url + path, **options).raise_for_status()

    def _runs(self, experiment_id: str, tag: str, value: str) -> list[Any]:
        from mlflow.entities import ViewType

        return [run.info for run in self.client.search_runs([experiment_id], f"tags.`{tag}` = '{value}'", ViewType.ALL)]

    def _log(
        self,
        run_id: str,
        job: JobRecord,
        params: Mapping[str, Any] = {},
        metrics: Mapping[str, float] = {},
        history: Mapping[str, list[tuple[int, float]]] = {},
        error: str | None = None,
    ) -> None:
        from mlflow.entities import Metric, Param, RunTag

        # A metric is repeated harmlessly only with the same timestamp.
        time = _milliseconds(job.ended_at or job.created_at)
        series = {name: [(0, value)] for name, value in metrics.items()} | dict(history)
        self.client.log_batch(
            run_id,
            [Metric(name, value, time, step) for name, points in series.items() for step, value in points],
            [
                Param(name, repr(value) if isinstance(value, float) else html.cell(value)[:6000])
                for name, value in params.items()
            ],
            [RunTag("error", str(error)[:5000])] if error else [],
        )

    def _log_result_if_possible(self, run: Any, job: JobRecord) -> None:
        """Note on the run that its result cannot be sent, where trying again would not help."""
        from mlflow.exceptions import MlflowException

        try:
            self._log_result(run, job)
        except (ValueError, ArithmeticError, MlflowException) as error:
            if isinstance(error, MlflowException) and error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            log.warning("job %s: its result cannot be sent to MLflow (%s)", job.id, type(error).__name__)
            self._log(run.run_id, job, error=f"The result could not be logged: {error}")

    def _log_result(self, run: Any, job: JobRecord) -> None:
        """Log the variant that the job serves, in place of any other."""
        finished, tags = self._tables.finished(job), self.client.get_run(run.run_id).data.tags
        served = finished.resolve(job.variant)
        if run.status != "RUNNING" and tags.get(VARIANT_TAG, finished.default.variant) == served:
            return
        self.client.set_tag(run.run_id, VARIANT_TAG, "changing")
        if run.status != "RUNNING" or VARIANT_TAG in tags:
            self._withdraw(run, finished)
        result = finished.result(served)
        self._log(run.run_id, job, metrics=result.metrics, history=result.history)
        self._log_files(run, job, result, finished.model(served).model_dump_json().encode())
        self._log_children(run, job, result)
        self.client.set_tag(run.run_id, VARIANT_TAG, served)

    def _withdraw(self, run: Any, finished: Finished) -> None:
        """Remove whatever any variant may have logged, and nothing that a user added."""
        results = [finished.outline(choice.id) for choice in finished.default.variants]
        metrics = {name for result in results for name in (*result.metrics, *result.history)}
        names = {RESULT, MODEL}
        names |= {f"{sheet.key}.csv" for result in results for sheet in result.tables}
        names |= {f"{chart.key}.svg" for result in results for chart in result.charts[:1]}
        self._ask_server("POST", WITHDRAW_PATH, {"run_id": run.run_id, "metrics": [*metrics], "files": [*names]})

    def _log_files(self, run: Any, job: JobRecord, result: Result, model: bytes) -> None:
        contents = {RESULT: result.model_dump_json().encode(), MODEL: model}
        if result.choice:
            names = [model_file(choice.id) for choice in result.variants]
            contents |= {name: self.store.file(job.id, name) for name in names}
        contents |= {f"{sheet.key}.csv": spreadsheets.sheet_csv(sheet) for sheet in result.tables}
        contents |= {f"{chart.key}.svg": charts.draw(chart) for chart in result.charts[:1]}
        with tempfile.TemporaryDirectory() as folder:
            for name, content in contents.items():
                Path(folder, name).parent.mkdir(exist_ok=True)
                Path(folder, name).write_bytes(content)
            self.client.log_artifacts(run.run_id, folder)
            logged = self.client.create_logged_model(run.experiment_id, MODEL_NAME, run.run_id)
            pyfunc.save(Path(folder, MODEL), Path(folder, "logged"))
            self.client.log_model_artifacts(logged.model_id, str(Path(folder, "logged")))
            self.client.finalize_logged_model(logged.model_id, "READY")

    def _log_children(self, run: Any, job: JobRecord, result: Result) -> None:
        if not result.children:
            return
        made = {each.run_name: each for each in self._runs(run.experiment_id, PARENT_TAG, run.run_id)}
        for child in result.children:
            own = (
                made.get(child.name)
                or self.client.create_run(run.experiment_id, run.start_time, {PARENT_TAG: run.run_id}, child.name).info
            )
            self._log(own.run_id, job, child.params, child.metrics, error=child.error)
            self.client.set_terminated(own.run_id, "FAILED" if child.error else "FINISHED")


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
