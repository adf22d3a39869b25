"""Several rule bases in one table, and back. A column `base` says which one each row belongs to.

The bases may share one header, or stand in blocks with a header each. Each is read as `spreadsheet` reads a single one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from riskmill.core.brb import spreadsheet
from riskmill.core.brb.layers import Layer, Layers, TangleError, from_the_bottom
from riskmill.core.brb.rules import Rules
from riskmill.core.brb.single import SingleBase
from riskmill.core.brb.spreadsheet import FIELD, is_belief
from riskmill.core.data.indicator import Indicator
from riskmill.core.errors import InputError
from riskmill.core.methods.contract import Named
from riskmill.core.result import Sheet
from riskmill.core.result.facts import input_key
from riskmill.core.result.messages import listing, say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.values import plain

_BASE = ("base", "criterion", "规则库", "子规则库", "准则")
_OWN = ["rule", "weight", "connective"]


def from_cells(
    cells: Cells,
    terms: Mapping[str, Mapping[str, float]],
    connective: str | None,
    categories: Mapping[str, list[str] | None] = {},
) -> Rules | Layers:
    """Read a table of one base, or of several."""
    tables = _split(cells)
    if len(tables) == 1:
        (only,) = tables.values()
        return spreadsheet.from_cells(only, terms, connective, categories)
    criteria = {name: spreadsheet.grade_names(tables[name]) for name in _order(tables)[:-1]}
    layers = []
    for name, table in tables.items():
        below = {each: criteria[each] for each in _labels(table) if each in criteria}
        _check_grades(table, below)
        try:
            rules = spreadsheet.from_cells(table, terms, connective, {**categories, **below})
        except InputError as error:
            raise InputError(say("In the base '{name}': {fault}", name=name, fault=error.message), FIELD) from None
        rules.grades = criteria.get(name, rules.grades)
        for each, grades in below.items():
            named = rules.conditions()[:, rules.indicators.index(each)]
            if unnamed := [float(position) for position in range(len(grades)) if position not in named]:
                rules.other_references[each] = unnamed
        layers.append(Layer(name=name, rules=SingleBase(**dict(rules))))
    return Layers(indicators=[each.label for each in named_indicators(cells)], layers=layers)


def top(cells: Cells) -> Cells:
    """Return the table of the base that concludes on the target."""
    tables = _split(cells)
    return tables[_order(tables)[-1]]


def named_indicators(cells: Cells) -> list[Named]:
    """Return the indicators that are no criteria, with all that any base says of them."""
    tables, named = _split(cells), dict[str, Named]()
    _order(tables)  # A misspelled criterion is not to be looked for among the columns.
    for each in (each for table in tables.values() for each in spreadsheet.named_indicators(table)):
        first = named.setdefault(each.label, each)
        mentioned = first.mentioned and each.mentioned and list(dict.fromkeys(first.mentioned + each.mentioned))
        named[each.label] = replace(first, categories=first.categories or each.categories, mentioned=mentioned)
    return [each for each in named.values() if each.label not in tables]


def to_sheet(base: Layers, indicators: Sequence[Indicator] = ()) -> Sheet:
    """Write all bases under one header. Those with the same grades share their columns of beliefs."""
    labels = [*base.indicators, *base.order[:-1]]
    scales = list(dict.fromkeys(tuple(rules.grade_names()) for rules in base.bases.values()))
    beliefs = [(scale, grade) for scale in scales for grade in scale]
    rows: list[list[Any]] = []
    for name, rules in base.bases.items():
        sheet, scale = spreadsheet.to_sheet(rules, base.described(name, indicators)), tuple(rules.grade_names())
        for kind, weight, connective, *rest in sheet.rows:
            conditions = dict(zip(rules.indicators, rest, strict=False))
            if str(kind).startswith(("category", "reference")):  # A criterion's own base lists its grades.
                conditions = {each: cell for each, cell in conditions.items() if each in base.indicators}
            believed = {(scale, grade): cell for grade, cell in zip(scale, rest[-len(scale) :], strict=True)}
            cells = [*map(conditions.get, labels), *map(believed.get, beliefs)]
            number = kind if isinstance(kind, str) else int(kind or 0) + base.first_rules[name] - 1
            if any(cell is not None for cell in cells):
                rows.append([name, number, weight, connective, *cells])
    return Sheet(
        key=sheet.key,
        title=sheet.title,
        detail=True,
        keys=["base", *_OWN, *map(input_key, labels), *(f"belief_{n}" for n, _ in enumerate(beliefs, 1))],
        columns=["base", *_OWN, *map(str, labels), *(f"belief in {grade}" for _, grade in beliefs)],
        rows=rows,
        note=sheet.note,
    )


def _split(cells: Cells) -> dict[str, Cells]:
    """Return each base's own table by its name. Rows keep their places."""
    headers = {n: column for n, row in enumerate(cells) if (column := _base_column(row)) is not None}
    if not _is_layered(cells, headers):
        return {"": cells}
    tables: dict[str, Cells] = {}
    for (header, column), end in zip(headers.items(), [*list(headers)[1:], len(cells)], strict=True):
        block = _rows_by_base(cells, range(header + 1, end), column)
        for name, rows in block.items():
            if name in tables:
                fault = say(
                    "Rules, row {place}: the base '{name}' is also under an earlier header. Keep its rules together.",
                    place=rows[0] + 1,
                    name=name,
                )
                raise InputError(fault, FIELD)
            kept = [
                i
                for i, label in enumerate(cells[header])
                if i != column and (any(cells[n][i] for n in rows) or (len(block) == 1 and is_belief(label)))
            ]
            if sum(is_belief(cells[header][i]) for i in kept) < 2:
                fault = say(
                    "Rules, row {place}: the base '{name}' needs two grades. Write 0 under those that it has.",
                    place=rows[0] + 1,
                    name=name,
                )
                raise InputError(fault, FIELD)
            own = {header, *rows}
            tables[name] = [[row[i] if n in own else None for i in kept] for n, row in enumerate(cells)]
    return tables or {"": cells}


