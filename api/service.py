"""What a user can ask of the service, for the API and the pages alike."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import pandas as pd
from pydantic_core import from_json

from riskmill.api import apart, repeat, variants
from riskmill.core import methods
from riskmill.core.errors import InputError, RiskmillError
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.jobs.finished import MODEL, RESULT, Finished, result_file
from riskmill.core.jobs.scoring import PREVIOUS, ScoringSpec
from riskmill.core.jobs.version import code_version
from riskmill.core.report import workbook
from riskmill.core.report.figures import headline
from riskmill.core.result import Choice, Result
from riskmill.core.result.languages import spoken
from riskmill.core.result.messages import render, say, sentences
from riskmill.core.scoring.model import Model
from riskmill.core.tables import Preview, Reading, Table
from riskmill.tracking import mlflow_registry, outbox
from riskmill.tracking.config import Config
from riskmill.tracking.mlflow_rest import Rest
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord, NotFound, Store
from riskmill.tracking.tables import Tables
from riskmill.workers.broker import Broker

log = logging.getLogger(__name__)


class NoResult(RiskmillError):
    """The job has not succeeded, or not yet."""


class QueueFull(RiskmillError):
    """Too many jobs are waiting."""


class Service:
    """Joins the store and the broker. A finished job's files never change, so the last few are kept parsed."""

    def __init__(self, store: Store, broker: Broker, config: Config) -> None:
        self.store, self.broker, self.config = store, broker, config
        self._tables = Tables(store, apart.read)
        self._finished = lru_cache(16)(lambda job_id: self._tables.finished(store.job(job_id)))
        self._headline = lru_cache(10_000)(lambda job_id, name: headline(from_json(store.file(job_id, name))))

    def upload(self, name: str, content: bytes, reading: Reading) -> tuple[str, Preview]:
        """Keep a file if it can be read as a table."""
        return apart.keep(self.store, _printable(name) or "table", content, reading)

    def reread(self, dataset_id: str, reading: Reading) -> tuple[str, Preview]:
        """Read a kept file another way. That reading gets an id of its own, since jobs may rest on the old one."""
        record = self.store.dataset(dataset_id)
        preview = apart.preview(self.store.content(record.sha256), reading)
        return self.store.add_reading(record, reading.model_dump(exclude_defaults=True)), preview

    def upload_example(self, method: str) -> tuple[str, JobSpec]:
        """Keep a method's example, and return it with the job that suits it."""
        example = methods.find(method).example
        assert example
        content = example.make().to_csv(index=False).encode()
        name = render(say("{title} (synthetic)", title=example.title))
        return self.upload(f"{name}.csv", content, Reading())[0], JobSpec(method=method, **example.job)

    def table(self, dataset_id: str) -> Table:
        return self._tables.load(dataset_id)

    def submit(self, dataset_id: str, spec: JobSpec, name: str | None = None, key: str | None = None) -> JobRecord:
        """Check a job against its table and the limits, store it and wake a worker. A `key` admits it only once."""
        fields, record = spec.model_dump(mode="json"), self.store.job_with_key(key) if key else None
        if record is None:
            job = self._tables.job(dataset_id, spec)
            self._admit(job)
            job_id = self.store.add_job(dataset_id, fields, job.provenance(), code_version(), _printable(name), key)
            record = self.store.job(job_id)
            log.info("job %s accepted: %s", job_id, spec.method)
            self.broker.publish(job_id)
        if key and (record.dataset, record.spec) != (dataset_id, fields):
            raise InputError(
                say("This Idempotency-Key was used for a different job. Use a new key."), "Idempotency-Key"
            )
        return record

    def submit_scoring(
        self,
        spec: ScoringSpec,
        model: Model,
        name: str,
        contents: list[bytes],
        reading: Reading,
        key: str | None = None,
    ) -> JobRecord:
        """Queue a file, and perhaps a previous one, to be scored or reviewed. The workers read them."""
        self._require_room_in_queue()
        content, *previous = contents
        corrections, sha256 = reading.model_dump(exclude_defaults=True), hashlib.sha256(content).hexdigest()
        dataset_id = self.store.add_dataset(_printable(name) or "table", content, sha256, corrections)
        inputs = {MODEL: model.file()} | ({PREVIOUS: previous[0]} if previous else {})
        fields = spec.model_copy(update={"has_previous": bool(previous), "language": spoken()}).model_dump(mode="json")
        job_id = self.store.add_job(dataset_id, fields, fields, code_version(), None, key, inputs)
        log.info("job %s accepted: %s", job_id, spec.method)
        self.broker.publish(job_id)
        return self.store.job(job_id)

    def score_without_absent(self, job_id: str) -> JobRecord:
        """Queue a scoring job's files again, with the columns that they lack counted as blank. Only once."""
        job, key = self.store.job(job_id), f"without-absent:{job_id}"
        if queued := self.store.job_with_key(key):
            return queued
        if not job.lacks_a_column:
            raise NoResult(say("Job '{id}' did not fail for lack of a column.", id=job_id))
        spec, table = ScoringSpec(**job.spec | {"allow_absent": True}), self.store.dataset(job.dataset)
        previous = [self.store.file(job_id, PREVIOUS)] if spec.has_previous else []
        model, contents = Model.parse(self.store.file(job_id, MODEL)), [self.store.content(table.sha256), *previous]
        return self.submit_scoring(spec, model, table.name, contents, Reading(**table.reading), key)

    def scored_file(self, job_id: str, name: str) -> bytes:
        """Return one of the files that a scoring job has made."""
        return self.store.file(self._succeeded(job_id).id, name)

    def _admit(self, job: Job) -> None:
        config = self.config
        needs = {
            say("CPU seconds"): (job.seconds, config.max_job_seconds),
            say("MB"): (job.megabytes, config.max_job_megabytes),
        }
        for unit, (needed, limit) in needs.items():
            if needed > limit:
                raise InputError(
                    say(
                        "The job would need about {needed:,.0f} {unit}, and the limit is {limit:,}. "
                        "Use fewer rows, indicators or folds, or less effort.",
                        needed=needed,
                        unit=unit,
                        limit=limit,
                    )
                )
        self._require_room_in_queue()

    def _require_room_in_queue(self) -> None:
        config = self.config
        if self.store.count_active() >= config.max_active_jobs:
            raise QueueFull(
                say("{count:,} jobs are waiting already. Try again when some have ended.", count=config.max_active_jobs)
            )

    def cancel(self, job_id: str) -> JobRecord:
        """Cancel a job. One that has ended stays as it is."""
        self.store.cancel(job_id)
        return self.store.job(job_id)

    def label(self, job_id: str, **labels: Any) -> JobRecord:
        """Set a job's `name`, or the variant that it serves by default: by `variant`, or by its `size`."""
        changes = {"name": _printable(labels.pop("name"))} if "name" in labels else {}
        if labels:
            changes["variant"] = self._chosen(self.store.job(job_id), **labels)
        self.store.label(job_id, changes)
        return self.store.job(job_id)

    def _chosen(self, job: JobRecord, variant: str | None = None, size: int | None = None) -> str | None:
        selector = variants.selector_of(job) or "size"
        choice = {name: value for name, value in (("variant", variant), (selector, size)) if value is not None}
        if not choice:
            return None
        _, chosen = self._open(job.id, choice)
        return chosen

    def result(self, job_id: str, choice: Mapping[str, Any] = {}) -> Result:
        """Return the result of the variant that `choice` names, or else of the one that the job serves."""
        finished, variant = self._open(job_id, choice)
        return finished.result(variant)

    def model(self, job_id: str, choice: Mapping[str, Any] = {}) -> Model:
        """Return that variant's model."""
        finished, variant = self._open(job_id, choice)
        return finished.model(variant)

    def unseen(self, job_id: str, choice: Mapping[str, Any] = {}) -> pd.DataFrame | None:
        """Return that variant's held-out answers, if it has any."""
        finished, variant = self._open(job_id, choice)
        return finished.unseen(variant)

    def headline(self, job: JobRecord) -> str:
        """Return the main figure of the variant that a job serves, if it has one."""
        if job.state is not State.SUCCEEDED or job.is_scoring:
            return ""
        with suppress(NotFound):  # The job's own choice has no file of that name.
            if job.variant:
                return self._headline(job.id, result_file(job.variant))
        with suppress(NotFound):  # It has been deleted since it was listed.
            return self._headline(job.id, RESULT)
        return ""

    def workbook(self, job_id: str, choice: Mapping[str, Any], windows: bool) -> bytes:
        """Return that variant's workbook."""
        result = self.result(job_id, choice)
        command = self.command(job_id, result, windows)
        if not workbook.is_cut_short(result):  # Then the table need not be read.
            return workbook.workbook(result, command)
        table = self.table(self.store.job(job_id).dataset)
        return apart.workbook(result, command, self.model(job_id, choice), table, self.unseen(job_id, choice))

    @property
    def mlflow(self) -> Rest:
        if not self.config.mlflow_url:
            raise NotFound(say("This service has no MLflow. Set RISKMILL_MLFLOW_URL."))
        return Rest(self.config)

    def register(self, job_id: str, name: str) -> mlflow_registry.Registered:
        """Put the model that a job serves into MLflow's registry."""
        finished, variant = self._open(job_id, {})
        rest, run_id = self.mlflow, self.store.job(job_id).mlflow_run_id
        try:
            return mlflow_registry.register(rest, run_id, finished.resolve(variant), _printable(name) or "")
        except mlflow_registry.NotLogged:
            with self.store.engine.begin() as connection:  # An earlier release's run gets its model only when sent.
                outbox.note_change(connection, job_id)
            raise

    def table_name(self, dataset_id: str) -> str:
        """Name a table that may have been deleted since."""
        try:
            return self.store.dataset(dataset_id).name
        except NotFound:
            return dataset_id

    def served(self, job_id: str, choice: Mapping[str, Any] = {}) -> Choice | None:
        """Return that variant as it is offered, if the job has several."""
        finished, variant = self._open(job_id, choice)
        return finished.default.choice_of(finished.resolve(variant))

    def command(self, job_id: str, result: Result, windows: bool) -> str:
        """Return the command that gives one of a job's results again."""
        job = self.store.job(job_id)
        reading = Reading(**self.store.dataset(job.dataset).reading)
        spec = JobSpec(**job.spec)
        if spec.validation.test:
            spec.validation.test = self.table_name(spec.validation.test)
        return repeat.command(spec, job.dataset_name, reading, result.choice, windows)

    def _succeeded(self, job_id: str) -> JobRecord:
        job = self.store.job(job_id)
        if job.state is not State.SUCCEEDED:
            absence = say("Job '{id}' has no result: its state is {state}.", id=job_id, state=job.state)
            raise NoResult(sentences(absence, job.error))
        return job

    def _open(self, job_id: str, choice: Mapping[str, Any]) -> tuple[Finished, str | None]:
        job = self._succeeded(job_id)
        if job.is_scoring:
            raise NoResult(say("Job '{id}' only applied a model. Get its predictions.csv or its review.", id=job_id))
        finished = self._finished(job_id)
        if not choice:
            return finished, job.variant
        return finished, finished.resolve(variants.named_by(choice, finished.default))


def _printable(name: str | None) -> str | None:
    return "".join(filter(str.isprintable, " ".join((name or "").split())))[:200] or None
