"""A job's plan, rebuilt in this process from the outputs stored so far."""

from collections.abc import Callable

from riskmill.core.jobs import Job
from riskmill.core.outcome import Outcome
from riskmill.core.plans import Round, unpack


class Replay:
    """Follows a plan forward. `outputs` fetches the stored outputs of a finished round."""

    def __init__(self, job: Job, outputs: Callable[[int], list[bytes]]) -> None:
        self._plan, self._outputs, self.megabytes = job.plan(), outputs, job.megabytes
        self._reached, self._current = 0, self._send(None)

    def at(self, round_: int) -> Round | Outcome:
        """Return the round of that number, or the outcome if the plan ends there."""
        while self._reached < round_:
            self._current = self._send([unpack(output) for output in self._outputs(self._reached)])
            self._reached += 1
        return self._current

    def _send(self, outputs: list[object] | None) -> Round | Outcome:
        try:
            return self._plan.send(outputs)
        except StopIteration as end:
            return end.value
