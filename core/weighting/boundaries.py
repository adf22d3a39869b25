"""Each indicator's scale: from typed boundaries, from a system's sheet, or from the table's own range."""

import numpy as np

from riskmill.core.data.indicator import Indicator
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError, unknown
from riskmill.core.numerics.magnitudes import near_one
from riskmill.core.result.messages import listing, say
from riskmill.core.tables.values import plain
from riskmill.core.weighting.names import as_unit, unit_of
from riskmill.core.weighting.scale import Scale
from riskmill.core.weighting.sheet import Entry, categories_by_grade
from riskmill.core.weighting.sheet_layout import FIELD

FAR_APART = 10
"""A column and its limits that differ by this factor, with % on one of them only, are on different scales."""


def typed_scales(training: Training, given: dict[str, list[float]]) -> list[Scale]:
    """Return each indicator's boundaries, turned round where its stated direction asks for that."""
    names = list(training.frame)
    for name in given.keys() - {"*", *names, *(f"#{position}" for position in range(len(names)))}:
        raise unknown(say("indicator"), name, names, "params.boundaries")
    scales = []
    for position, each in enumerate(training.encoder.indicators):
        ends = given.get(each.name) or given.get(f"#{position}") or given.get("*")
        if ends is None:
            raise InputError(
                say("'{name}' has no boundaries. Give them, or one list for all (*).", name=each.name),
                "params.boundaries",
            )
        if each.categories and each.name not in given:  # A graded indicator spans the whole scale.
            ends = np.linspace(-0.5, len(each.categories) - 0.5, len(ends)).tolist()
        against_direction = (each.trend or 0) * (ends[-1] - ends[0]) < 0
        scales.append(Scale(ends=ends[::-1] if against_direction else ends))
    return scales


def equal_parts(training: Training, grades: int, trends: list[int | None]) -> list[Scale]:
    """Cut each range into equal parts. High is risky unless its trend, or the target, says otherwise."""
    indicators = training.encoder.indicators
    shown = np.ones(len(indicators))
    if training.target:
        centred = training.y - training.y.mean()
        shown = np.array([near_one(values) @ centred for values in training.encoder.fill(training.X).T])
    ranges = np.array([(each.low, each.high) for each in indicators])
    margins = np.where(ranges[:, 1] > ranges[:, 0], 0, np.maximum(1, np.abs(ranges[:, 0])))
    every = np.linspace(ranges[:, 0] - margins, ranges[:, 1] + margins, grades + 1, axis=1).tolist()
    return [
        Scale(ends=ends[::-1] if (trend or own) < 0 else ends)
        for ends, trend, own in zip(every, trends, shown, strict=True)
    ]


def printed_scales(indicators: list[Indicator], entries: list[Entry], grade_beyond: bool) -> list[Scale]:
    """Return the scales that a system's sheet gives."""
    scales = []
    for indicator, entry in zip(indicators, entries, strict=True):
        if indicator.categories != entry.categories:
            raise InputError(_unlike(indicator, entry), FIELD)
        scale = entry.limits.scale(grade_beyond, entry.open_ends) if entry.limits else _of_names(entry, grade_beyond)
        _check_units(indicator, entry, scale)
        if indicator.trend and indicator.trend != scale.sign and not scale.other:
            fault = say(
                "The limits of '{name}' run against its direction, {direction}. Correct one of them.",
                name=indicator.name,
                direction=indicator.direction,
            )
            raise InputError(fault, "directions")
        scales.append(scale)
    return scales


def _check_units(indicator: Indicator, entry: Entry, scale: Scale) -> None:
    """Refuse limits that are plainly in another unit than the column."""
    name, unit = indicator.name, unit_of(indicator.name) or as_unit(indicator.notation.unit or "")
    largest, largest_limit = max(-indicator.low, indicator.high), max(map(abs, scale.ends[1:-1]))
    in_percent = any("%" in plain(cell) for cell in entry.cells)
    if unit and entry.unit and unit != entry.unit:
        fault = say(
            "The limits of '{name}' are in {theirs}, but the table has it in {own}. Convert one of them.",
            name=name,
            theirs=entry.unit,
            own=unit,
        )
    elif in_percent and indicator.notation.unit != "%" and largest > max(1, FAR_APART * largest_limit):
        fault = say(
            "The limits of '{name}' are percentages, so 10% is 0.1, but its column has numbers up to {largest:g}. "
            "Write % in both or in neither.",
            name=name,
            largest=largest,
        )
    elif not in_percent and indicator.notation.unit == "%" and largest_limit > FAR_APART * largest > 0:
        fault = say(
            "'{name}' holds percentages, so 10% is 0.1, but its limits are numbers up to {largest:g}. "
            "Write % in both or in neither.",
            name=name,
            largest=largest_limit,
        )
    else:
        return
    raise InputError(fault, FIELD)


def _of_names(entry: Entry, grade_beyond: bool) -> Scale:
    counts = [0, *categories_by_grade(entry), *[0] * grade_beyond]
    return Scale(ends=(np.cumsum(counts) - 0.5).tolist())


def _unlike(indicator: Indicator, entry: Entry) -> str:
    if entry.categories is None:
        return say(
            "'{name}' holds words, but its limits are numbers. Under each grade, write the words that it covers.",
            name=indicator.name,
        )
    return say(
        "The indicator system gives '{name}' the categories {categories}. Make the column hold those, in that order.",
        name=indicator.name,
        categories=listing(entry.categories),
    )
