"""From the search's genes to rules in the table's own units."""

from itertools import groupby
from typing import Any

import numpy as np
from scipy.special import softmax

from riskmill.core.brb.short import words
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.brb.short.genes import AMONG, RISING, Grid, Rule, as_rules
from riskmill.core.brb.short.rules import Condition, Reading, ShortRule
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.numerics.magnitudes import deviation, mean

_LEAST_LOG_BELIEF = -200


def outcomes(training: Training, y: np.ndarray) -> np.ndarray:
    """Return some of the training rows' `y` as the search fits it."""
    if training.grades:
        return np.eye(len(training.grades))[:, y.astype(int) - 1]
    return (y - mean(training.y)) / unit_of(training)


def unit_of(training: Training) -> float:
    """Return what one unit of the search's scale is in `y`."""
    return 1.0 if training.grades else float(deviation(training.y)) or 1.0


def decode(state: dict[str, Any], training: Training, grid: Grid) -> ShortBase:
    """Build the base, its strongest rule first. `grid` holds a sample of the training rows, or all."""
    rules, effects, intercepts = as_rules(state["rules"]), state["effects"], state["intercepts"]
    matches, target = grid.matches(rules), training.target
    fields: dict[str, Any]
    if isinstance(target, Grades):
        logs = np.maximum(intercepts - intercepts.max(), _LEAST_LOG_BELIEF)
        usual = np.maximum(np.bincount(training.y.astype(int) - 1, minlength=len(logs)), 0.5) / len(training.y)
        then = softmax(np.log(usual) + np.outer(effects, np.arange(len(logs))), axis=1)
        fields = {
            "otherwise": softmax(logs),
            "usual": usual,
            "grades": target.grades,
            "utilities": target.predicted_values,
        }
    else:
        then, start = effects[:, None] * unit_of(training), mean(training.y) + intercepts * unit_of(training)
        fields = {"otherwise": start, "bounds": (training.y.min(), training.y.max())}
    rows = np.round((matches >= 0.5 - 1e-9).mean(axis=1) * len(training.y)).astype(int)
    strongest = np.argsort(-np.abs(effects) * matches.std(axis=1), kind="stable")
    return ShortBase(
        readings=[Reading.of(each) for each in training.encoder.indicators],
        rules=[ShortRule(conditions=_conditions(rules[k], grid), then=then[k], rows=rows[k]) for k in strongest],
        **fields,
    )


def _conditions(rule: Rule, grid: Grid) -> list[Condition]:
    conditions = []
    for number, grouped in groupby(rule, key=lambda gene: gene[0]):
        column, genes = grid.vocabulary.columns[number], tuple(grouped)
        if column.asks_blank:
            conditions.append(Condition(indicator=column.source, blank=bool(genes[0][2])))
        elif genes[0][1] == AMONG:
            conditions.append(Condition(indicator=column.source, among=genes[0][2:]))
        else:
            ends = [(first, last) if kind == RISING else (last, first) for _, kind, first, last in genes]
            ramps = [(column.value(start), column.value(end)) for start, end in ends]
            # An indicator with two values, such as 0 and 1, is told by its value.
            term = words.term_for(ramps, grid.match(genes)) if len(column.knots) > 2 else ""
            conditions.append(Condition(indicator=column.source, term=term, ramps=ramps))
    return conditions
