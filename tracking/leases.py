"""The workers' side of the database: claim a unit, keep it, and hand in its output.

Every change first updates the job's row. That locks it, so changes to one job happen one after
another, and a job that has ended accepts none.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from riskmill.core.errors import RiskmillError
from riskmill.core.result.messages import say
from riskmill.tracking.schema import Now, State, files, jobs, units
from riskmill.tracking.store import ACTIVE, PLANNING, end_job

MOST_ATTEMPTS = 5
_READY = sa.and_(~units.c.done, units.c.lease_until <= Now())
_HAS_WORK = sa.exists().where(units.c.job_id == jobs.c.id, _READY)


class LeaseLost(RiskmillError):
    """The job has ended, or another worker has taken the unit over."""


@dataclass(frozen=True)
class Claim:
    """The right to hand in one unit's output, until someone else claims it."""

    job_id: str
    round: int
    position: int
    attempt: int
    others_ready: bool
    job_cpu_seconds: float

    @property
    def planning(self) -> bool:
        return self.position == PLANNING

    @property
    def held(self) -> sa.ColumnElement[bool]:
        """The condition that this claim still stands."""
        place = units.c.job_id == self.job_id, units.c.round == self.round, units.c.position == self.position
        return sa.and_(*place, units.c.attempt == self.attempt, ~units.c.done)


def outputs(engine: sa.Engine, job_id: str, round_: int) -> list[bytes]:
    """Return the outputs of a finished round, in order."""
    query = sa.select(units.c.output).where(units.c.job_id == job_id, units.c.round == round_, units.c.position >= 0)
    with engine.connect() as connection:
        stored = connection.scalars(query.order_by(units.c.position)).all()
    if not stored or None in stored:
        raise LeaseLost
    return list(stored)


