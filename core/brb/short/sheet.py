"""Short rules as a table that a person can read and edit, and back. The table is the whole model.

Each rule is a row, with a column for each indicator and then its beliefs or its effect. Named rows follow.
"""

import re
from itertools import zip_longest
from typing import Any

import numpy as np
from pydantic import ValidationError

from riskmill.core.brb.short import words
from riskmill.core.brb.short.rules import Condition, Reading, ShortRule, ShortRules
from riskmill.core.errors import InputError, invalid
from riskmill.core.methods.contract import Named
from riskmill.core.result import Sheet
from riskmill.core.result.facts import input_key
from riskmill.core.result.messages import say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.grid import text
from riskmill.core.tables.values import category_of_each, number_in, plain

FIELD = "params.rule_base"
_FIRST_COLUMNS = 2
_RAMP = re.compile(r"from (.+?) to (.+?)(?: and (?=from .+ to )|$)", re.IGNORECASE)
_ONE_OF = re.compile(r"one of ", re.IGNORECASE)
_LOGIC = re.compile(r"(not|.*\b(and|or))", re.IGNORECASE)
_HAS_A_MARK = re.compile(r"\||^#\d+$|\b(from|to|and)\b", re.IGNORECASE)
_DISTANCE = re.compile(r"distance of (.+) from [-+\d.e]+")
_NAMED_ROWS = ("otherwise", "usual", "lowest", "highest", "utility", "if blank", "direction")


def to_sheet(base: ShortRules) -> Sheet:
    """Write the rules at full precision."""
    no_conditions, no_conclusion = [None] * len(base.readings), [None] * len(base.otherwise)
    rows: list[list[Any]] = []
    for number, rule in enumerate(base.rules, 1):
        cells = {each.indicator: _written(each, base.readings[each.indicator]) for each in rule.conditions}
        rows.append([number, rule.rows, *map(cells.get, range(len(base.readings))), *rule.then])
    rows.append(["otherwise", None, *no_conditions, *base.otherwise])
    if base.grades:
        rows.append(["usual", None, *no_conditions, *base.usual])
        rows.append(["utility", None, *no_conditions, *base.utilities])
    for name, bound in zip(("lowest", "highest"), base.bounds or (), strict=False):
        rows.append([name, None, *no_conditions, bound])
    typical = [_spelled(each.typical, each) if each.categories else each.typical for each in base.readings]
    rows.append(["if blank", None, *typical, *no_conclusion])
    if any(bands := [each.direction for each in base.readings]):
        rows.append(["direction", None, *bands, *no_conclusion])
    listed = zip_longest(*(each.categories or () for each in base.readings))
    rows += [[f"category {number}", None, *names, *no_conclusion] for number, names in enumerate(listed, 1)]

    conclusions = {f"belief_{number}": f"belief in {grade}" for number, grade in enumerate(base.grades, 1)}
    # Plain text in every language, since these are what `from_cells` reads.
    columns = {"rule": "rule", "rows": "rows", **{input_key(name): str(name) for name in base.indicators}}
    return Sheet(
        key="rules",
        title=say("The rules as a sheet to edit"),
        detail=True,
        columns=columns | (conclusions or {"effect": "effect"}),
        rows=rows,
        note=say(
            "'from 300 to 500' is not met at 300, half met at 400 and fully met from 500 on. Edit this sheet and give "
            "it to a job as its rule base, to assess with it or to train from it."
        ),
    )


def _written(condition: Condition, reading: Reading) -> str:
    if condition.blank is not None:
        return "blank" if condition.blank else "not blank"
    if condition.among:
        return "one of " + " | ".join(_spelled(code, reading) for code in condition.among)
    ramps = " and ".join(
        f"from {_spelled(start, reading)} to {_spelled(end, reading)}" for start, end in condition.ramps
    )
    return f"{condition.term} {ramps}".strip()


def _spelled(value: float, reading: Reading) -> str:
    """Write a number, or a category: by its place, as #2, if its name could be misread."""
    if not reading.categories:
        return text(float(value)) or ""
    name = reading.categories[int(value)]
    return f"#{int(value) + 1}" if _HAS_A_MARK.search(name) else name


def is_short(cells: Cells) -> bool:
    """Tell a sheet of short rules from one of full rules."""
    return any(plain(row[0] or "") == "otherwise" for row in cells)


def named_indicators(cells: Cells) -> list[Named]:
    """Return the indicators that a sheet speaks of, with all that it says of them."""
    table, named = _Table(cells), []
    for column, label in table.indicators.items():
        direction, distance = table.cell("direction", column), _DISTANCE.fullmatch(label)
        named.append(Named(label, distance[1] if distance and direction else None, direction, table.categories(column)))
    return named


def from_cells(cells: Cells) -> ShortRules:
    table = _Table(cells)
    if not table.conclusion("otherwise"):
        raise InputError(say("Fill in the row 'otherwise' with the answer where no rule matches."), FIELD)
    try:
        readings = [table.reading(column) for column in table.indicators]
        rules = [table.rule(place, row, readings) for place, row in table.rules]
        utilities = table.conclusion("utility") or list(range(1, len(table.grades) + 1))
        bounds = [*(table.conclusion("lowest") or [-1e300]), *(table.conclusion("highest") or [1e300])]
        return ShortRules(
            readings=readings,
            rules=rules,
            otherwise=table.conclusion("otherwise"),
            grades=table.grades,
            usual=table.conclusion("usual") or table.conclusion("otherwise") if table.grades else [],
            utilities=utilities,
            bounds=None if table.grades or bounds == [-1e300, 1e300] else bounds,
        )
    except ValidationError as error:
        raise invalid(error, FIELD) from None


