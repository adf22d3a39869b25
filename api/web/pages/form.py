"""The job form: its fields as text, to and from a job's specification.

A column's fields are numbered by its position, since its name may be any text.
"""

import csv
import io
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import combinations
from typing import Any

from werkzeug.datastructures import FileStorage

from riskmill.api.web.limits import content_of
from riskmill.core.data.directions import Direction
from riskmill.core.data.tally import votes_in
from riskmill.core.data.votes import Votes
from riskmill.core.errors import InputError, parse
from riskmill.core.jobs import JobSpec
from riskmill.core.methods import Method
from riskmill.core.methods.settings_text import Setting, describe, json_or_text, typed
from riskmill.core.result.messages import say
from riskmill.core.tables import Column, Reading, Table, words
from riskmill.core.tables.values import number_in, plain
from riskmill.core.tables.vote_columns import find_votes
from riskmill.core.weighting.settings import Weighing

Values = dict[str, str]
WITH_COLUMNS = ("role.", "direction.", "band.", "grades.", "no_target")
"""The fields of the step Columns. All others belong to the step Run."""
MOST_IN_PAIRS = 15
ABOUT_TARGET = [field for field in describe(JobSpec) if field.name in ("target_kind", "miss_cost")]
ABOUT_ROWS = [field for field in describe(JobSpec) if field.name in ("period", "rater")]
CORRECTIONS = [field for field in describe(Reading) if field.name not in ("roles", "grades")]


def shown_order(column: Column) -> str:
    return typed(column.categories) if column.kind == "grade" and not column.ambiguous else ""


def wants_target(method: Method[Any]) -> bool:
    """Say whether a method is meant to be given a target, though it may do without."""
    return bool(method.example and ("target" in method.example.job or method.label))


def basic_settings(method: Method[Any], has_target: bool) -> list[Setting]:
    """Return the settings to show unfolded: of a method that can both learn and assess, only those that apply."""
    basic = [setting for setting in describe(method.settings) if setting.basic]
    if method.situations[0] != "outcomes" or not issubclass(method.settings, Weighing):
        return basic
    return [setting for setting in basic if (setting.name in Weighing.model_fields) != has_target]


def suggested(table: Table, method: Method[Any]) -> Values:
    """Fill in the roles, with a target only if the method is meant for one and a column is plainly that."""
    values: Values = {f"role.{position}": column.role for position, column in enumerate(table.columns)}
    usable = {position: column for position, column in enumerate(table.columns) if column.role == "indicator"}
    named = [position for position, column in usable.items() if _is_named_as_a_target(column.name)]
    if wants_target(method) and len(named) == 1 and len(usable) > 1 and not votes_of(values, table, method):
        values[f"role.{named[0]}"] = "target"
    return values


def _is_named_as_a_target(name: str) -> bool:
    return bool(words.TARGET.fullmatch(re.sub(r" ?\(.*\)$", "", plain(name))))


def from_spec(spec: JobSpec, table: Table, method: Method[Any]) -> Values:
    """Fill in the form as it would have been for an earlier job."""
    values = {f"validation.{name}": typed(value) for name, value in spec.validation} | {"seed": str(spec.seed)}
    values |= {field.name: typed(getattr(spec, field.name)) for field in ABOUT_TARGET + ABOUT_ROWS}
    values["no_target"] = "" if spec.target else "true"
    directions = {"*": spec.directions} if isinstance(spec.directions, str) else spec.directions
    positions = {column.name: position for position, column in enumerate(table.columns)}
    for position, column in enumerate(table.columns):
        used = column.role == "indicator" if spec.indicators is None else column.name in spec.indicators
        role = "indicator" if used else column.role.replace("indicator", "ignore")
        word = directions.get(column.name, directions.get("*", "auto")).strip().lower()
        band = Direction.parse(word).band
        values[f"role.{position}"] = "target" if column.name == spec.target else role
        values[f"direction.{position}"] = word[:4] if band else word
        values[f"band.{position}"] = "..".join(map(typed, dict.fromkeys(band or ())))
    if spec.indicators is not None and votes_of(values, table, method):
        values["as_columns"] = "true"
    offered = {name: position for position, name in indicators_of(values, table, method).items()}
    indicators, positions = list(offered), positions | offered
    params = parse(method.settings, spec.params).model_dump(mode="json")
    for setting in describe(method.settings):
        name, value = f"params.{setting.name}", params[setting.name]
        if setting.input == "by-indicator" and not isinstance(value, str):
            by_name = dict(zip(indicators, value, strict=False)) if isinstance(value, list) else value
            own = {f"#{n}": positions[each] for n, each in enumerate(indicators)} | positions
            values |= {name if key == "*" else f"{name}.{own[key]}": typed(each) for key, each in by_name.items()}
        elif setting.input == "pairwise" and _came_from_the_grid(value, len(indicators)):
            pairs = combinations(enumerate(offered.values()), 2)
            values |= {f"{name}.{a}.{b}": value[row][column] for (row, a), (column, b) in pairs}
        elif setting.takes_file:
            values[name] = _pasted(value or [])
        else:
            values[name] = json.dumps(value) if setting.input == "none" else typed(value)
    return values


def _came_from_the_grid(cells: list[list[str | None]] | None, size: int) -> bool:
    """Recognise one matrix of this size with no names, whose upper triangle says it all."""
    if not cells or size > MOST_IN_PAIRS or [len(row) for row in cells] != [size] * size:
        return False
    return all(bool(cell) == (a <= b) for a, row in enumerate(cells) for b, cell in enumerate(row))


