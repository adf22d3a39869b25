"""From settings and a table to an indicator system: the grades, and each indicator's criteria, scale and weight."""

from dataclasses import dataclass, replace

import numpy as np

from riskmill.core.data.directions import Direction
from riskmill.core.data.targets import numerals
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.weighting import boundaries
from riskmill.core.weighting.hierarchy import Node
from riskmill.core.weighting.scale import Scale
from riskmill.core.weighting.settings import Weighing
from riskmill.core.weighting.sheet import Entry, SystemSheet
from riskmill.core.weighting.sheet_layout import FIELD
from riskmill.core.weighting.votes import mean_positions, vote_shares
from riskmill.core.weighting.weights import Weighed, Weights, weigh


@dataclass(frozen=True)
class System:
    """Indicators with their scales and weights, and where those came from.

    Attributes
    ----------
    paths
        Each indicator's criteria, the broadest first.
    relative
        Whether the scales were cut from the table's own ranges.
    entries
        The indicators' rows, if the system was given as a sheet.
    """

    indicators: list[str]
    paths: list[list[str]]
    grades: list[str]
    scales: list[Scale]
    weights: Weights
    relative: bool
    entries: list[Entry]


def system_for(training: Training, settings: Weighing, n_grades: int = 5) -> System:
    """Settle the scales and weights, raising `InputError` for settings that do not fit the table."""
    votes, sheet = training.votes, settings.sheet
    names = votes.indicators if votes else list(training.frame)
    entries = _entries(sheet, names) if sheet else []
    paths, kept = (votes.paths, votes.weights) if votes else ([[] for _ in names], None)
    if any(each.path for each in entries):
        paths = [each.path for each in entries]
    if sheet and sheet.has_weights:
        kept = [each.weight or 0.0 for each in entries]

    if votes:
        scales, own_grades = _for_votes(training, settings), votes.grades
    else:
        scales, own_grades = _for_scores(training, settings, entries, n_grades)
    weighed = Weighed(
        names=names,
        paths=paths,
        kept=kept,
        values=lambda: _values(training, scales),
        signs=np.array([1 if scale.other else scale.sign for scale in scales]),
    )
    weights = weigh(weighed, settings)
    return System(
        indicators=names if votes else [each.label for each in training.encoder.indicators],
        paths=_paths(weighed, weights.nodes),
        grades=_grades(training, settings, own_grades, len(scales[0].ends) - 1),
        scales=scales,
        weights=weights,
        relative=not (votes or settings.has_boundaries),
        entries=entries,
    )


def with_directions(training: Training, system: System) -> Training:
    """State the direction that the system gives each indicator, for methods that need one."""
    directions = {}
    for each, scale in zip(training.encoder.indicators, system.scales, strict=True):
        if scale.other:
            directions[each.name] = f"away {scale.other.ends[1]!r}..{scale.ends[1]!r}"
        else:
            directions[each.name] = each.direction if each.trend else "higher" if scale.sign > 0 else "lower"
    return replace(training, directions=directions)


def _entries(sheet: SystemSheet, names: list[str]) -> list[Entry]:
    found = sheet.entries_for(names)
    if absent := [name for name in names if name not in found]:
        fault = say(
            "The indicator system has no row for {absent}. It has {names}.",
            absent=listing(absent),
            names=listing(each.name for each in sheet.entries),
        )
        raise InputError(fault, FIELD)
    return [found[name] for name in names]


def _for_votes(training: Training, settings: Weighing) -> list[Scale]:
    assert training.votes
    if settings.boundaries:
        raise InputError(say("The table holds votes for grades, so it needs no boundaries."), "params.boundaries")
    return [Scale(ends=list(range(len(training.votes.grades) + 1)))] * len(training.votes.indicators)


def _for_scores(
    training: Training, settings: Weighing, entries: list[Entry], n_grades: int
) -> tuple[list[Scale], list[str]]:
    """Return the scales, and the grades' names if a sheet has them."""
    indicators, sheet = training.encoder.indicators, settings.sheet
    for each in indicators:
        if each.categories and not each.ordered:
            fault = say("The categories of '{name}' have no order. Give it, or leave the column out.", name=each.name)
            raise InputError(fault, "indicators")
    if sheet and sheet.grades:
        if settings.boundaries:
            fault = say("The indicator system has limits, and boundaries were typed too. Leave out one of them.")
            raise InputError(fault, "params.boundaries")
        beyond = any(each.limits and each.limits.can_be_exceeded for each in entries)
        grades = [*sheet.grades, _worse_than(sheet.grades[-1])] if beyond else sheet.grades
        return boundaries.printed_scales(indicators, entries, beyond), grades
    if settings.typed_boundaries:
        return boundaries.typed_scales(training, settings.typed_boundaries), []
    stated = [Direction.parse(each.direction or "auto").trend for each in entries] or [None] * len(indicators)
    trends = [each.trend or own for each, own in zip(indicators, stated, strict=True)]
    count = len(training.grades or settings.grade_names) or n_grades
    return boundaries.equal_parts(training, count, trends), []


def _worse_than(grade: str) -> str:
    """Name the grade beyond the last, as China's water standards do where the grades are theirs."""
    return f"劣{grade}" if grade.endswith("类") else f"worse than {grade}"


def _grades(training: Training, settings: Weighing, own: list[str], count: int) -> list[str]:
    only_orders_own = bool(own) and set(settings.grade_names) <= set(own)
    grades = training.grades or (own if only_orders_own else settings.grade_names) or numerals(count)
    if len(grades) != count:
        fault = say(
            "The boundaries make {count} grades, but there are {named}: {names}.",
            count=count,
            named=len(grades),
            names=listing(grades),
        )
        raise InputError(fault, "params.boundaries")
    return grades


def _values(training: Training, scales: list[Scale]) -> np.ndarray:
    """Return what objective weights are found from. Votes, and values about a band, count by their positions."""
    if training.votes:
        positions = mean_positions(vote_shares(training.X, len(training.votes.grades))).T
        return np.nan_to_num(positions, nan=len(training.votes.grades) / 2)
    values = training.encoder.fill(training.X)
    for column, scale in enumerate(scales):
        if scale.other:
            values[:, column] = scale.positions(values[:, column])
    return values


def _paths(weighed: Weighed, nodes: list[Node]) -> list[list[str]]:
    """Take the criteria that were given, or else those of the judgements, if they form a tree."""
    parents = {name: node.parent for node in nodes[1:] for name in node.names}
    if not parents or len(parents) < sum(len(node.names) for node in nodes[1:]):
        return weighed.paths

    def path(name: str) -> list[str]:
        return [*path(parents[name]), parents[name]] if name in parents else []

    judged = list(map(path, weighed.names))
    if not any(weighed.paths):
        return judged
    if _groups(judged) != _groups(weighed.paths):
        fault = say("The judgements group the indicators otherwise than the criteria do. Name each matrix's rows.")
        raise InputError(fault, "params.judgements")
    return weighed.paths


def _groups(paths: list[list[str]]) -> list[int]:
    """Number each indicator by the first that has the same criteria."""
    return [paths.index(path) for path in paths]
