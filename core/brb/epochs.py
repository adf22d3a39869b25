"""One training of rule bases, epoch by epoch, until they hold the given directions."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from riskmill.core.brb import front, reversals
from riskmill.core.brb.refine import Goal, Refiner
from riskmill.core.brb.rule_base import FullBase
from riskmill.core.brb.settings import Settings
from riskmill.core.data.training import Training
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result.messages import say

MOST_ROWS, MOST_PAIRS, EPOCHS, EXTRA_EPOCHS, STEPS = 4_000, 600, 8, 25, 30
_RETREATS, _RETREAT = 60, 0.15


@dataclass(frozen=True)
class Trained:
    """Bases after training with these `trends`, and whether all of them hold those.

    `explained` is the share of the target's variance that each base explains. `history` is as in `Found`.
    """

    bases: list[FullBase]
    trends: np.ndarray
    holds: bool
    explained: np.ndarray
    history: dict[int, dict[int, float]]


def planned(settings: Settings) -> int:
    return int(np.clip(EPOCHS * np.sqrt(settings.budget / 9), 2, 40))


def train(
    bases: list[FullBase], trends: np.ndarray, training: Training, settings: Settings, seed: int
) -> Plan[Trained]:
    """Train each base, adding the reversals found after each epoch to those that are penalised."""
    categories = [each.label for each in training.encoder.indicators if each.categories and settings.rule_base]
    refiners = [Refiner(base, settings.frozen, categories) for base in bases]
    epochs, goal = planned(settings), _goal(training, bases[0], seeded(seed))
    unit = 1 if training.grades else np.ptp(bases[0].utilities) ** 2

    def advance(index: int, epoch: int, state: dict[str, Any] | None) -> dict[str, Any]:
        refiner, rng = refiners[index], seeded(seed, index, epoch)
        vector = state["vector"] if state else refiner.start
        pairs = state["pairs"] if state else refiner.worst_pairs(vector, trends, rng)[0][..., :200]
        vector = refiner.descend(vector, goal, pairs, 0.03 * 1.3 ** max(0, epoch - epochs + 4), STEPS)
        reversed_pairs, falls = refiner.worst_pairs(vector, trends, rng)
        return {
            "vector": vector,
            "pairs": np.concatenate([reversed_pairs[..., :200], pairs], axis=2)[..., :MOST_PAIRS],
            "fall": float(falls.max(initial=0)),
            "error": _error(refiner.rule_base(vector), goal),
        }

    def finish(index: int) -> dict[str, Any]:
        vector, holds = _retreat(refiners[index], states[index]["vector"], trends, seeded(seed, index))
        return {"vector": vector, "holds": holds, "error": _error(refiners[index].rule_base(vector), goal)}

    states, history, preview, end = dict[int, Any](), dict[int, dict[int, float]](), None, 0.0
    for epoch in range(epochs + EXTRA_EPOCHS):
        # Past the planned epochs, only bases that still break a direction go on.
        open_ = [i for i in range(len(bases)) if epoch < epochs or states[i]["fall"] > reversals.TOLERANCE]
        if not open_:
            break
        start, end = (1 - (1 - 1 / epochs) ** (2 * done) for done in (epoch, epoch + 1))
        units = [partial(advance, index, epoch, states.get(index)) for index in open_]
        stage = say("Training, epoch {epoch}", epoch=epoch + 1)
        states |= zip(open_, (yield Round(units, stage, start, end, preview)), strict=True)
        history[epoch + 1] = {base.n_rules: float(unit * states[i]["error"]) for i, base in enumerate(bases)}
        preview = front.chart(history[epoch + 1], graded=bool(training.grades))

    finished = yield Round(
        [partial(finish, index) for index in states], say("Checking the directions"), end, 1, preview
    )
    return Trained(
        [refiner.rule_base(own["vector"]) for refiner, own in zip(refiners, finished, strict=True)],
        trends,
        all(own["holds"] for own in finished),
        1 - np.array([own["error"] for own in finished]) / (goal.outputs.var(axis=1).sum() or 1),
        history,
    )


def _retreat(
    refiner: Refiner, vector: np.ndarray, trends: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """Step back towards the start, or else a constant, until the trends hold. Also say whether they do."""

    def holds(at: np.ndarray) -> bool:
        return bool(refiner.worst_pairs(at, trends, rng)[1].max(initial=0) <= 1.5 * reversals.TOLERANCE)

    if holds(vector):
        return vector, True
    safe = refiner.start if holds(refiner.start) else refiner.flattened(vector)
    for _ in range(_RETREATS if holds(safe) else 0):
        vector = vector + _RETREAT * (safe - vector)
        if holds(vector):
            return vector, True
    return vector, False


def _goal(training: Training, base: FullBase, rng: np.random.Generator) -> Goal:
    X, y = training.sample(MOST_ROWS, rng)
    X = training.encoder.fill(X)
    utilities = np.array(base.utilities)
    if training.grades:
        identity = np.eye(len(utilities))
        return Goal(X, identity[:, y.astype(int) - 1], np.column_stack([identity, identity.mean(axis=1)]))
    readout = np.append(utilities, (utilities.min() + utilities.max()) / 2)
    return Goal(X, y[None] / np.ptp(utilities), readout[None] / np.ptp(utilities))


def _error(base: FullBase, goal: Goal) -> float:
    found = base.infer(goal.X)
    errors = goal.readout @ np.column_stack([found.beliefs, found.ignorance]).T - goal.outputs
    return float((errors**2).sum(axis=0).mean())
