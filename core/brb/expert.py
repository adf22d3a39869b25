"""Jobs that start from rules: an expert's base, or full grids of AND rules."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from riskmill.core.brb import reversals, spreadsheet
from riskmill.core.brb.found import Found
from riskmill.core.brb.moves import beliefs_for
from riskmill.core.brb.refine import Goal, Refiner
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.brb.settings import MOST_AND_RULES, Settings
from riskmill.core.brb.space import Space
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result.messages import listing, say

EXTRA_EPOCHS = 25
MOST_ROWS, MOST_PAIRS, EPOCHS, STEPS = 4_000, 600, 8, 30


def starts(training: Training, settings: Settings) -> list[RuleBase]:
    """Return the bases to train, with their indicators in the table's order."""
    if settings.rule_base is not None:
        return [_given_rules(settings, training)]
    rows, width = training.frame.shape
    if settings.n_rules == "auto":
        sizes = range(2, min(max(2**width, min(rows // 10, 100)), MOST_AND_RULES) + 1)
    else:
        sizes = settings.rule_counts(rows, width)
    levels = [count for count in range(2, 13) if count**width in sizes]
    if not levels:
        raise InputError(
            say(
                "AND rules form a full grid: {smallest:,} or {next:,} rules and so on for {width} indicators, and "
                "{most} at most. Allow such a count, use fewer indicators, or use OR rules.",
                smallest=2**width,
                next=3**width,
                width=width,
                most=MOST_AND_RULES,
            ),
            "params.n_rules",
        )
    space = Space.of(training, settings)
    return [_grid(space, space.as_utilities(training.y).mean(), count) for count in levels]


def _given_rules(settings: Settings, training: Training) -> RuleBase:
    """Read a job's rules, and line their indicators and grades up with the table's."""
    assert settings.rule_base is not None
    indicators = training.encoder.indicators
    labels = [each.label for each in indicators]
    connective = None if settings.connective == "auto" else settings.connective
    base = spreadsheet.from_cells(
        settings.rule_base, settings.terms, connective, {e.label: e.categories for e in indicators}
    )
    if labels == [f"x{column}" for column in range(len(base.indicators))] and set(labels) != set(base.indicators):
        base.indicators, base.terms = labels, {}  # An array has no names to match.
    if set(labels) != set(base.indicators):
        raise InputError(
            say(
                "The rules speak of {names}, but the indicators are {labels}.",
                names=listing(base.indicators),
                labels=listing(labels),
            ),
            spreadsheet.FIELD,
        )
    order = [base.indicators.index(label) for label in labels]
    update = {
        "indicators": labels,
        "references": np.array(base.references)[:, order],
        "attribute_weights": np.array(base.attribute_weights)[order],
    }
    if isinstance(training.target, Grades):
        grades = training.target.grades
        if len(base.utilities) != len(grades) or (base.grades and base.grades != grades):
            raise InputError(
                say("The rules need one column of beliefs for each of {names}, in that order.", names=listing(grades)),
                spreadsheet.FIELD,
            )
        update |= {"grades": grades, "utilities": training.target.predicted_values}
    return RuleBase(**base.model_dump() | update)


def _grid(space: Space, mean: float, levels: int) -> RuleBase:
    references = list(product(*np.linspace(space.low, space.high, levels).T.tolist()))
    beliefs = 0.8 * beliefs_for(mean, space.utilities) + 0.2 / len(space.utilities)
    return RuleBase(
        indicators=space.names,
        references=references,
        beliefs=np.tile(beliefs, (len(references), 1)),
        utilities=space.utilities,
        connective="and",
    )


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the training."""
    rows, rules = min(len(training.y), MOST_ROWS), sum(base.n_rules for base in starts(training, settings))
    return _epochs(settings) * STEPS * (3e-3 + rows * rules * 1e-7) if settings.train else 0.0


def _epochs(settings: Settings) -> int:
    return int(np.clip(EPOCHS * np.sqrt(settings.budget / 9), 2, 40))


def search(training: Training, settings: Settings, seed: int) -> Plan[Found]:
    """Train each start, adding the reversals found after each epoch to those that are penalised."""
    bases = starts(training, settings)
    stated = np.array([indicator.trend or 0 for indicator in training.encoder.indicators])
    refiners = [Refiner(base, settings.frozen) for base in bases]
    tolerance = reversals.TOLERANCE
    if not settings.train:
        if refiners[0].worst_pairs(refiners[0].start, stated, seeded(seed))[1].max(initial=0) > 2 * tolerance:
            raise _cannot_hold(training, stated)
        return Found({bases[0].n_rules: bases[0]}, trends=stated)

    trends, epochs = Space.of(training, settings).trends(training), _epochs(settings)
    goal = _goal(training, bases[0], seeded(seed))

    def advance(index: int, epoch: int, state: dict[str, Any] | None) -> dict[str, Any]:
        refiner, rng = refiners[index], seeded(seed, index, epoch)
        vector, pairs = (state["vector"], state["pairs"]) if state else (refiner.start, np.zeros((2, len(trends), 0)))
        pairs = np.concatenate([refiner.worst_pairs(vector, trends, rng)[0][..., :200], pairs], axis=2)[
            ..., :MOST_PAIRS
        ]
        stiffness = 0.03 * 1.3 ** max(0, epoch - epochs + 4)
        vector = refiner.descend(vector, goal, pairs, stiffness, STEPS)
        return {
            "vector": vector,
            "pairs": pairs,
            "fall": float(refiner.worst_pairs(vector, trends, rng)[1].max(initial=0)),
        }

    found, states = Found(trends=trends), dict[int, Any]()
    for epoch in range(epochs + EXTRA_EPOCHS):
        # Past the planned epochs, only bases that still break a direction go on.
        open_ = [i for i in range(len(bases)) if epoch < epochs or states[i]["fall"] > tolerance]
        if not open_:
            break
        start, end = (1 - (1 - 1 / epochs) ** (2 * done) for done in (epoch, epoch + 1))
        units = [partial(advance, index, epoch, states.get(index)) for index in open_]
        states |= zip(
            open_,
            (yield Round(units, say("Training, epoch {epoch}", epoch=epoch + 1), start, end, found.preview())),
            strict=True,
        )
        trained = {r.base.n_rules: r.rule_base(states[i]["vector"]) for i, r in enumerate(refiners)}
        found.bases = dict(trained)
        found.history[epoch + 1] = {size: _error(base, goal, training) for size, base in trained.items()}

    for index, refiner in enumerate(refiners):
        vector, rng = states[index]["vector"], seeded(seed, index)
        if states[index]["fall"] > tolerance and settings.rule_base is not None and (trends != stated).any():
            found.trends = stated
            found.notices.append(say("The table's trends could not be held with these rules, so they were left free."))
        for _ in range(60):
            if refiner.worst_pairs(vector, found.trends, rng)[1].max(initial=0) <= 1.5 * tolerance:
                break
            vector = refiner.flatten(vector)
        else:
            raise _cannot_hold(training, found.trends)
        found.bases[refiner.base.n_rules] = refiner.rule_base(vector)
    found.start = None if settings.rule_base is None else bases[0]
    return found


def _goal(training: Training, base: RuleBase, rng: np.random.Generator) -> Goal:
    X, y = training.sample(MOST_ROWS, rng)
    X = training.encoder.fill(X)
    utilities = np.array(base.utilities)
    if training.grades:
        identity = np.eye(len(utilities))
        return Goal(X, identity[:, y.astype(int) - 1], np.column_stack([identity, identity.mean(axis=1)]))
    readout = np.append(utilities, (utilities.min() + utilities.max()) / 2)
    return Goal(X, y[None] / np.ptp(utilities), readout[None] / np.ptp(utilities))


def _error(base: RuleBase, goal: Goal, training: Training) -> float:
    found = base.infer(goal.X)
    errors = goal.readout @ np.column_stack([found.beliefs, found.ignorance]).T - goal.outputs
    return float((errors**2).sum(axis=0).mean() * (1 if training.grades else np.ptp(base.utilities) ** 2))


def _cannot_hold(training: Training, trends: np.ndarray) -> InputError:
    names = listing(name for name, trend in zip(training.frame, trends, strict=True) if trend)
    return InputError(
        say(
            "These rules reverse the direction stated for {names}, and what is frozen keeps it so. Make the "
            "direction free, or let more of the rules be trained.",
            names=names,
        ),
        "directions",
    )
