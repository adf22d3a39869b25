"""The rows that a job's method sees: one for each object and period, however the table holds them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.arrangement import Arrangement
from riskmill.core.data.pooling import pool, pooled_table
from riskmill.core.data.tally import tally, votes_in
from riskmill.core.errors import InputError
from riskmill.core.jobs.columns import Columns, choose_columns
from riskmill.core.jobs.spec import JobSpec
from riskmill.core.methods import Method
from riskmill.core.result.messages import counted, listing, say
from riskmill.core.tables import Table
from riskmill.core.tables.keys import key_of
from riskmill.core.tables.naming import RowNames
from riskmill.core.tables.objects import numbered_objects, object_columns
from riskmill.core.tables.vote_columns import VoteColumns, find_votes, named_as_grades

_WIDEST_HEADER = 40


@dataclass(frozen=True)
class Arranged:
    """A table of those rows, and its indicators. `responses` are the raters' own rows; `notes` are on the reading."""

    table: Table
    columns: Columns
    arrangement: Arrangement | None = None
    responses: pd.DataFrame | None = None
    notes: list[str] = field(default_factory=list)

    def row_names(self, target: str | None) -> Callable[[pd.Index], list[str]]:
        if self.arrangement and not self.arrangement.keys and len(self.table.frame) == 1:
            return _as_one_object
        own = self.arrangement or Arrangement()
        return RowNames(self.table, [*self.columns.frame, *filter(None, [target])], own.objects, own.period)


def _as_one_object(places: pd.Index) -> list[str]:
    return [say("the object")] * len(places)


def arrange(table: Table, spec: JobSpec, method: Method[Any], settings: BaseModel) -> Arranged:
    """Tally votes, pool raters and find a panel's objects, as the job asks."""
    _check_request(table, spec)
    if _may_be_votes(spec, method) and (found := find_votes(table, spec.period)):
        return _tallied(table, spec, found)
    if spec.rater is not None or spec.period is not None:
        return _grouped(_as_labels(table, numbered_objects(table)), spec, method, settings)
    columns = choose_columns(table, spec, method, settings)
    doubts = _nearly_votes(table) if _may_be_votes(spec, method) else []
    return Arranged(table, replace(columns, notices=columns.notices + doubts))


def _grouped(table: Table, spec: JobSpec, method: Method[Any], settings: BaseModel) -> Arranged:
    columns = choose_columns(table, spec, method, settings)
    # Given a target, a method may learn from the very category that names the objects.
    measured = [name for name in columns.frame if spec.target is None or table.column(name).kind != "category"]
    used = [*measured, *filter(None, [spec.target])]
    own = Arrangement(
        objects=object_columns(table, used, spec.rater, spec.period), period=spec.period, rater=spec.rater
    )
    groups, notes = own.groups(table), _notes(table, own)
    if columns.notices:  # The objects' column needs no order.
        columns = choose_columns(_as_labels(table, set(own.objects) - set(columns.frame)), spec, method, settings)
    if spec.rater is None:
        return Arranged(table, columns, own, notes=notes)
    scores = columns.frame
    grades = {name: scores[name].cat.categories.tolist() for name in scores.select_dtypes("category")}
    pooled = pool(scores, groups, grades, columns.directions).astype(scores.dtypes)
    shown = pooled_table(table, groups, own.keys, spec.rater, pooled)
    return Arranged(shown, replace(columns, frame=pooled), own, scores, notes)


def _may_be_votes(spec: JobSpec, method: Method[Any]) -> bool:
    return method.takes_votes and spec.target is None and spec.indicators is None


def _nearly_votes(table: Table) -> list[str]:
    """Warn of a table whose header names grades, since one mistyped count keeps it from being read as votes."""
    header = table.frame.iloc[:_WIDEST_HEADER, 0].dropna() if table.reading.transpose else table.frame.columns
    order = named_as_grades(list(map(str, header[:_WIDEST_HEADER])))
    if order is None:
        return []
    doubt = say(
        "{grades} were not read as votes by grade. If they are, each row's votes must add up to about the same.",
        grades=listing(order.grades),
    )
    return [doubt]


def _as_labels(table: Table, names: set[str]) -> Table:
    columns = [each.model_copy(update={"role": "label"}) if each.name in names else each for each in table.columns]
    return replace(table, columns=columns)


def _check_request(table: Table, spec: JobSpec) -> None:
    if spec.rater is not None and spec.target is not None:
        fault = say("Raters are pooled only without a target. Leave out one, or keep objects together by --group.")
        raise InputError(fault, "rater")
    taken = {"rater": [spec.period, *(spec.indicators or ())], "period": [spec.target]}
    for role, name in (("rater", spec.rater), ("period", spec.period)):
        if name is None:
            continue
        if name in taken[role]:
            raise InputError(say("'{name}' has another role in this job. Give it one role.", name=name), role)
        if key_of(table, name, role).count < 2:
            raise InputError(say("'{name}' is the same in every row. Choose another column, or none.", name=name), role)


def _tallied(table: Table, spec: JobSpec, found: VoteColumns) -> Arranged:
    if spec.rater is not None:
        raise InputError(say("The table holds votes by grade, which are pooled already. Leave the rater out."), "rater")
    votes = votes_in(table, found)
    own = Arrangement(objects=found.objects, period=spec.period, votes=votes, vote_columns=found)
    tallied = tally(table, found, votes, spec.period)
    if spec.period:
        own.groups(tallied)
    note = counted(
        "Read as votes on {count} indicator for the grades {grades}, the safest first.",
        "Read as votes on {count} indicators for the grades {grades}, the safest first.",
        len(votes.indicators),
        grades=listing(votes.grades),
    )
    doubt = say(
        "'{first}' was taken as the safest grade and '{last}' as the riskiest. If it is the other way round, name the "
        "columns in words, such as low, medium and high.",
        first=votes.grades[0],
        last=votes.grades[-1],
    )
    columns = Columns(tallied.frame[votes.columns], dict.fromkeys(votes.columns, "auto"), [doubt] * found.ambiguous)
    return Arranged(tallied, columns, own, notes=[note])


def _notes(table: Table, own: Arrangement) -> list[str]:
    notes: list[str] = [
        say("The objects are named by {names}.", names=listing(own.objects))
        if own.objects
        else say("No column names several objects, so all rows are about one.")
    ]
    if merged := [name for name in own.columns if table.column(name).missing]:
        notes.append(say("A blank in {names} was read as the cell above it.", names=listing(merged)))
    return notes
