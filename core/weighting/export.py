"""An indicator system as the sheet that `read_system` reads. Its words are the same in every language."""

from itertools import pairwise

from riskmill.core.data.indicator import Indicator
from riskmill.core.result import Sheet
from riskmill.core.result.facts import Cell, input_key
from riskmill.core.result.messages import say
from riskmill.core.weighting.scale import Scale
from riskmill.core.weighting.sheet import Entry
from riskmill.core.weighting.system import System

KEY = "system"


def system_sheet(system: System, indicators: list[Indicator] | None) -> Sheet:
    """Write all that grades a row. Votes have no `indicators` of their own, and need no limits."""
    depth = max(map(len, system.paths))
    columns: dict[str, str] = {f"criterion_{n}": f"criterion {n}" for n in range(1, depth + 1)}
    columns |= {"indicator": "indicator", "weight": "weight"}
    names = [each.name for each in indicators] if indicators else system.indicators
    rows: list[list[Cell]] = [
        [*path, *[None] * (depth - len(path)), name, weight]
        for path, name, weight in zip(system.paths, names, system.weights.values.tolist(), strict=True)
    ]
    if indicators:
        entries = [each if each.cells else None for each in system.entries] or [None] * len(rows)
        grades = system.grades[: len(entries[0].cells)] if entries[0] else system.grades
        columns |= {"direction": "direction"} | {input_key(grade): grade for grade in grades}
        columns |= {"categories": "categories", "open_ends": "open ends"}
        for row, indicator, scale, entry in zip(rows, indicators, system.scales, entries, strict=True):
            is_open = system.relative or bool(entry and entry.open_ends)
            row += [_direction(indicator, scale), *(entry.cells if entry else _ranges(scale))]
            row += [_categories(indicator, entry), "yes" if is_open else None]
    used = [column for column, key in enumerate(columns) if any(row[column] is not None for row in rows)]
    return Sheet(
        key=KEY,
        title=say("Indicator system"),
        columns={key: label for column, (key, label) in enumerate(columns.items()) if column in used},
        rows=[[row[column] for column in used] for row in rows],
        note=say(
            "It is in the workbook. Edit it there, and give the workbook as the indicator system of the next job."
        ),
        detail=True,
    )


def _direction(indicator: Indicator, scale: Scale) -> str | None:
    if indicator.label != indicator.name:
        return indicator.direction
    return None if scale.other else "higher" if scale.sign > 0 else "lower"


def _ranges(scale: Scale) -> list[str]:
    ends = [repr(end).removesuffix(".0") for end in scale.ends]
    return [f"{start}~{end}" for start, end in pairwise(ends)]


def _categories(indicator: Indicator, entry: Entry | None) -> str | None:
    """List the categories where the grades' cells hold their positions, and not their names."""
    if not indicator.categories or (entry and not entry.limits):
        return None
    return ", ".join(indicator.categories)