class Leases:
    """Hands out the units of jobs that were submitted under this `version` of the code."""

    def __init__(self, engine: sa.Engine, version: str, seconds: float) -> None:
        self.engine, self.version, self.seconds = engine, version, seconds

    def claim(self, job_id: str, worker: str) -> Claim | None:
        """Take the job's first unit that is neither done nor leased."""
        with self.engine.begin() as connection:
            started = sa.func.coalesce(jobs.c.started_at, Now())
            job = self._lock(connection, job_id, state=State.RUNNING, started_at=started, touched_at=Now())
            if job is None:
                return None
            waiting = sa.select(units.c.round, units.c.position, units.c.attempt, units.c.excused).where(
                units.c.job_id == job_id, _READY
            )
            ready = connection.execute(waiting.order_by(units.c.position).limit(2)).all()
            if not ready:
                return None
            round_, position, attempt, excused = ready[0]
            if attempt - excused >= MOST_ATTEMPTS:
                reason = say(
                    "A step of this job stopped its worker {count} times, most likely by using up its memory. "
                    "Use fewer rows or larger workers.",
                    count=MOST_ATTEMPTS,
                )
                end_job(connection, job_id, State.FAILED, reason)
                return None
            connection.execute(
                units.update()
                .where(units.c.job_id == job_id, units.c.round == round_, units.c.position == position)
                .values(attempt=attempt + 1, lease_until=Now() + self.seconds, worker=worker)
            )
            return Claim(job_id, round_, position, attempt + 1, len(ready) > 1, job.cpu_seconds)

    def renew(self, claim: Claim) -> None:
        """Extend the lease, or raise `LeaseLost`."""
        with self.engine.begin() as connection:
            renewal = units.update().where(claim.held).values(lease_until=Now() + self.seconds)
            if not connection.execute(renewal).rowcount:
                raise LeaseLost

    def give_back(self, claim: Claim, excused: bool, pause: float) -> None:
        """End the lease after `pause` seconds. An `excused` attempt is not counted against the unit."""
        values = {"excused": units.c.excused + int(excused), "lease_until": Now() + pause}
        with self.engine.begin() as connection:
            connection.execute(units.update().where(claim.held).values(values))

    def complete(self, claim: Claim, output: bytes, cpu_seconds: float) -> bool:
        """Store a unit's output. If it was its round's last, add the next planning step and return True."""
        progress = jobs.c.progress + jobs.c.progress_per_unit
        with self._handing_in(claim, cpu_seconds, output, progress=progress) as connection:
            if connection.scalar(sa.select(sa.exists().where(units.c.job_id == claim.job_id, ~units.c.done))):
                return False
            connection.execute(units.insert().values(job_id=claim.job_id, round=claim.round + 1, position=PLANNING))
            return True

    def open_round(self, claim: Claim, count: int, cpu_seconds: float, **status: Any) -> None:
        """Finish a planning step by adding the round's units; `status` holds columns of the job to set."""
        with self._handing_in(claim, cpu_seconds, **status) as connection:
            rows = [{"job_id": claim.job_id, "round": claim.round, "position": position} for position in range(count)]
            connection.execute(units.insert(), rows)

    def succeed(self, claim: Claim, contents: Mapping[str, bytes], cpu_seconds: float) -> None:
        """Finish the last planning step by storing the job's files."""
        with self._handing_in(claim, cpu_seconds) as connection:
            rows = [{"job_id": claim.job_id, "name": name, "content": content} for name, content in contents.items()]
            connection.execute(files.insert(), rows)
            end_job(connection, claim.job_id, State.SUCCEEDED)

    def fail(self, claim: Claim, reason: str) -> None:
        with self._handing_in(claim, 0) as connection:
            end_job(connection, claim.job_id, State.FAILED, reason)

    def waiting(self, quiet_seconds: float) -> dict[str, bool]:
        """Map each job with a unit ready to whether nobody has touched it for `quiet_seconds`."""
        query = sa.select(jobs.c.id, jobs.c.touched_at < Now() - quiet_seconds).where(ACTIVE, _HAS_WORK)
        with self.engine.connect() as connection:
            return dict(connection.execute(query.order_by(jobs.c.touched_at)).all())

    def most_overtaken(self, small_seconds: float, by: str) -> str | None:
        """Return the job that has waited longest for a turn, among the oldest one and those no longer small.

        The job that they were overtaken `by` is not among them, or a long first unit would earn it as long again.
        """
        own = ACTIVE, jobs.c.version == self.version
        oldest = sa.select(sa.func.min(jobs.c.created_at)).where(*own).correlate(None).scalar_subquery()
        overtaken = sa.or_(jobs.c.cpu_seconds >= small_seconds, jobs.c.created_at == oldest)
        query = sa.select(jobs.c.id).where(*own, overtaken, jobs.c.id != by, _HAS_WORK).order_by(jobs.c.touched_at)
        with self.engine.connect() as connection:
            return connection.scalar(query.limit(1))

    def touch(self, job_id: str) -> None:
        with self.engine.begin() as connection:
            self._lock(connection, job_id, touched_at=Now())

    def restart_other_versions(self) -> list[str]:
        """Start unfinished jobs of other versions again: their stored outputs may not fit this code's plans."""
        fresh = {
            "version": self.version,
            "progress": 0,
            "preview": None,
            "stage": say("Starting again after an upgrade"),
        }
        with self.engine.begin() as connection:
            outdated = jobs.update().where(ACTIVE, jobs.c.version != self.version).values(fresh)
            job_ids = list(connection.scalars(outdated.returning(jobs.c.id)))
            for job_id in job_ids:
                connection.execute(units.delete().where(units.c.job_id == job_id))
                connection.execute(units.insert().values(job_id=job_id, round=0, position=PLANNING))
        return job_ids

    def _lock(self, connection: sa.Connection, job_id: str, **values: Any) -> sa.Row[Any] | None:
        own = jobs.update().where(jobs.c.id == job_id, ACTIVE, jobs.c.version == self.version)
        return connection.execute(own.values(values).returning(jobs.c.cpu_seconds)).first()

    @contextmanager
    def _handing_in(
        self, claim: Claim, cpu_seconds: float, output: bytes | None = None, **values: Any
    ) -> Iterator[sa.Connection]:
        """Mark a unit as done in a transaction that is rolled back unless the claim still stands."""
        with self.engine.begin() as connection:
            job = self._lock(connection, claim.job_id, cpu_seconds=jobs.c.cpu_seconds + cpu_seconds, **values)
            if (
                job is None
                or not connection.execute(units.update().where(claim.held).values(done=True, output=output)).rowcount
            ):
                raise LeaseLost
            yield connection
