"""Jobs that start from rules: an expert's base, or full grids of AND rules."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from riskmill.core.brb import contradictions, epochs, moved, reversals
from riskmill.core.brb.found import Found
from riskmill.core.brb.layered import LayeredBase
from riskmill.core.brb.moves import beliefs_for
from riskmill.core.brb.refine import Refiner
from riskmill.core.brb.rule_base import FullBase, RuleBase, from_cells
from riskmill.core.brb.settings import MOST_AND_RULES, Settings
from riskmill.core.brb.space import Space
from riskmill.core.brb.spreadsheet import FIELD
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.plans import Plan, seeded
from riskmill.core.result.messages import listing, say


def starts(training: Training, settings: Settings, left_out: np.ndarray | None = None) -> list[FullBase]:
    """Return the bases to train, with their indicators in the table's order. Grids skip those marked `left_out`."""
    if settings.rule_base is not None:
        return [_given_rules(settings, training)]
    rows, width = training.frame.shape
    if 2**width > MOST_AND_RULES:
        raise InputError(
            say(
                "A full grid of AND rules on {width} indicators has over {most} rules. Leave the connective out, to "
                "learn short rules, or give a rule base in layers, with a few indicators for each criterion.",
                width=width,
                most=MOST_AND_RULES,
            ),
            "params.connective",
        )
    if settings.n_rules == "auto":
        sizes = range(2, min(max(2**width, min(rows // 10, 100)), MOST_AND_RULES) + 1)
    else:
        sizes = settings.rule_counts(rows, width)
    levels = [count for count in range(2, 13) if count**width in sizes]
    if not levels:
        raise InputError(
            say(
                "AND rules form a full grid: {smallest:,} or {next:,} rules and so on for {width} indicators, and "
                "{most} at most. Allow such a count, or leave the connective out, to learn short rules.",
                smallest=2**width,
                next=3**width,
                width=width,
                most=MOST_AND_RULES,
            ),
            "params.n_rules",
        )
    space = Space.of(training, settings)
    if left_out is None or left_out.all():
        left_out = np.zeros(width, bool)
    return [_grid(space, space.as_utilities(training.y).mean(), count, left_out) for count in levels]


def _given_rules(settings: Settings, training: Training) -> FullBase:
    """Read a job's rules, and line their indicators and grades up with the table's."""
    assert settings.rule_base is not None
    indicators = training.encoder.indicators
    labels = [each.label for each in indicators]
    connective = None if settings.connective == "auto" else settings.connective
    base = from_cells(settings.rule_base, settings.terms, connective, {e.label: e.categories for e in indicators})
    if labels == [f"x{column}" for column in range(len(base.indicators))] and set(labels) != set(base.indicators):
        _rename(base, labels)  # An array has no names to match.
    if set(labels) != set(base.indicators):
        raise InputError(
            say(
                "The rules speak of {names}, but the indicators are {labels}.",
                names=listing(base.indicators),
                labels=listing(labels),
            ),
            FIELD,
        )
    if isinstance(training.target, Grades):
        grades = training.target.grades
        if len(base.utilities) != len(grades) or (base.grades and base.grades != grades):
            raise InputError(
                say("The rules need one column of beliefs for each of {names}, in that order.", names=listing(grades)),
                FIELD,
            )
        top = LayeredBase.of(base).top
        top.grades, top.utilities = grades, list(map(float, training.target.predicted_values))
    if isinstance(base, LayeredBase):
        return LayeredBase(indicators=labels, layers=base.layers)
    order = [base.indicators.index(label) for label in labels]
    update = {
        "indicators": labels,
        "references": base.conditions()[:, order],
        "attribute_weights": np.array(base.attribute_weights)[order],
    }
    return RuleBase(**base.model_dump() | update)


def _rename(base: FullBase, labels: list[str]) -> None:
    new = dict(zip(base.indicators, labels, strict=True))

    def renamed(by_name: dict[str, Any]) -> dict[str, Any]:
        return {new.get(name, name): value for name, value in by_name.items()}

    for own in LayeredBase.of(base).bases.values():
        own.indicators = [new.get(name, name) for name in own.indicators]
        own.terms, own.other_references = renamed(own.terms), renamed(own.other_references)
    base.indicators = labels


def _grid(space: Space, mean: float, levels: int, left_out: np.ndarray) -> RuleBase:
    values = np.linspace(space.low, space.high, levels).T.tolist()
    references = list(product(*([None] if skipped else own for own, skipped in zip(values, left_out, strict=True))))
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
    rows, rules = min(len(training.y), epochs.MOST_ROWS), sum(base.n_rules for base in starts(training, settings))
    return epochs.planned(settings) * epochs.STEPS * (3e-3 + rows * rules * 1e-7) if settings.train else 0.0


def search(training: Training, settings: Settings, seed: int) -> Plan[Found]:
    """Train each start, or else check that the given rules hold the stated directions."""
    base = starts(training, settings)[0]
    if settings.train:
        found = yield from contradictions.train(partial(starts, training, settings), training, settings, seed)
    else:
        stated, refiner = np.array([each.trend or 0 for each in training.encoder.indicators]), Refiner(base, ())
        if refiner.worst_pairs(refiner.start, stated, seeded(seed))[1].max(initial=0) > 2 * reversals.TOLERANCE:
            raise contradictions.cannot_hold(training, stated)
        found = Found({base.n_rules: base}, trends=stated)
    if settings.train and settings.rule_base is not None:
        trained = found.bases[base.n_rules]
        assert isinstance(trained, FullBase)
        found.start = base
        found.tables.append(moved.moved_settings(base, trained))
    if idle := _always_matching(base):
        found.notices.append(
            say(
                "The rules give {names} a single reference value, which every reading matches. For it to count, add "
                "a second in a row named 'reference'.",
                names=listing(idle),
            )
        )
    return found


def _always_matching(base: FullBase) -> list[str]:
    """Return the indicators that a base names at one value, with no other to tell it from."""
    return [
        name
        for own in LayeredBase.of(base).bases.values()
        for name, levels, column in zip(own.indicators, own.levels(), own.conditions().T, strict=True)
        if len(levels) == 1 and not np.isnan(column).all()
    ]
