"""An indicator system as people keep it in a spreadsheet: criteria, indicators, directions, weights and limits."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from riskmill.core.data.directions import Direction
from riskmill.core.errors import InputError
from riskmill.core.methods.typed import as_list
from riskmill.core.result.messages import listing, say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.grades import natural_order
from riskmill.core.tables.grid import Row
from riskmill.core.tables.values import is_missing, number_in, plain
from riskmill.core.weighting.levels import down_the_levels
from riskmill.core.weighting.limits import Limits
from riskmill.core.weighting.names import as_unit, matched, unit_of
from riskmill.core.weighting.sheet_layout import FIELD, Layout, find_layout
from riskmill.core.weighting.spans import Span, spans_in

MOST_GRADES = 20
_DIRECTIONS = {
    "higher": re.compile(r"higher|cost|(成本|极小)型.*|越小越[好优]|越[大高]越(危险|差)"),
    "lower": re.compile(r"lower|benefit|(效益|极大)型.*|越大越[好优]|越[小低]越(危险|差)"),
}
_TRAILING_SIGN = re.compile(r"\s*([≤≦≥≧])\s*$")
_TRAILING_WEIGHT = re.compile(r"\s*[(（](0?\.\d+|\d+(?:\.\d+)?%)[)）]$")
_LIKE_A_LIMIT = re.compile(r"[<≤≦>≥≧±]|[\d.]+[(×*~/]")


@dataclass(frozen=True)
class Entry:
    """One indicator's row.

    Attributes
    ----------
    path
        Its criteria, the broadest first.
    cells
        What each grade covers, as written but with its sign.
    categories
        Its categories from the safest, if it has no numbers. Its `limits` are then of their positions.
    """

    name: str
    path: list[str]
    direction: str | None
    cells: list[str]
    limits: Limits | None
    categories: list[str] | None
    open_ends: bool
    unit: str | None
    weight: float | None = None


@dataclass(frozen=True)
class SystemSheet:
    """The indicators, and the `grades` from the safest. If `unsure`, only their place says which that is."""

    entries: list[Entry]
    grades: list[str]
    unsure: bool

    @property
    def has_weights(self) -> bool:
        return self.entries[0].weight is not None

    def entries_for(self, names: Iterable[str]) -> dict[str, Entry]:
        """Match columns to entries, in the sheet's order."""
        column_of = matched([each.name for each in self.entries], names)
        return {column_of[each.name]: each for each in self.entries if each.name in column_of}


def read_system(cells: Cells, grade_names: list[str]) -> SystemSheet:
    """Read a system. If `grade_names` are its own grades' names, they settle their order."""
    layout = find_layout(cells)
    grades = [layout.titles[column] for column in layout.grades]
    if grades and not (2 <= len(grades) <= MOST_GRADES and all(grades) and len(set(grades)) == len(grades)):
        fault = say(
            "After the indicators' names, the header must name 2 to {most} different grades. It has {names}.",
            most=MOST_GRADES,
            names=listing(grades),
        )
        raise InputError(fault, FIELD)
    order, unsure = _safest_first(grades, grade_names)
    layout = replace(layout, grades=[layout.grades[grades.index(name)] for name in order])
    entries = _entries(layout)
    agreeing = [_agrees(each) for each in entries if each.limits and len(each.limits.signs) == 1 and each.direction]
    if unsure and agreeing and not any(agreeing):
        layout = replace(layout, grades=layout.grades[::-1])
        entries = _entries(layout)
    for each in entries:
        if not _agrees(each):
            fault = say(
                "The limits of '{name}' run against its direction, {direction}. Correct one of them, "
                "or give the grades from the safest as grade_names.",
                name=each.name,
                direction=each.direction,
            )
            raise InputError(fault, FIELD)
    return SystemSheet(entries, [layout.titles[column] for column in layout.grades], unsure and not agreeing)


def _safest_first(grades: list[str], given: list[str]) -> tuple[list[str], bool]:
    if sorted(given) == sorted(grades):
        return given, False
    order = natural_order(grades, graded=True)
    is_told = order and not order.ambiguous and number_in(grades[0]) is None
    return (order.grades, False) if order and is_told and order.grades in (grades, grades[::-1]) else (grades, True)


def _agrees(entry: Entry) -> bool:
    trend = Direction.parse(entry.direction or "auto").trend
    return not (trend and entry.limits) or entry.limits.signs == [trend]


def _entries(layout: Layout) -> list[Entry]:
    entries, weights, above = [], [], dict[int, str | None]()
    for number, row in layout.rows.items():
        row = _under_merged_cells(layout, row, above)
        name = row[layout.levels[-1]]
        if name is None and any(row[column] for column in layout.grades):
            fault = say(
                "Indicator system, row {row} has limits but no indicator's name. "
                "Keep one named row for each indicator, with the limits that apply.",
                row=number,
            )
            raise InputError(fault, FIELD)
        if name is None or re.fullmatch(r"total|sum|合计|总计", plain(name)):
            continue
        try:
            entries.append(_entry(layout, row))
            weights.append([_weight(layout, row, level) for level in layout.levels])
        except InputError as error:
            place = say("Indicator system, row {row} ('{name}'): {fault}", row=number, name=name, fault=error.message)
            raise InputError(place, FIELD) from None
    if not entries:
        raise InputError(say("The indicator system needs a header, and a row for each indicator."), FIELD)
    if repeated := [name for name, count in Counter(each.name for each in entries).items() if count > 1]:
        raise InputError(say("The indicator system lists {names} twice. Keep one row.", names=listing(repeated)), FIELD)
    return _without_goal(_weighted(entries, weights))


