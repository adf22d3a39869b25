"""Which of a table's columns a job learns from, and the directions that they have."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.directions import Direction, directions_by_name
from riskmill.core.errors import InputError
from riskmill.core.jobs.spec import JobSpec
from riskmill.core.methods import Method
from riskmill.core.methods.contract import Named
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import Table
from riskmill.core.tables.values import category_codes
from riskmill.core.weighting.columns import chosen_of_sheet, constant_scores, named_by_sheet
from riskmill.core.weighting.settings import Weighing
from riskmill.core.weighting.sheet import SystemSheet


@dataclass(frozen=True)
class Columns:
    """The indicators for all of the table's rows, their directions, and notices on what was set aside."""

    frame: pd.DataFrame
    directions: dict[str, str]
    notices: list[str] = field(default_factory=list)


def choose_columns(table: Table, spec: JobSpec, method: Method[Any], settings: BaseModel) -> Columns:
    """Take the columns that the settings name, or else those that the job does, or else all that suit."""
    if named := method.columns(settings):
        return _named_by_settings(table, spec, method, named)
    grading = (
        settings if isinstance(settings, Weighing) and (spec.target is None or not method.takes_categories) else None
    )
    unordered: list[str] = []
    names = spec.indicators
    if names is None:
        taken = (spec.target, spec.validation.group, spec.period, spec.rater)
        constant = constant_scores(table, grading) if grading else []
        usable = [each.name for each in table.columns if each.role == "indicator" or each.name in constant]
        names = [name for name in usable if name not in taken]
        if spec.target is None or not method.takes_categories:
            unordered = [name for name in names if _only_names_rows(table, spec, name)]
    names = [name for name in names if name not in unordered]
    if grading and grading.sheet:
        return _named_by_sheet(table, spec, method, grading.sheet, names)
    frame = table.frame[_checked(table, spec, names)]
    notice = say(
        "Kept as labels, since their categories have no order: {names}. To use one, give the order of its grades.",
        names=listing(unordered),
    )
    return Columns(frame, _directions(frame, spec, method), [notice] if unordered else [])


def _only_names_rows(table: Table, spec: JobSpec, name: str) -> bool:
    """Say whether a column of categories, such as places, has no order and nobody has asked for it."""
    asked_for = name in table.reading.roles or (not isinstance(spec.directions, str) and name in spec.directions)
    column = table.column(name)
    return column.kind == "category" and not column.problem and not asked_for


def _checked(table: Table, spec: JobSpec, names: list[str], as_written: Collection[str] = ()) -> list[str]:
    if spec.target in names:
        raise InputError(say("'{name}' is the target. Take it out of the indicators.", name=spec.target), "indicators")
    if not names:
        raise InputError(say("There is no indicator to learn from. Choose at least one column."), "indicators")
    for name in names:
        check = table.column if name in as_written else table.usable
        check(name, "indicators")
    return list(dict.fromkeys(names))


def _named_by_settings(table: Table, spec: JobSpec, method: Method[Any], named: list[Named]) -> Columns:
    """Take the columns as the settings describe them. With a band, a label is not the column's own name."""
    stated = directions_by_name(spec.directions, table.frame)
    column_of = {Direction.parse(words).label(name): name for name, words in stated.items()}
    described = {column_of.get(each.label, each.name or each.label): each for each in named}
    orders = {name: order for name, each in described.items() if (order := _order(table, spec, name, each))}
    empty = [
        name
        for name, each in described.items()
        if each.may_be_empty and table.column(name, "indicators").kind == "empty"
    ]
    frame = _in_orders(table, spec, list(described), orders, empty)
    frame[[name for name in empty if name not in orders]] = np.nan
    directions = _directions(frame, spec, method)
    for name, each in described.items():
        if each.direction and stated[name] == "auto":
            directions[name] = each.direction
    return Columns(frame, directions)


def _named_by_sheet(
    table: Table, spec: JobSpec, method: Method[Any], sheet: SystemSheet, offered: list[str]
) -> Columns:
    """Take the columns of an indicator system, unless the job names its own, with its directions and categories."""
    entries, notices = chosen_of_sheet(sheet, offered) if spec.indicators else named_by_sheet(sheet, table, offered)
    orders = {name: entry.categories for name, entry in entries.items() if entry.categories}
    frame = _in_orders(table, spec, offered if spec.indicators else list(entries), orders)
    for name, order in orders.items():
        written = table.written(name)
        for row in frame.index[frame[name].isna() & table.frame[name].notna()][:1]:
            fault = say(
                "Row {row}: '{cell}' is none of the categories that the indicator system gives '{name}': {order}.",
                row=row,
                cell=written[row],
                name=name,
                order=listing(order),
            )
            raise InputError(fault, "params.system")
    directions = _directions(frame, spec, method)
    unstated = [name for name, entry in entries.items() if entry.direction and directions[name] == "auto"]
    return Columns(frame, directions | {name: str(entries[name].direction) for name in unstated}, notices)


def _in_orders(
    table: Table, spec: JobSpec, names: list[str], orders: dict[str, list[str]], empty: Collection[str] = ()
) -> pd.DataFrame:
    """Return the named columns, reading those that have `orders` as these categories."""
    frame = table.frame[_checked(table, spec, names, as_written=[*orders, *empty])]
    for name, order in orders.items():
        positions = np.nan_to_num(category_codes(table.written(name), order), nan=-1).astype(int)
        frame[name] = pd.Categorical.from_codes(positions, order, ordered=True)
    return frame


def _order(table: Table, spec: JobSpec, name: str, described: Named) -> list[str] | None:
    """Return the order that the settings give a column's categories. Failing that, a target will order them."""
    if described.categories or spec.target or table.column(name, "indicators").kind not in ("category", "text"):
        return described.categories
    if described.mentioned is None:
        raise InputError(
            say(
                "The rules lie between categories of '{name}', and do not list them in order. "
                "Download the rules again, or give the order of its grades.",
                name=name,
            ),
            "indicators",
        )
    return described.mentioned


def _directions(frame: pd.DataFrame, spec: JobSpec, method: Method[Any]) -> dict[str, str]:
    directions = directions_by_name(spec.directions, frame)
    for (name, words), dtype in zip(directions.items(), frame.dtypes, strict=True):
        if words != "auto" and not method.takes_directions:
            raise InputError(
                say("{method} cannot honour a direction. Leave the directions out.", method=method.name), "directions"
            )
        is_unordered = isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered
        if is_unordered and words not in ("auto", "free"):
            directions[name] = "auto"  # One word for all does not speak of categories with no order.
            if not isinstance(spec.directions, str) and name in spec.directions:
                raise InputError(
                    say(
                        "The categories of '{name}' have no order, so it cannot be riskiest when {words}. "
                        "Give their order, or make its direction free.",
                        name=name,
                        words=words,
                    ),
                    "directions",
                )
    return directions