class _Table:
    """A sheet's columns by what they hold, and its rows with their places."""

    def __init__(self, cells: Cells) -> None:
        top = next((number for number, row in enumerate(cells) if plain(row[0] or "") == "rule"), None)
        header = [] if top is None else cells[top]
        named = {column: name for column, name in enumerate(header) if name}
        self._beliefs = {column: name[10:] for column, name in named.items() if plain(name).startswith("belief in ")}
        self._conclusions = list(self._beliefs) or [column for column in named if plain(named[column]) == "effect"][-1:]
        if top is None or not self._conclusions:
            fault = say("The rules need a header from 'rule' to 'effect', or to a 'belief in …' for each grade.")
            raise InputError(fault, FIELD)
        first = _FIRST_COLUMNS if plain(named.get(1, "")) == "rows" else 1
        self._has_rows = first == _FIRST_COLUMNS
        self.indicators = {column: name for column, name in named.items() if first <= column < self._conclusions[0]}
        self.grades = list(self._beliefs.values())

        rows = [(place, row) for place, row in enumerate(cells[top + 1 :], top + 2) if any(row[1:])]
        self._named = {plain(row[0] or ""): (place, row) for place, row in rows if plain(row[0] or "") in _NAMED_ROWS}
        self._categories = [row for _, row in rows if plain(row[0] or "").startswith("category")]
        others = [*(row for _, row in self._named.values()), *self._categories]
        self.rules = [(place, row) for place, row in rows if row not in others]

    def cell(self, name: str, column: int) -> str | None:
        return self._named[name][1][column] if name in self._named else None

    def categories(self, column: int) -> list[str] | None:
        return [name for row in self._categories if (name := row[column])] or None

    def conclusion(self, name: str) -> list[float]:
        if name not in self._named:
            return []
        place, row = self._named[name]
        values = self._conclusion(place, row)
        if self.grades and name in ("otherwise", "usual") and min(values) <= 0:
            fault = say("Rules, row {place}: '{name}' needs a belief above 0 in every grade.", place=place, name=name)
            raise InputError(fault, FIELD)
        return values

    def reading(self, column: int) -> Reading:
        name, direction = self.indicators[column], self.cell("direction", column)
        reading = Reading(name=name, typical=0, categories=self.categories(column), direction=direction)
        if (cell := self.cell("if blank", column)) is None:
            fault = say("The rules need a row 'if blank' that says what a blank '{name}' counts as.", name=name)
            raise InputError(fault, FIELD)
        return reading.model_copy(update={"typical": _value(cell, reading, self._named["if blank"][0])})

    def rule(self, place: int, row: list[str | None], readings: list[Reading]) -> ShortRule:
        cells = enumerate(row[column] for column in self.indicators)
        conditions = [_condition(cell, number, readings[number], place) for number, cell in cells if cell]
        if not conditions:
            raise InputError(
                say("Rules, row {place}: the rule has no condition. Add one, or remove it.", place=place), FIELD
            )
        rows = number_in(row[1]) if self._has_rows else None
        then = self._conclusion(place, row)
        if self.grades and (min(then) < 0 or not any(then)):
            fault = say("Rules, row {place}: give the rule a belief above 0, and none below.", place=place)
            raise InputError(fault, FIELD)
        return ShortRule(conditions=conditions, then=then, rows=max(int(rows or 0), 0))

    def _conclusion(self, place: int, row: list[str | None]) -> list[float]:
        names = [f"belief in {grade}" for grade in self.grades] or ["effect"]
        cells = [row[column] or "0" for column in self._conclusions]
        return [_value(cell, Reading(name=name, typical=0), place) for cell, name in zip(cells, names, strict=True)]


def _condition(cell: str, indicator: int, reading: Reading, place: int) -> Condition:
    if plain(cell) in ("blank", "not blank"):
        return Condition(indicator=indicator, blank=plain(cell) == "blank")
    one_of = _ONE_OF.match(cell)
    if not one_of and (matches := list(_RAMP.finditer(cell))):
        ramps = [(_value(match[1], reading, place), _value(match[2], reading, place)) for match in matches]
        term = cell[: matches[0].start()].strip()
        # A term is only a name, so the "not" of "not from 3 to 5" would have no effect.
        if all(start != end for start, end in ramps) and not _LOGIC.fullmatch(term):
            return Condition(indicator=indicator, term=words.true_term(term, ramps), ramps=ramps)
    elif reading.categories:
        names = cell[one_of.end() if one_of else 0 :].split("|")
        return Condition(indicator=indicator, among=[int(_value(name, reading, place)) for name in names])
    fault = say(
        "Rules, row {place}, column '{name}': '{cell}' is not a condition. Write one such as 'high from 300 to 500', "
        "'low from 20 to 10', 'one of clay | sand' or 'blank'.",
        place=place,
        name=reading.name,
        cell=cell,
    )
    raise InputError(fault, FIELD)


def _value(cell: str, reading: Reading, place: int) -> float:
    """Read a number, or a category as its position."""
    cell, categories = cell.strip(), reading.categories
    if not categories:
        value, remedy = number_in(cell), say("is not a number. Correct the cell.")
    else:
        by_place = {f"#{number}": name for number, name in enumerate(categories, 1)}
        name = by_place.get(cell) or category_of_each([cell], categories, {})[0]
        value = categories.index(name) if name else None
        remedy = say("is not among its categories. Correct the cell, or add a row for the category.")
    if value is None or not np.isfinite(value):
        where = {"place": place, "name": reading.name, "cell": cell}
        raise InputError(say("Rules, row {place}, column '{name}': '{cell}' {remedy}", remedy=remedy, **where), FIELD)
    return float(value)