def _under_merged_cells(layout: Layout, row: Row, above: dict[int, str | None]) -> Row:
    """Fill in the criteria and their weights from the rows above, which `above` remembers."""
    row, has_changed = list(row), False
    for level in layout.levels[:-1]:
        has_changed |= row[level] not in (None, above.get(level))
        for column in (level, layout.weights.get(level, level)):
            row[column] = above[column] = row[column] or (None if has_changed else above.get(column))
    return row


def _entry(layout: Layout, row: Row) -> Entry:
    *path, name = [_TRAILING_WEIGHT.sub("", row[level] or "") for level in layout.levels]
    sign = layout.cell(row, "sign") or "".join(_TRAILING_SIGN.findall(name))
    direction = _direction(layout.cell(row, "direction"), has_limits=bool(layout.grades))
    written = [row[column] for column in layout.grades]
    categories, limits, cells = as_list(layout.cell(row, "categories")) or None, None, list[str]()
    if _are_categories(written):
        pairs = pairwise([None, *written])
        cells = [cell if cell and cell != before and not _is_dash(cell) else "" for before, cell in pairs]
        categories, direction = [name for cell in cells for name in _listed(cell)], None
    elif written:
        cells = _repeating(written, sign)
        limits = Limits.of(list(map(_spans, cells)), Direction.parse(direction or "auto").trend)
    if repeated := [each for each, count in Counter(categories or []).items() if count > 1]:
        raise InputError(say("It lists {names} twice. Keep each category in one grade.", names=listing(repeated)))
    is_open = plain(layout.cell(row, "open") or "") in ("yes", "y", "true", "是")
    name = _TRAILING_SIGN.sub("", name)
    unit = as_unit(layout.cell(row, "unit") or "") or unit_of(name)
    return Entry(name, list(filter(None, path)), direction, cells, limits, categories, is_open, unit)


def categories_by_grade(entry: Entry) -> list[int]:
    """Count the categories that each of an entry's cells names."""
    return [len(_listed(cell)) for cell in entry.cells]


def _listed(cell: str) -> list[str]:
    return [name.strip() for name in re.split(r"[,，、;；]|或| or ", cell) if name.strip()]


def _is_dash(cell: str) -> bool:
    return not plain(cell).strip("-—–/")


def _are_categories(written: Row) -> bool:
    filled = [cell for cell in written if cell and not _is_dash(cell)]
    return len(filled) > 1 and not any(spans_in(cell) or _LIKE_A_LIMIT.match(plain(cell)) for cell in filled)


def _repeating(written: Row, sign: str) -> list[str]:
    """A blank repeats the limit before it, as a merged cell does. `sign` is that of the row's bare numbers."""
    cells: list[str] = []
    for cell in written:
        if cell is not None and not is_missing(cell) and not _is_dash(cell):
            cells.append(sign + cell if number_in(cell) is not None else cell)
        elif cells:
            cells.append(cells[-1])
        else:
            raise InputError(say("Its safest grade has no limit. Give one."))
    return cells


def _spans(cell: str) -> list[Span]:
    if spans := spans_in(cell):
        return spans
    fault = say(
        "'{cell}' is not a limit. Write it as ≤0.15, >1200, 60~70 or [60, 70), in the numbers that the table has.",
        cell=cell,
    )
    raise InputError(fault)


def _direction(cell: str | None, has_limits: bool) -> str | None:
    if cell is None:
        return None
    for direction, words in _DIRECTIONS.items():
        if words.fullmatch(plain(cell)):
            return direction
    if plain(cell).startswith(("near", "away")):
        Direction.parse(plain(cell))
        return plain(cell)
    if has_limits:
        return None  # Words such as "positive" may be of risk or of safety, but the limits tell.
    raise InputError(
        say(
            "'{cell}' does not say where it is riskiest. Write higher (or {cost}) if high values are risky, "
            "lower (or {benefit}) if low ones are, near 7, or away 6.5..8.5.",
            cell=cell,
            cost="成本型",
            benefit="效益型",
        )
    )


def _weight(layout: Layout, row: Row, level: int) -> float | None:
    if level in layout.weights and (cell := row[layout.weights[level]]):
        weight = number_in(cell)
        if weight is None or weight < 0:
            raise InputError(say("The weight '{cell}' must be a number that is not below 0.", cell=cell))
        return weight
    in_brackets = _TRAILING_WEIGHT.search(row[level] or "")
    return number_in(in_brackets[1]) if in_brackets else None


def _weighted(entries: list[Entry], by_level: list[list[float | None]]) -> list[Entry]:
    """Give each indicator its share of the whole."""
    given = np.array(by_level, float)
    if np.isnan(given).all():
        return entries
    stated = ~np.isnan(given[:, -1])
    if stated.any() and not stated.all():
        absent = listing(each.name for each, has in zip(entries, stated, strict=True) if not has)
        raise InputError(say("There is no weight for {names}. Give one, or 0.", names=absent), FIELD)
    if np.isnan(given[:, :-1]).all():
        weights = given[:, -1]
    else:
        paths = [[*each.path, each.name] for each in entries]
        own = [[*row[: len(each.path)], row[-1]] for each, row in zip(entries, given.tolist(), strict=True)]
        weights = down_the_levels(paths, own, FIELD)
    return [replace(each, weight=float(weight)) for each, weight in zip(entries, weights, strict=True)]


def _without_goal(entries: list[Entry]) -> list[Entry]:
    """Drop a top level that all indicators share."""
    while all(each.path for each in entries) and len({each.path[0] for each in entries}) == 1:
        entries = [replace(each, path=each.path[1:]) for each in entries]
    return entries
