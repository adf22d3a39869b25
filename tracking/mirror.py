"""The mirror of jobs in MLflow. Sending a job twice leaves the same single run."""

import logging
import os
from collections.abc import Iterator, Mapping
from typing import Any

from riskmill.core.tables import read
from riskmill.tracking import mirror_live, mirror_result, mlflow_server
from riskmill.tracking.config import Config
from riskmill.tracking.mlflow_rest import Rest
from riskmill.tracking.mlflow_run import Run, milliseconds
from riskmill.tracking.mlflow_server import ERASE_PATH, JOB_TAG, RENAME_PATH
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord, NotFound, Store
from riskmill.tracking.tables import Tables

# The outbox retries. The client's own retries would block for four minutes.
_IMPATIENT = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
# Requests are short, and not every system has the socket options for keeping them alive.
_DIRECT = {"MLFLOW_HTTP_TCP_KEEPALIVE": "false", "no_proxy": "*", "NO_PROXY": "*", "NETRC": os.devnull}
_STATUS = {State.SUCCEEDED: "FINISHED", State.FAILED: "FAILED", State.CANCELLED: "KILLED"}

log = logging.getLogger(__name__)


class Mirror:
    """Sends jobs to the service's MLflow server. It configures MLflow for the whole process."""

    def __init__(self, store: Store, config: Config) -> None:
        url, (user, password) = f"{config.mlflow_url}/mlflow", config.mlflow_login
        login = {"MLFLOW_TRACKING_URI": url, "MLFLOW_TRACKING_USERNAME": user, "MLFLOW_TRACKING_PASSWORD": password}
        os.environ.update(mlflow_server.ENVIRONMENT | _IMPATIENT | _DIRECT | login)
        from mlflow import MlflowClient

        self.store, self.client, self.rest = store, MlflowClient(url), Rest(config)
        self._tables = Tables(store, read)

    def send(self, job_id: str, experiment_id: str) -> None:
        """Bring the job's run up to the job's present state, which may be that it is deleted."""
        try:
            job = self.store.job(job_id)
        except NotFound:
            self.rest.call("DELETE", f"{ERASE_PATH}/{job_id}")
            return
        if job.is_scoring:
            return
        run = self._run_of(job, experiment_id)
        if run.info.lifecycle_stage == "deleted":
            return
        if run.info.run_name != str(job.title):
            self.rest.call("POST", RENAME_PATH, json={"run_id": run.id, "name": mirror_result.model_name(job)})
            self.client.update_run(run.id, name=str(job.title))
        if run.is_open and ("method" not in run.data.params or job.error):
            run.log(job.created_at, params=dict(_flat(self.store.provenance(job_id))), tags={"error": job.error})
        if job.mlflow_run_id != run.id:
            self.store.link_run(job_id, run.info.experiment_id, run.id)
        if job.state is State.RUNNING and run.is_open:
            mirror_live.log(run, job, self.store.engine)
        if job.state is State.SUCCEEDED:
            self._log_result_if_possible(run, job)
        if run.is_open and job.ended_at:
            self.client.set_terminated(run.id, _STATUS[job.state], milliseconds(job.ended_at))

    def _run_of(self, job: JobRecord, experiment_id: str) -> Run:
        """Find or create it. It is searched for, since a crash may have come before its id was recorded."""
        from mlflow.entities import ViewType

        experiments = list({job.mlflow_experiment_id or experiment_id, experiment_id})
        found = self.client.search_runs(experiments, f"tags.`{JOB_TAG}` = '{job.id}'", ViewType.ALL)
        tags = {JOB_TAG: job.id, "table": job.dataset_name, "mlflow.source.name": "riskmill"}
        start = milliseconds(job.created_at)
        run = found[0] if found else self.client.create_run(experiment_id, start, tags, str(job.title))
        return Run(self.client, self.rest, run.info, run.data)

    def _log_result_if_possible(self, run: Run, job: JobRecord) -> None:
        """Note on the run that its result cannot be sent, where trying again would not help."""
        from mlflow.exceptions import MlflowException

        try:
            mirror_result.log(run, job, self._tables.finished(job), self.store)
        except (ValueError, ArithmeticError, MlflowException) as error:
            if isinstance(error, MlflowException) and error.error_code != "INVALID_PARAMETER_VALUE":
                raise
            log.warning("job %s: its result cannot be sent to MLflow (%s)", job.id, type(error).__name__)
            run.log(job.created_at, tags={"error": f"The result could not be logged: {error}"})
        else:
            if run.is_open:
                mirror_live.clear(run)


def _flat(provenance: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Flatten to MLflow's parameters. Column names stay in the values: MLflow refuses many as keys."""
    for name, value in provenance.items():
        if name == "params":
            yield from value.items()
        elif name == "validation":
            yield from ((f"validation.{key}", each) for key, each in value.items())
        else:
            yield name, value
