"""What a user can ask of the service, for the API and the pages alike."""

import logging
from functools import lru_cache
from typing import Any

from riskmill.api import apart
from riskmill.core import methods, repeat
from riskmill.core.errors import InputError, RiskmillError, listing
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.model import Model
from riskmill.core.outcome import model_file
from riskmill.core.result import Result
from riskmill.core.tables import Preview, Reading, Table
from riskmill.core.version import code_version
from riskmill.tracking.config import Config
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
        self._model = lru_cache(32)(lambda job_id, name: Model.model_validate_json(store.file(job_id, name)))
        self._result = lru_cache(8)(lambda job_id: Result.model_validate_json(store.file(job_id, "result.json")))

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
        return self.upload(f"{example.title} (synthetic).csv", content, Reading())[0], JobSpec(
            method=method, **example.job
        )

    def table(self, dataset_id: str) -> Table:
        return self._tables.load(dataset_id)

    def submit(self, dataset_id: str, spec: JobSpec, name: str | None = None, key: str | None = None) -> JobRecord:
        """Check a job against its table and the limits, store it and wake a worker. A `key` admits it only once."""
        fields, record = spec.model_dump(mode="json"), self.store.job_with_key(key) if key else None
        if record is None:
            job = Job(self.table(dataset_id), spec)
            self._admit(job)
            job_id = self.store.add_job(dataset_id, fields, job.provenance(), code_version(), _printable(name), key)
            record = self.store.job(job_id)
            log.info("job %s accepted: %s", job_id, spec.method)
            self.broker.publish(job_id)
        if key and (record.dataset, record.spec) != (dataset_id, fields):
            raise InputError("This Idempotency-Key was used for a different job. Use a new key.", "Idempotency-Key")
        return record

    def _admit(self, job: Job) -> None:
        config = self.config
        needs = {"CPU seconds": (job.seconds, config.max_job_seconds), "MB": (job.megabytes, config.max_job_megabytes)}
        for unit, (needed, limit) in needs.items():
            if needed > limit:
                raise InputError(
                    f"The job would need about {needed:,.0f} {unit}, and the limit is {limit:,}. "
                    "Use fewer rows, indicators or folds, or less effort."
                )
        if self.store.count_active() >= config.max_active_jobs:
            raise QueueFull(f"{config.max_active_jobs:,} jobs are waiting already. Try again when some have ended.")

    def cancel(self, job_id: str) -> JobRecord:
        """Cancel a job. One that has ended stays as it is."""
        self.store.cancel(job_id)
        return self.store.job(job_id)

    def label(self, job_id: str, **labels: Any) -> JobRecord:
        """Set a job's `name`, or the `size` of the model that it serves by default. Its result stays as it is."""
        if labels.get("size") is not None:
            self.model(job_id, {self.size_name(self.store.job(job_id)) or "size": labels["size"]})
        self.store.label(job_id, labels | {"name": _printable(labels["name"])} if "name" in labels else labels)
        return self.store.job(job_id)

    @staticmethod
    def size_name(job: JobRecord) -> str | None:
        return methods.find(job.spec["method"]).size_name

    def file(self, job_id: str, name: str) -> bytes:
        return self.store.file(self._succeeded(job_id).id, name)

    def result(self, job_id: str) -> Result:
        return self._result(self._succeeded(job_id).id)

    def model(self, job_id: str, choice: dict[str, int]) -> Model:
        """Return the model that a job serves or, given a `choice` such as {"n_rules": 5}, the one of that size."""
        job = self._succeeded(job_id)
        name, size = next(iter(choice.items()), (self.size_name(job), job.size))
        try:
            return self._model(job_id, model_file(name, size))
        except NotFound:
            sizes = listing(point[name] for point in self.result(job_id).front if name in point)
            remedy = f"Choose from {sizes}." if sizes else "Leave it out."
            raise InputError(f"Job '{job_id}' has no model with {name}={size}. {remedy}", name) from None

    def command(self, job_id: str) -> str:
        """Return the command that repeats a job."""
        job = self.store.job(job_id)
        return repeat.command(JobSpec(**job.spec), job.dataset_name, Reading(**self.store.dataset(job.dataset).reading))

    def _succeeded(self, job_id: str) -> JobRecord:
        job = self.store.job(job_id)
        if job.state is not State.SUCCEEDED:
            raise NoResult(f"Job '{job_id}' has no result: its state is {job.state}. {job.error or ''}".strip())
        return job


def _printable(name: str | None) -> str | None:
    return "".join(filter(str.isprintable, " ".join((name or "").split())))[:200] or None
