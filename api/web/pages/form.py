"""The job form: its fields as text, to and from a job's specification.

A column's fields are numbered by its position, since its name may be any text.
"""

import csv
import io
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from werkzeug.datastructures import FileStorage

from riskmill.api.settings_text import Setting, describe, json_or_text, typed
from riskmill.api.web.limits import content_of
from riskmill.core.data.directions import Direction
from riskmill.core.data.tally import votes_in
from riskmill.core.data.votes import Votes
from riskmill.core.errors import InputError, parse
from riskmill.core.jobs import JobSpec
from riskmill.core.methods import Method
from riskmill.core.result.messages import say
from riskmill.core.tables import Column, Reading, Table, words
from riskmill.core.tables.values import plain
from riskmill.core.tables.vote_columns import find_votes

Values = dict[str, str]
ABOUT_TARGET = [field for field in describe(JobSpec) if field.name in ("target_kind", "miss_cost")]
ABOUT_ROWS = [field for field in describe(JobSpec) if field.name in ("period", "rater")]
CORRECTIONS = [field for field in describe(Reading) if field.name not in ("roles", "grades")]


def shown_order(column: Column) -> str:
    return typed(column.categories) if column.kind == "grade" and not column.ambiguous else ""


def suggested(table: Table, method: Method[Any]) -> Values:
    """Fill in the roles, with the likeliest target if the method has use for one."""
    values: Values = {f"role.{position}": column.role for position, column in enumerate(table.columns)}
    usable = {position: column for position, column in enumerate(table.columns) if column.role == "indicator"}
    named = [position for position, column in usable.items() if words.TARGET.fullmatch(plain(column.name))]
    likely = named or (list(usable) if method.needs_target(method.settings()) else [])
    if votes_of(values, table, method):
        return values
    if likely and len(usable) > 1 and method.example and ("target" in method.example.job or method.label):
        values[f"role.{likely[-1]}"] = "target"
    return values


def from_spec(spec: JobSpec, table: Table, method: Method[Any]) -> Values:
    """Fill in the form as it would have been for an earlier job."""
    values = {f"validation.{name}": typed(value) for name, value in spec.validation} | {"seed": str(spec.seed)}
    values |= {field.name: typed(getattr(spec, field.name)) for field in ABOUT_TARGET + ABOUT_ROWS}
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
        elif setting.takes_file:
            values[name] = _pasted(value or [])
        else:
            values[name] = json.dumps(value) if setting.input == "none" else typed(value)
    return values


def with_files(values: Values, files: Mapping[str, FileStorage], method: Method[Any]) -> Values:
    """Turn each uploaded setting into pasted cells, so that it survives an error."""
    for setting in describe(method.settings):
        if file := files.get(f"params.{setting.name}"):
            try:
                values[f"params.{setting.name}"] = _pasted(setting.read(content_of(file)))
            except InputError as error:
                raise InputError(error.message, f"params.{setting.name}") from None
    return values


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
        if word in ("near", "away") and not band:
            raise InputError(
                say("Give the value or band, such as 7 or 6.5..8.5, for '{name}'.", name=name), "directions"
            )
        if word != "auto" and method.takes_directions:
            directions[name] = f"{word} {band}" if word in ("near", "away") else word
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
    if setting.input == "pairwise" and not text:
        upper = {(a, b): values.get(f"{name}.{a}.{b}", "").strip() for a in indicators for b in indicators if a < b}
        return any(upper.values()) and [
            [upper.get((a, b)) or ("1" if a <= b else None) for b in indicators] for a in indicators
        ]
    if setting.input == "none" and text:
        return json_or_text(text)
    return text if setting.takes_file else text.strip()


def with_choices(setting: Setting, choices: list[str]) -> Setting:
    return replace(setting, choices=["", *choices])
