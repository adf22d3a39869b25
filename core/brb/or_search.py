"""The search for OR rules: one population for each rule count, exchanging its best bases with its neighbours."""

from functools import partial
from typing import TypedDict

import numpy as np

from riskmill.core.brb import kernel
from riskmill.core.brb.found import Found
from riskmill.core.brb.island import Island, State, merged, step_seconds
from riskmill.core.brb.settings import Settings
from riskmill.core.brb.space import Space
from riskmill.core.data.training import Training
from riskmill.core.plans import Loop, Plan, Round, seeded
from riskmill.core.result.messages import say

SEARCH_ROWS, FINAL_ROWS = 2_500, 50_000
UNIT_SECONDS = 1.2
_STEPS_TO_HOLD = 150
"""About how many steps it takes to polish a base until it holds its directions."""


class _Progress(TypedDict):
    """Each rule count's population, and its best error after each epoch so far."""

    populations: list[State]
    errors: list[list[float]]


def _work(training: Training, settings: Settings) -> float:
    """Return the search's budget. With a named effort, a small table gets less: it has less to find."""
    share = np.clip((training.frame.size / 4_000) ** 0.75, 0.08, 1) if isinstance(settings.effort, str) else 1
    return float(share * settings.budget)


def _epochs(work: float) -> int:
    return int(np.clip(3 * np.sqrt(work), 3, 12))


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time. Beyond the budget, each unit completes its last base, and each size is polished."""
    (rows, indicators), work = training.frame.shape, _work(training, settings)
    outputs, grades = (len(training.grades),) * 2 if training.grades else (1, settings.n_grades)
    total = work
    for size in settings.rule_counts(rows, indicators):
        genes = size * (indicators + 1 + grades)
        searching = _epochs(work) * step_seconds(outputs * min(rows, SEARCH_ROWS), genes)
        finishing = step_seconds(outputs * min(rows, FINAL_ROWS), genes)
        total += _STEPS_TO_HOLD * (searching + finishing)
    return total


def search(training: Training, settings: Settings, seed: int, trends: np.ndarray | None = None) -> Plan[Found]:
    """Search on a sample of a large table, and polish each size's best base on a much larger one."""
    space, counts = Space.of(training, settings), settings.rule_counts(*training.frame.shape)
    if trends is None:  # A unit, or every worker would look for them again.
        (trends,) = yield Round([partial(space.trends, training)], say("Checking the directions"), end=0)
    held = np.asarray(trends)
    problem = space.problem(training, held, SEARCH_ROWS, seeded(seed))
    work = _work(training, settings)
    epochs = _epochs(work)
    # A large effort gets several teams for each size, not longer units, so that more workers can share it.
    teams = int(np.ceil(work / (epochs * len(counts) * UNIT_SECONDS)))

    def advance(size: int, team: int, epoch: int, states: dict[int, State]) -> State:
        smaller, larger = (states[other]["elite"] if other in states else [] for other in (size - 1, size + 1))
        island = Island(problem, size, states.get(size), seeded(seed, size, epoch, team))
        return island.advance(smaller, larger, work / (epochs * len(counts) * teams))

    def finish(size: int, state: State) -> np.ndarray:
        rng = seeded(seed, size, epochs)
        whole = problem if len(training.y) <= SEARCH_ROWS else space.problem(training, held, FINAL_ROWS, rng)
        return Island(whole, size, state, rng).finish()

    def found_by(progress: _Progress) -> Found:
        history = [dict(zip(counts, errors, strict=True)) for errors in progress["errors"]]
        return Found(trends=held, history=dict(enumerate(history, 1)))

    def epoch_round(epoch: int, progress: _Progress) -> Round:
        states = dict(zip(counts, progress["populations"], strict=False))
        units = [partial(advance, size, team, epoch, states) for size in counts for team in range(teams)]
        stage = say("Evolving, epoch {epoch} of {epochs}", epoch=epoch + 1, epochs=epochs)
        return Round(units, stage, preview=found_by(progress).preview(bool(training.grades)))

    def after_epoch(progress: _Progress, outputs: list[State]) -> _Progress:
        populations = [merged(outputs[start : start + teams]) for start in range(0, len(outputs), teams)]
        errors = [kernel.error(each["elite"][0], problem.plain_rows, problem.weight_span) for each in populations]
        return _Progress(
            populations=populations, errors=[*progress["errors"], [each * space.error_scale for each in errors]]
        )

    last = yield Loop(epochs, _Progress(populations=[], errors=[]), epoch_round, after_epoch, end=0.97)
    found = found_by(last)
    units = [partial(finish, size, state) for size, state in zip(counts, last["populations"], strict=True)]
    best = yield Round(units, say("Polishing"), 0.97, 1, found.preview(bool(training.grades)))
    found.bases = {size: space.rule_base(genes, problem.weight_span) for size, genes in zip(counts, best, strict=True)}
    return found
