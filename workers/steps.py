"""The computing that a claim asks for: a unit, or the planning step before a round. It only reads the store."""

import errno
import time
import traceback
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from riskmill.core.errors import RiskmillError, reason_for
from riskmill.core.jobs import JobSpec
from riskmill.core.plans import Round, one_blas_thread, pack
from riskmill.core.result.messages import AS_FACTS
from riskmill.core.tables import read
from riskmill.tracking import database, leases
from riskmill.tracking.leases import Claim, LeaseLost
from riskmill.tracking.store import NotFound, Store
from riskmill.tracking.tables import Tables
from riskmill.workers.replay import Replay, Replays


@dataclass(frozen=True)
class Output:
    """What a unit gave."""

    content: bytes


@dataclass(frozen=True)
class Opening:
    """The next round: its number of units, and the columns of the job that tell the user of it."""

    units: int
    status: dict[str, Any]


@dataclass(frozen=True)
class Ending:
    """The files of a job that has succeeded."""

    files: dict[str, bytes]


@dataclass(frozen=True)
class Failure:
    """Why the job cannot go on. The `trace` is for the log, so it holds none of the user's words."""

    reason: str
    trace: str


Step = Output | Opening | Ending | Failure


class Hindered(RiskmillError):
    """The database is away or a disk is full, through no fault of the job."""


class Steps:
    """Carries out claims, keeping each job's plan for its next one."""

    def __init__(self, engine: sa.Engine) -> None:
        self.store, self.replays = Store(engine), Replays(self._replay)
        self.tables = Tables(self.store, read)

    def take(self, claim: Claim) -> tuple[Step, float]:
        """Return what came of a claim, and its CPU time."""
        started = time.process_time()
        try:
            with one_blas_thread():
                step = self._compute(claim)
        except Exception as error:
            self.replays.forget(claim.job_id)
            step = _failure(error)
        return step, time.process_time() - started

    def _compute(self, claim: Claim) -> Step:
        current = self.replays.of(claim.job_id).at(claim.round)
        if not isinstance(current, Round):
            self.replays.forget(claim.job_id)
            return Ending(current.files())
        if not claim.planning:
            return Output(pack(current.units[claim.position]()))
        status = {
            "stage": current.stage,
            "progress": current.start,
            "progress_per_unit": (current.end - current.start) / len(current.units),
            "preview": current.preview and current.preview.model_dump(context=AS_FACTS),
        }
        return Opening(len(current.units), status)

    def _replay(self, job_id: str) -> Replay:
        record = self.store.job(job_id)
        job = self.tables.job(record.dataset, JobSpec(**record.spec))
        return Replay(job, partial(leases.outputs, self.store.engine, job_id))


def _failure(error: Exception) -> Failure:
    """Blame the job for an error, unless the cause lies outside it."""
    if isinstance(error, LeaseLost | NotFound):
        raise LeaseLost from None
    if isinstance(error, sa.exc.DBAPIError):
        raise Hindered(str(error.orig)) from None
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        raise Hindered(error.strerror) from None
    trace = "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
    return Failure(reason_for(error), trace)


def take(location: str | Path, claim: Claim) -> tuple[Step, float]:
    """Carry out a claim in a worker's child process, on the database at `location`."""
    return _steps_on(location).take(claim)


@cache
def _steps_on(location: str | Path) -> Steps:
    return Steps(database.connect(location))
