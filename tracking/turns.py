"""What is ready to be run, and which job a free worker should take."""

import sqlalchemy as sa

from riskmill.tracking.schema import Now, jobs, processes, units
from riskmill.tracking.store import ACTIVE, PLANNING

SMALL_JOB_SECONDS = 3
"""A job that has had less CPU time than this goes ahead of the others."""


def is_ready(row: sa.FromClause) -> sa.ColumnElement[bool]:
    """The condition that a row of the units can be claimed."""
    other = units.alias()
    in_branch = other.c.job_id == row.c.job_id, other.c.branch == row.c.branch
    is_held_up = sa.exists().where(other.c.done == sa.false(), *in_branch, other.c.position != PLANNING)
    is_free = row.c.done == sa.false(), ~row.c.forked, row.c.lease_until <= Now()
    return sa.and_(*is_free, sa.or_(row.c.position != PLANNING, ~is_held_up.correlate_except(other)))


def is_running(row: sa.FromClause) -> sa.ColumnElement[bool]:
    return sa.and_(row.c.done == sa.false(), row.c.lease_until > Now())


def others_wait(job_id: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """The condition that another job has something ready. The two ranges keep the job's own rows from being read."""
    before, after = units.alias(), units.alias()
    return sa.or_(
        sa.exists().where(before.c.job_id < job_id, is_ready(before)),
        sa.exists().where(after.c.job_id > job_id, is_ready(after)),
    )


def count_under_way(engine: sa.Engine, job_id: str) -> int:
    """Count a job's units that run or are ready: the workers that it could use now."""
    under_way = sa.select(sa.func.count()).where(units.c.job_id == job_id, is_ready(units) | is_running(units))
    with engine.connect() as connection:
        return connection.execute(under_way).scalar_one()


class Turns:
    """Shares the workers of one `version` of the code among its jobs."""

    def __init__(self, engine: sa.Engine, version: str) -> None:
        self._engine, self._version = engine, version
        self._own = sa.and_(ACTIVE, jobs.c.version == version)
        self._has_work = sa.and_(self._own, sa.exists().where(units.c.job_id == jobs.c.id, is_ready(units)))

    def small_job(self) -> str | None:
        """Return the small job that has waited longest."""
        small = sa.select(jobs.c.id).where(self._has_work, jobs.c.cpu_seconds < SMALL_JOB_SECONDS)
        return self._first(small.order_by(jobs.c.touched_at))

    def least_served(self, staying: str | None = None, besides: str | None = None) -> str | None:
        """Return the job with the fewest workers, among the oldest one and those that are no longer small.

        Of equals, it is the one that the worker is `staying` with, unless they have none and must take turns.
        """
        held = units.alias()
        workers = sa.select(sa.func.count()).where(held.c.job_id == jobs.c.id, is_running(held)).scalar_subquery()
        oldest = sa.select(sa.func.min(jobs.c.created_at)).where(self._own).correlate(None).scalar_subquery()
        is_large = sa.or_(jobs.c.cpu_seconds >= SMALL_JOB_SECONDS, jobs.c.created_at == oldest)
        stays = sa.and_(jobs.c.id == (staying or ""), workers > 0)
        large = sa.select(jobs.c.id).where(self._has_work, is_large, jobs.c.id != (besides or ""))
        return self._first(large.order_by(workers, stays.desc(), jobs.c.touched_at))

    def idle_workers(self) -> int:
        is_own = processes.c.role == "worker", processes.c.version == self._version, processes.c.alive_until > Now()
        alive = sa.select(sa.func.count()).where(*is_own).scalar_subquery()
        busy = sa.select(sa.func.count()).where(is_running(units)).scalar_subquery()
        with self._engine.connect() as connection:
            return max(0, connection.execute(sa.select(alive - busy)).scalar_one())

    def waiting(self, most: int) -> list[str]:
        """Name the job of each ready unit."""
        ready = sa.select(units.c.job_id).join(jobs).where(self._own, is_ready(units))
        with self._engine.connect() as connection:
            return list(connection.scalars(ready.limit(most)))

    def _first(self, query: sa.Select[str]) -> str | None:
        with self._engine.connect() as connection:
            return connection.scalar(query.limit(1))
