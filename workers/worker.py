"""What a worker process does with a message."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sqlalchemy.exc import DBAPIError

from riskmill.core.errors import reason_for
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.plans import Round, one_blas_thread, pack
from riskmill.tracking.leases import Claim, LeaseLost, Leases
from riskmill.tracking.presence import count_alive
from riskmill.tracking.store import NotFound, Store
from riskmill.tracking.tables import load_table
from riskmill.workers.heartbeat import Heartbeat
from riskmill.workers.replay import Replay

KEPT_REPLAYS, KEPT_MEGABYTES = 8, 1_000

log = logging.getLogger(__name__)


class Worker:
    """Runs units and advances jobs. `publish` takes a job's id and its CPU time so far."""

    def __init__(self, leases: Leases, publish: Callable[[str, float], None]) -> None:
        self.leases, self.store, self.publish = leases, Store(leases.engine), publish
        self.heartbeat = Heartbeat(leases, "worker")
        self._replays: dict[str, Replay] = {}

    def work(self, job_id: str) -> None:
        """Run one of the job's units, and the planning step before or after it."""
        had_turn = False
        while claim := self.leases.claim(job_id, self.heartbeat.name):
            if claim.others_ready:
                self.publish(job_id, claim.job_cpu_seconds)
            ready = self._attempt(claim)
            if claim.planning and ready:
                # Wake as many workers as there is work for. This one goes on unless it has had its turn.
                for _ in range(max(1, min(ready, count_alive(self.leases.engine))) - (not had_turn)):
                    self.publish(job_id, claim.job_cpu_seconds)
            if not ready or (claim.planning and had_turn):
                return
            had_turn = had_turn or not claim.planning

    def _attempt(self, claim: Claim) -> int:
        """Carry out a claim, and return how many units that made ready."""
        self.heartbeat.claim = claim
        try:
            with one_blas_thread():
                return self._execute(claim)
        except (LeaseLost, NotFound):
            log.info("job %s: it has ended, or another worker took the unit over", claim.job_id)
        except DBAPIError as error:
            log.warning(
                "job %s: the database is away or full; the unit will be run again: %s", claim.job_id, error.orig
            )
            with suppress(DBAPIError):
                self.leases.give_back(claim)
        except Exception as error:
            log.exception("job %s failed", claim.job_id)
            with suppress(LeaseLost):
                self.leases.fail(claim, reason_for(error))
        finally:
            self.heartbeat.claim = None
        self._replays.pop(claim.job_id, None)
        return 0

    def _execute(self, claim: Claim) -> int:
        started = time.process_time()
        current = self._replay(claim.job_id).at(claim.round)
        if not isinstance(current, Round):
            self.leases.succeed(claim, current.files(), time.process_time() - started)
            del self._replays[claim.job_id]
            log.info("job %s succeeded", claim.job_id)
            return 0
        if not claim.planning:
            output = pack(current.units[claim.position]())
            return self.leases.complete(claim, output, time.process_time() - started)
        self.leases.open_round(
            claim,
            len(current.units),
            time.process_time() - started,
            stage=current.stage,
            progress=current.start,
            progress_per_unit=(current.end - current.start) / len(current.units),
            preview=current.preview and current.preview.model_dump(),
        )
        log.info("job %s: round %s has %s units", claim.job_id, claim.round, len(current.units))
        return len(current.units)

    def _replay(self, job_id: str) -> Replay:
        replay = self._replays.pop(job_id, None)
        if replay is None:
            record = self.store.job(job_id)
            job = Job(load_table(self.store, record.dataset), JobSpec(**record.spec))
            replay = Replay(job, partial(self.leases.outputs, job_id))
        self._replays[job_id] = replay
        while len(self._replays) > 1 and (
            len(self._replays) > KEPT_REPLAYS or sum(each.megabytes for each in self._replays.values()) > KEPT_MEGABYTES
        ):
            del self._replays[next(iter(self._replays))]
        return replay
