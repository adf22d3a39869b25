"""What a worker process does with a message."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy.exc import OperationalError

from riskmill.core.errors import reason_for
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.plans import Round, one_blas_thread, pack
from riskmill.tracking.leases import Claim, LeaseLost, Leases
from riskmill.tracking.store import Store
from riskmill.tracking.tables import load_table
from riskmill.workers.replay import Replay

KEPT_REPLAYS = 4

log = logging.getLogger(__name__)


class Worker:
    """Runs units and advances jobs. `publish` takes a job's id and its CPU time so far."""

    def __init__(self, leases: Leases, publish: Callable[[str, float], None]) -> None:
        self.leases, self.store, self.publish = leases, Store(leases.engine), publish
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._replays: dict[str, Replay] = {}

    def work(self, job_id: str) -> None:
        """Run one of the job's units, and the planning step before or after it."""
        had_turn = False
        while claim := self.leases.claim(job_id, self.name):
            if claim.others_ready:
                self.publish(job_id, claim.job_cpu_seconds)
            if not self._attempt(claim):
                return
            if claim.planning and had_turn:
                self.publish(job_id, claim.job_cpu_seconds)
                return
            had_turn = had_turn or not claim.planning

    def _attempt(self, claim: Claim) -> bool:
        """Carry out a claim, and say whether that made more work ready."""
        try:
            with self._renewing(claim), one_blas_thread():
                return self._execute(claim)
        except LeaseLost:
            log.info("job %s: it has ended, or another worker took the unit over", claim.job_id)
        except OperationalError as error:
            log.warning("job %s: the database is away, so the unit will be run again: %s", claim.job_id, error.orig)
        except Exception as error:
            log.exception("job %s failed", claim.job_id)
            with suppress(LeaseLost):
                self.leases.fail(claim, reason_for(error))
        self._replays.pop(claim.job_id, None)
        return False

    def _execute(self, claim: Claim) -> bool:
        started = time.process_time()
        current = self._replay(claim.job_id).at(claim.round)
        if not isinstance(current, Round):
            self.leases.succeed(claim, current.files(), time.process_time() - started)
            del self._replays[claim.job_id]
            log.info("job %s succeeded", claim.job_id)
            return False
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
        return True

    def _replay(self, job_id: str) -> Replay:
        replay = self._replays.pop(job_id, None)
        if replay is None:
            record = self.store.job(job_id)
            job = Job(load_table(self.store, record.dataset), JobSpec(**record.spec))
            replay = Replay(job, partial(self.leases.outputs, job_id))
        self._replays[job_id] = replay
        if len(self._replays) > KEPT_REPLAYS:
            del self._replays[next(iter(self._replays))]
        return replay

    @contextmanager
    def _renewing(self, claim: Claim) -> Iterator[None]:
        """Keep the lease alive from another thread; the numerical kernels release the GIL."""
        finished = threading.Event()

        def renew() -> None:
            while not finished.wait(self.leases.seconds / 5):
                with suppress(OperationalError):
                    self.leases.renew(claim)

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            finished.set()