def take_files(values: Values, files: Mapping[str, FileStorage], method: Method[Any]) -> None:
    """Turn each uploaded setting into pasted cells, so that it survives an error."""
    for setting in describe(method.settings):
        if file := files.get(f"params.{setting.name}"):
            try:
                values[f"params.{setting.name}"] = _pasted(setting.read(content_of(file)))
            except InputError as error:
                raise InputError(error.message, f"params.{setting.name}") from None


def _pasted(cells: list[list[str | None]]) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(cells)
    return text.getvalue()


def with_grades(values: Values, table: Table, before: Reading) -> Reading:
    """Add the orders of grades that were typed to a reading."""
    grades: dict[str, Any] = dict(before.grades)
    for position, column in enumerate(table.columns):
        order = values.get(f"grades.{position}", shown_order(column)).strip()
        if order != shown_order(column):
            grades[column.name] = order
    return parse(Reading, before.model_dump() | {"grades": {name: order for name, order in grades.items() if order}})


def with_role(values: Values, table: Table, role: str) -> dict[int, str]:
    """Return the names of the columns in a role, by position."""
    return {n: column.name for n, column in enumerate(table.columns) if values.get(f"role.{n}", column.role) == role}


def votes_of(values: Values, table: Table, method: Method[Any]) -> Votes | None:
    """Return the votes that the table holds, if the job will read it so. The columns' roles then play no part."""
    if not method.takes_votes or values.get("as_columns") or with_role(values, table, "target"):
        return None
    with suppress(InputError):  # The job will name the fault.
        columns = find_votes(table, values.get("period") or None)
        return votes_in(table, columns) if columns else None
    return None


def indicators_of(values: Values, table: Table, method: Method[Any]) -> dict[int, str]:
    """Return the indicators by the number of their fields."""
    if votes := votes_of(values, table, method):
        return dict(enumerate(votes.indicators))
    return {n: name for n, name in with_role(values, table, "indicator").items() if name not in _set_aside(values)}


def _set_aside(values: Values) -> list[str | None]:
    return [values.get(name) for name in ("validation.group", "period", "rater")]


def to_spec(values: Values, table: Table, method: Method[Any]) -> JobSpec:
    """Read the form. A field that is blank, or left at its default, is left out."""
    targets, indicators = list(with_role(values, table, "target").values()), indicators_of(values, table, method)
    if len(targets) > 1:
        raise InputError(
            say(
                "A job has one target. Give '{first}' or '{second}' another role.", first=targets[0], second=targets[1]
            ),
            "target",
        )
    validation = {
        name: values[f"validation.{name}"]
        for name in ("folds", "group", "ordered", "test")
        if values.get(f"validation.{name}")
    }
    has_votes, directions = votes_of(values, table, method) is not None, {}
    for position, name in () if has_votes else indicators.items():
        word, band = values.get(f"direction.{position}", "auto"), values.get(f"band.{position}", "").strip()
        if word != "auto" and method.takes_directions:
            directions[name] = _around(word, band, f"band.{position}") if word in ("near", "away") else word
    params = {setting.name: _param(setting, values, indicators) for setting in describe(method.settings)}
    usual = [c.name for c in table.columns if c.role == "indicator" and c.name not in (*targets, *_set_aside(values))]
    are_usual = usual == list(indicators.values()) and not values.get("as_columns")
    fields = {
        "method": method.name,
        "target": targets[0] if targets else None,
        "indicators": None if has_votes or are_usual else list(indicators.values()),
        "directions": directions or "auto",
        "params": {name: value for name, value in params.items() if value},
        "validation": validation,
        "seed": values.get("seed") or 0,
        **{field.name: values[field.name] for field in ABOUT_TARGET + ABOUT_ROWS if values.get(field.name, "").strip()},
    }
    return parse(JobSpec, fields)


def _around(word: str, band: str, field: str) -> str:
    try:
        Direction.parse(f"{word} {band}")
    except InputError:
        raise InputError(say("Give a value or a band, such as 7 or 6.5-8.5."), field) from None
    return f"{word} {band}"


def _param(setting: Setting, values: Values, indicators: dict[int, str]) -> Any:
    name = f"params.{setting.name}"
    text = values.get(name, "") if values.get(name, "").strip() not in ("", setting.default) else ""
    if setting.input == "by-indicator":
        each = {
            column: values[f"{name}.{n}"] for n, column in indicators.items() if values.get(f"{name}.{n}", "").strip()
        }
        if each and text and not setting.schema.get("x-common"):
            raise InputError(say("Choose either {text} or a number for each indicator.", text=text), name)
        return ({"*": text} if text else {}) | each if each else text
    if (
        setting.input == "pairwise"
        and len(indicators) <= MOST_IN_PAIRS
        and (matrix := _matrix(name, values, indicators))
    ):
        if text:
            raise InputError(say("There are judgements both in pairs and as cells. Clear one of the two."), name)
        return matrix
    if setting.input == "none" and text:
        return json_or_text(text)
    return text if setting.takes_file else text.strip()


def _matrix(name: str, values: Values, indicators: dict[int, str]) -> list[list[str | None]]:
    """Return the judgements that were typed in pairs, if any were. A blank is 1."""
    upper = {(a, b): values.get(f"{name}.{a}.{b}", "").strip() for a, b in combinations(indicators, 2)}
    for (a, b), cell in upper.items():
        if cell and not (number_in(cell) or 0) > 0:
            fault = say(
                "'{first}' against '{second}' is '{cell}'. Give a positive number such as 3 or 1/3.",
                first=indicators[a],
                second=indicators[b],
                cell=cell,
            )
            raise InputError(fault, f"{name}.{a}.{b}")
    if not any(upper.values()):
        return []
    return [[upper.get((a, b)) or ("1" if a <= b else None) for b in indicators] for a in indicators]


def with_choices(setting: Setting, choices: list[str]) -> Setting:
    return replace(setting, choices=["", *choices])
