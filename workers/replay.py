"""Jobs' plans, rebuilt in this process from the outputs stored so far."""

from collections.abc import Callable
from typing import Any

from riskmill.core.plans import Cursor, Fork, Plan, Round, unpack
from riskmill.tracking import branches
from riskmill.tracking.leases import LeaseLost

MOST_KEPT, MOST_MEGABYTES = 8, 1_000
_TO_THE_END = 2**31 - 1

Outputs = Callable[[str, range], list[list[bytes | None]]]
"""Fetches the stored outputs of a branch's rounds."""


class Branch:
    """Follows one branch of a plan forward. It never goes back.

    `span` is its share of the whole job, and `done` the share of that which its past rounds stand for.
    """

    def __init__(self, name: str, plan: Plan[Any], span: float, outputs: Outputs) -> None:
        self.name, self.span, self.done = name, span, 0.0
        self._cursor, self._reached, self._outputs = Cursor(plan), 0, outputs
        self._children: dict[int, Branch] = {}

    @property
    def result(self) -> Any:
        if self._cursor.step:
            self.at(_TO_THE_END)
        return self._cursor.result

    def at(self, round_: int) -> Round | Fork | None:
        """Return the round or the fork of that number, or None if the plan ends there."""
        if round_ < self._reached:
            raise LeaseLost
        if round_ > self._reached:
            for stored in self._outputs(self.name, range(self._reached, round_)):
                self._advance(stored)
        return self._cursor.step

    def share_of(self, step: Round | Fork | None) -> float:
        """Return the share of the whole job that the current step makes, or that is left at the end."""
        return self.span * max(0, (step.end if step else 1) - self.done)

    def fork_at(self, round_: int) -> Fork:
        fork = self.at(round_)
        assert isinstance(fork, Fork)
        return fork

    def child(self, round_: int, position: int) -> "Branch":
        fork = self.fork_at(round_)
        if position not in self._children:
            name, span = branches.child(self.name, round_, position), self.share_of(fork) / len(fork.plans)
            self._children[position] = Branch(name, fork.plans[position], span, self._outputs)
        return self._children[position]

    def _advance(self, stored: list[bytes | None]) -> None:
        assert self._cursor.step
        outputs = [
            self.child(self._reached, position).result if output is None else unpack(output)
            for position, output in enumerate(stored)
        ]
        self.done, self._children = max(self.done, self._cursor.step.end), {}
        self._cursor.advance(outputs)
        self._reached += 1


class Replay:
    """A job's plan, of which only the branches that are asked for are rebuilt."""

    def __init__(self, plan: Plan[Any], megabytes: float, outputs: Outputs) -> None:
        self._trunk, self.megabytes = Branch(branches.TRUNK, plan, 1, outputs), megabytes

    def branch(self, name: str) -> Branch:
        if name == branches.TRUNK:
            return self._trunk
        parent, round_, position = branches.origin(name)
        return self.branch(parent).child(round_, position)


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
