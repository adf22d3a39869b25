"""The database's tables. Times are seconds since 1970, by the database's own clock."""

from enum import StrEnum
from typing import Any

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement


class State(StrEnum):
    """A job's state. A job that has ended never changes."""

    QUEUED = "queued"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    CANCELLED = "cancelled"

    @property
    def ended(self) -> bool:
        return self not in (State.QUEUED, State.RUNNING)


class Now(FunctionElement[float]):
    """The database's clock, so that machines need not agree on the time."""

    type = sa.Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _now_in_postgresql(*_: Any, **__: Any) -> str:
    return "date_part('epoch', clock_timestamp())"


metadata = sa.MetaData()

blobs = sa.Table(
    "blobs",
    metadata,
    sa.Column("sha256", sa.String(64), primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

datasets = sa.Table(
    "datasets",
    metadata,
    sa.Column("id", sa.String(16), primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("sha256", sa.ForeignKey("blobs.sha256"), nullable=False, index=True),
    sa.Column("reading", sa.JSON, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False),
)

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.String(16), primary_key=True),
    sa.Column("dataset_id", sa.ForeignKey("datasets.id"), nullable=False, index=True),
    sa.Column("name", sa.Text),
    sa.Column("size", sa.Integer),
    sa.Column("idempotency_key", sa.Text, index=True, unique=True),
    sa.Column("spec", sa.JSON, nullable=False),
    sa.Column("provenance", sa.JSON, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("state", sa.String(16), nullable=False, index=True),
    sa.Column("stage", sa.Text, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("progress_per_unit", sa.Double, nullable=False),
    sa.Column("preview", sa.JSON(none_as_null=True)),
    sa.Column("error", sa.Text),
    sa.Column("cpu_seconds", sa.Double, nullable=False),
    sa.Column("created_at", sa.Double, nullable=False, index=True),
    sa.Column("started_at", sa.Double),
    sa.Column("touched_at", sa.Double, nullable=False),
    sa.Column("ended_at", sa.Double),
    sa.Column("mlflow_experiment_id", sa.Text),
    sa.Column("mlflow_run_id", sa.Text),
)

# Position -1 of each round is its planning step, which inserts the round's units or ends the job.
# `excused` counts the attempts that were given back because the database could not take their output.
units = sa.Table(
    "units",
    metadata,
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("round", sa.Integer, primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("attempt", sa.Integer, nullable=False, default=0),
    sa.Column("excused", sa.Integer, nullable=False, default=0),
    sa.Column("lease_until", sa.Double, nullable=False, default=0),
    sa.Column("worker", sa.Text),
    sa.Column("done", sa.Boolean, nullable=False, default=False),
    sa.Column("output", sa.LargeBinary),
    sa.Index("ix_units_open", "job_id", "done"),
)

files = sa.Table(
    "files",
    metadata,
    sa.Column("job_id", sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# A row says that MLflow has not yet heard of a change to this job.
outbox = sa.Table(
    "outbox",
    metadata,
    sa.Column("job_id", sa.String(16), primary_key=True),
    sa.Column("revision", sa.Integer, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Column("due_at", sa.Double, nullable=False, index=True),
)

processes = sa.Table(
    "processes",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("version", sa.Text, nullable=False),
    sa.Column("alive_until", sa.Double, nullable=False),
)
