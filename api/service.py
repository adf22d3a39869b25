"""What a user can ask of the service, for the API and the pages alike."""

from functools import lru_cache
from typing import Any

from riskmill.core import methods
from riskmill.core.errors import InputError, RiskmillError, listing
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.model import Model
from riskmill.core.outcome import model_file
from riskmill.core.result import Result
from riskmill.core.tables import Reading, Table, read
from riskmill.core.version import code_version
from riskmill.tracking.schema import State
from riskmill.tracking.store import JobRecord, NotFound, Store
from riskmill.tracking.tables import load_table
from riskmill.workers.broker import Broker


class NoResult(RiskmillError):
    """The job has not succeeded, or not yet."""


class Service:
    """Joins the store and the broker."""

    def __init__(self, store: Store, broker: Broker) -> None:
        self.store, self.broker = store, broker
        self._load_model = lru_cache(maxsize=32)(self._read_model)

    def upload(self, name: str, content: bytes, reading: Reading) -> tuple[str, Table]:
        """Keep a file if it can be read as a table."""
        table = read(content, reading)
        name = "".join(filter(str.isprintable, name))[:200] or "table"
        return self.store.add_dataset(name, content, table.sha256, reading.model_dump(exclude_defaults=True)), table

    def reread(self, dataset_id: str, reading: Reading) -> tuple[str, Table]:
        """Read a kept file another way, as a new table: jobs may rest on the old one."""
        record = self.store.dataset(dataset_id)
        return self.upload(record.name, self.store.content(record.sha256), reading)

    def upload_example(self, method: str) -> tuple[str, JobSpec]:
        """Keep a method's example, and return it with the job that suits it."""
        example = methods.find(method).example
        assert example
        content = example.make().to_csv(index=False).encode()
        return self.upload(f"{example.title} (synthetic).csv", content, Reading())[0], JobSpec(
            method=method, **example.job
        )

    def table(self, dataset_id: str) -> Table:
        return load_table(self.store, dataset_id)

    def submit(self, dataset_id: str, spec: JobSpec) -> JobRecord:
        """Check a job against its table, store it and wake a worker."""
        job = Job(self.table(dataset_id), spec)
        job_id = self.store.add_job(dataset_id, spec.model_dump(mode="json"), job.provenance(), code_version())
        record = self.store.job(job_id)
        self.broker.publish(job_id)
        return record

    def cancel(self, job_id: str) -> JobRecord:
        """Cancel a job. One that has ended stays as it is."""
        self.store.cancel(job_id)
        return self.store.job(job_id)

    def file(self, job_id: str, name: str) -> bytes:
        job = self.store.job(job_id)
        if job.state is not State.SUCCEEDED:
            raise NoResult(f"Job '{job_id}' has no result: its state is {job.state}. {job.error or ''}".strip())
        return self.store.file(job_id, name)

    def result(self, job_id: str) -> Result:
        return Result.model_validate_json(self.file(job_id, "result.json"))

    def model(self, job_id: str, choice: dict[str, Any]) -> Model:
        """Return a job's default model or, given a `choice` such as {"n_rules": 5}, the one of that size."""
        if not choice:
            return self._load_model(job_id, model_file(None, None))
        name, size = next(iter(choice.items()))
        try:
            return self._load_model(job_id, model_file(name, size))
        except NotFound:
            sizes = listing(point[name] for point in self.result(job_id).front if name in point)
            remedy = f"Choose from {sizes}." if sizes else "Leave it out."
            raise InputError(f"Job '{job_id}' has no model with {name}={size}. {remedy}", name) from None

    def _read_model(self, job_id: str, name: str) -> Model:
        return Model.model_validate_json(self.file(job_id, name))
