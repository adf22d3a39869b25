"""Jobs' plans, rebuilt in this process from the outputs stored so far."""

from collections.abc import Callable

from riskmill.core.jobs import Job
from riskmill.core.jobs.outcome import Outcome
from riskmill.core.plans import Cursor, Round, unpack

MOST_KEPT, MOST_MEGABYTES = 8, 1_000


class Replay:
    """Follows a plan forward. `outputs` fetches the stored outputs of a finished round."""

    def __init__(self, job: Job, outputs: Callable[[int], list[bytes]]) -> None:
        self._cursor, self._reached = Cursor(job.plan()), 0
        self._outputs, self.megabytes = outputs, job.megabytes

    def at(self, round_: int) -> Round | Outcome:
        """Return the round of that number, or the outcome if the plan ends there. It never goes back."""
        while self._reached < round_:
            self._cursor.advance([unpack(output) for output in self._outputs(self._reached)])
            self._reached += 1
        return self._cursor.round or self._cursor.result


class Replays:
    """Keeps the replays of the latest jobs, as far as they fit in memory. `start` makes one for a job's id."""

    def __init__(self, start: Callable[[str], Replay]) -> None:
        self._start = start
        self._kept: dict[str, Replay] = {}

    def of(self, job_id: str) -> Replay:
        replay = self._kept.pop(job_id, None) or self._start(job_id)
        self._kept[job_id] = replay
        while self._too_many():
            self.forget(next(iter(self._kept)))
        return replay

    def forget(self, job_id: str) -> None:
        self._kept.pop(job_id, None)

    def _too_many(self) -> bool:
        if len(self._kept) <= 1:
            return False
        megabytes = sum(replay.megabytes for replay in self._kept.values())
        return len(self._kept) > MOST_KEPT or megabytes > MOST_MEGABYTES