def _base_column(row: list[str | None]) -> int | None:
    """Return where a header names the base, or None for any other row."""
    if sum(map(is_belief, row)) < 2:
        return None
    return next((column for column, label in enumerate(row) if plain(label or "") in _BASE), None)


def _is_layered(cells: Cells, headers: Mapping[int, int]) -> bool:
    """Tell a column of bases from an indicator that is called so, whose cells name no column and follow `rule`."""
    if len(headers) != 1:
        return bool(headers)
    ((header, column),) = headers.items()
    labels = cells[header]
    leads = any(plain(label or "") in ("rule", "规则") for label in labels[column:])
    return leads or any(row[column] and row[column] in labels for row in cells[header + 1 :])


def _rows_by_base(cells: Cells, block: range, column: int) -> dict[str, list[int]]:
    """Group a block's rows. A blank continues the base above it, as under a merged cell."""
    rows, name = dict[str, list[int]](), None
    for n in block:
        name = cells[n][column] or name
        if sum(map(bool, cells[n])) - bool(cells[n][column]) < 2:
            continue
        if name is None:
            raise InputError(say("Rules, row {place}: the rule names no base. Fill that cell.", place=n + 1), FIELD)
        rows.setdefault(name, []).append(n)
    return rows


def _labels(table: Cells) -> list[str]:
    return [each.label for each in spreadsheet.named_indicators(table)]


def _order(tables: Mapping[str, Cells]) -> list[str]:
    try:
        return from_the_bottom({name: _labels(table) for name, table in tables.items()})
    except TangleError as error:
        _, first_rule, *_ = (place for place, row in enumerate(tables[error.names[0]], 1) if any(row))
        raise InputError(say("Rules, row {place}: {fault}", place=first_rule, fault=error.fault), FIELD) from None


def _check_grades(table: Cells, criteria: Mapping[str, list[str]]) -> None:
    for name, grades in criteria.items():
        for place, cell in spreadsheet.conditions_on(table, name):
            if cell not in grades:
                fault = say(
                    "Rules, row {place}, column '{name}': '{cell}' is not among that base's grades, {grades}. "
                    "Correct the cell, or write a belief in it, if only 0, in a rule of that base.",
                    place=place,
                    name=name,
                    cell=cell,
                    grades=listing(grades),
                )
                raise InputError(fault, FIELD)
