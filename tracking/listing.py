"""Finding jobs and tables."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from pydantic import BaseModel, Field

from riskmill.tracking.schema import State, datasets, jobs
from riskmill.tracking.store import JOB_RECORDS, JobRecord


class Search(BaseModel):
    """Which part of a list is wanted. The newest come first."""

    search: str = Field("", max_length=200, description="Words that must all occur in a name, id, method or target.")
    limit: int = Field(50, ge=1, le=1_000)
    offset: int = Field(0, ge=0, lt=2**31)


class JobSearch(Search):
    state: State | None = None
    method: str | None = Field(None, pattern=r"^[\w-]{1,64}$")
    dataset: str | None = Field(None, pattern=r"^[\w-]{1,64}$", description="An upload, under any of its readings.")


class Upload(BaseModel):
    """An uploaded table."""

    id: str
    name: str
    created_at: datetime
    latest_reading: str = Field(description="The id of its latest correction, or else its own.")
    jobs: int = Field(description="The jobs on it, under any reading.")


def find_jobs(engine: sa.Engine, wanted: JobSearch, titles: Mapping[str, str] = {}) -> tuple[list[JobRecord], int]:
    """Return a part of the jobs that match, and the number of all that do. `titles` are the methods' other names."""
    method, target = (jobs.c.spec[name].as_string() for name in ("method", "target"))
    titled = [sa.case(dict(titles), value=method)] if titles else []
    query = JOB_RECORDS.where(
        *_holding(wanted.search, jobs.c.name, datasets.c.name, jobs.c.id, method, target, *titled)
    )
    if wanted.state:
        query = query.where(jobs.c.state == wanted.state)
    if wanted.method:
        query = query.where(method == wanted.method)
    if wanted.dataset:
        query = query.where(_upload_of(datasets) == wanted.dataset)
    rows, total = _part(engine, query, jobs.c.created_at, wanted)
    return [JobRecord(**row._asdict()) for row in rows], total


def find_uploads(engine: sa.Engine, wanted: Search) -> tuple[list[Upload], int]:
    """Return a part of the uploads that match, and the number of all that do."""
    reading = datasets.alias()
    is_own = sa.or_(reading.c.id == datasets.c.id, reading.c.upload_id == datasets.c.id)
    latest = sa.select(reading.c.id).where(is_own).order_by(reading.c.created_at.desc()).limit(1)
    count = sa.select(sa.func.count()).select_from(jobs.join(reading)).where(is_own)
    query = sa.select(
        datasets.c.id,
        datasets.c.name,
        datasets.c.created_at,
        latest.scalar_subquery().label("latest_reading"),
        count.scalar_subquery().label("jobs"),
    ).where(datasets.c.upload_id.is_(None), *_holding(wanted.search, datasets.c.name, datasets.c.id))
    rows, total = _part(engine, query, datasets.c.created_at, wanted)
    return [Upload(**row._asdict()) for row in rows], total


def _upload_of(table: sa.FromClause) -> sa.ColumnElement[str]:
    return sa.func.coalesce(table.c.upload_id, table.c.id)


def _holding(search: str, *columns: sa.ColumnElement[str]) -> list[sa.ColumnElement[bool]]:
    words = "".join(character if character.isprintable() else " " for character in search).split()
    return [sa.or_(*(column.icontains(word, autoescape=True) for column in columns)) for word in words]


def _part(engine: sa.Engine, query: Any, age: sa.ColumnElement[float], wanted: Search) -> tuple[list[Any], int]:
    with engine.connect() as connection:
        total = connection.scalar(query.with_only_columns(sa.func.count(), maintain_column_froms=True))
        return list(connection.execute(query.order_by(age.desc()).limit(wanted.limit).offset(wanted.offset))), total
