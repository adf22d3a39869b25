"""What a worker does with a message: it takes turns on jobs, and holds their leases while a child computes."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from riskmill.tracking.leases import Claim, LeaseLost, Leases
from riskmill.tracking.presence import count_alive
from riskmill.workers.broker import SMALL_JOB_SECONDS
from riskmill.workers.child import ChildLost
from riskmill.workers.steps import Ending, Failure, Hindered, Opening, Output, Step

Compute = Callable[[Claim, Callable[[], None]], tuple[Step, float]]
"""Carries out a claim, calling the given watch meanwhile. Returns what came of it and its CPU time."""

HEAD_START_SECONDS = 1
"""How long small jobs may go ahead before the others get as much time."""

log = logging.getLogger(__name__)


class Worker:
    """Runs one unit at a time. `publish` takes a job's id and its CPU time so far."""

    def __init__(self, name: str, leases: Leases, compute: Compute, publish: Callable[[str, float], None]) -> None:
        self.name, self.leases, self.compute, self.publish = name, leases, compute, publish
        self.stopping = threading.Event()
        self._owed_seconds = 0.0

    def work(self, job_id: str) -> None:
        """Take a turn on a job. Small jobs go first in the queue, so the time that they take is made up to the rest."""
        started = time.monotonic()
        claim = self._take_turn(job_id)
        if claim and claim.job_cpu_seconds < SMALL_JOB_SECONDS:
            self._owed_seconds += time.monotonic() - started
        while self._owed_seconds > HEAD_START_SECONDS:
            started = time.monotonic()
            overtaken = self.leases.most_overtaken(SMALL_JOB_SECONDS, by=job_id)
            if overtaken and self._take_turn(overtaken):
                self._owed_seconds -= time.monotonic() - started
            else:
                self._owed_seconds = 0

    def _take_turn(self, job_id: str) -> Claim | None:
        """Run one unit, and the planning step before or after it. Return the last claim, if there was any."""
        last, ran_unit = None, False
        while not self.stopping.is_set() and (claim := self.leases.claim(job_id, self.name)):
            last = claim
            if claim.others_ready:
                self.publish(job_id, claim.job_cpu_seconds)
            made_ready = self._attempt(claim)
            if not made_ready:
                break
            if not claim.planning:
                ran_unit = True
                continue
            self._wake_workers(claim, made_ready, joining=not ran_unit)
            if ran_unit:
                break
        return last

    def _wake_workers(self, claim: Claim, units: int, joining: bool) -> None:
        """Publish a message for each worker that a new round can use, this one aside if it is `joining` in."""
        alive = max(1, count_alive(self.leases.engine))
        wanted = min(units, alive)
        for _ in range(wanted - 1 if joining else wanted):
            self.publish(claim.job_id, claim.job_cpu_seconds)

    def _attempt(self, claim: Claim) -> int:
        """Carry out a claim, and return how many units that made ready."""
        try:
            step, cpu_seconds = self.compute(claim, self._watch(claim))
            return self._hand_in(claim, step, cpu_seconds)
        except LeaseLost:
            log.info("job %s: it has ended, or another worker took the unit over", claim.job_id)
        except ChildLost as loss:
            # A signal to the whole group may end the child a moment before this process hears of it.
            interrupted = loss.interrupted or self.stopping.wait(0.5)
            log.info("job %s: its unit %s", claim.job_id, "was interrupted" if interrupted else "crashed")
            self.leases.give_back(claim, excused=interrupted, pause=0)
            self.publish(claim.job_id, claim.job_cpu_seconds)
        except (DBAPIError, Hindered) as error:
            cause = getattr(error, "orig", error)
            log.warning("job %s: the database is away or full; the unit will be run again: %s", claim.job_id, cause)
            self.leases.give_back(claim, excused=True, pause=self.leases.seconds)
        return 0

    def _watch(self, claim: Claim) -> Callable[[], None]:
        """Return a check that renews the lease, and raises once the unit should be given up."""
        interval, renewed = min(1, self.leases.seconds / 4), time.monotonic()

        def check() -> None:
            nonlocal renewed
            if self.stopping.is_set():
                raise ChildLost(interrupted=True)
            if time.monotonic() - renewed > interval:
                with suppress(DBAPIError):  # It may be back by the time that the unit is done.
                    self.leases.renew(claim)
                renewed = time.monotonic()

        return check

    def _hand_in(self, claim: Claim, step: Step, cpu_seconds: float) -> int:
        match step:
            case Output(content):
                return int(self.leases.complete(claim, content, cpu_seconds))
            case Opening(units, status):
                self.leases.open_round(claim, units, cpu_seconds, **status)
                log.info("job %s: round %s has %s units", claim.job_id, claim.round, units)
                return units
            case Ending(files):
                self.leases.succeed(claim, files, cpu_seconds)
                log.info("job %s succeeded", claim.job_id)
            case Failure(reason, trace):
                self.leases.fail(claim, reason)
                log.error("job %s failed\n%s", claim.job_id, trace)
        return 0
