"""Stored files as tables, and as finished jobs."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol

from cachetools import LRUCache, cached

from riskmill.core.errors import InputError
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.jobs.finished import MODEL, Finished
from riskmill.core.jobs.scoring import PREVIOUS, Scoring, ScoringSpec
from riskmill.core.result.messages import say
from riskmill.core.scoring.model import Model
from riskmill.core.tables import Reading, Table
from riskmill.core.tables import read as read_table
from riskmill.tracking.store import DatasetRecord, JobRecord, NotFound


class Holder(Protocol):
    """The part of a store that holds tables and files."""

    def dataset(self, dataset_id: str) -> DatasetRecord: ...

    def content(self, sha256: str) -> bytes: ...

    def file(self, job_id: str, name: str) -> bytes: ...


class Tables:
    """Reads stored tables with `read`. The last few are kept, since a table never changes."""

    def __init__(self, store: Holder, read: Callable[[bytes, Reading], Table]) -> None:
        self._store = store

        # With a condition, callers that want the same table wait for one reading of it.
        @cached(LRUCache(4), condition=threading.Condition())
        def read_once(sha256: str, reading: str) -> Table:
            return read(store.content(sha256), Reading.model_validate_json(reading))

        self._read_once = read_once

    def load(self, dataset_id: str) -> Table:
        record = self._store.dataset(dataset_id)
        return self._read_once(record.sha256, Reading(**record.reading).model_dump_json())

    def job(self, dataset_id: str, spec: JobSpec) -> Job:
        """Prepare a job on a stored table, with its test table if it has one."""
        table = self.load(dataset_id)
        try:
            test = self.load(spec.validation.test) if spec.validation.test else None
        except NotFound:
            fault = say("There is no test table '{id}'. Upload it, and give its id.", id=spec.validation.test)
            raise InputError(fault, "validation.test") from None
        return Job(table, spec, test)

    def scoring(self, job: JobRecord) -> Scoring:
        """Prepare a scoring job. Its files are read as its model needs them."""
        spec, record = ScoringSpec(**job.spec), self._store.dataset(job.dataset)
        model, reading = Model.parse(self._store.file(job.id, MODEL)), Reading(**record.reading)
        table = read_table(self._store.content(record.sha256), reading, model.wanted)
        previous = read_table(self._store.file(job.id, PREVIOUS), reading, model.wanted) if spec.has_previous else None
        return Scoring(spec, model, table, previous)

    def finished(self, job: JobRecord) -> Finished:
        """Open a job that has succeeded."""
        return Finished(partial(self._store.file, job.id), partial(self.load, job.dataset))
