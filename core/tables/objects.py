"""The column that names the object, where an object has a row for each rater or period."""

import re
from collections.abc import Collection

import numpy as np

from riskmill.core.tables import words
from riskmill.core.tables.keys import Groups, key_of
from riskmill.core.tables.naming import is_serial, is_subject, label_columns
from riskmill.core.tables.table import Column, Table
from riskmill.core.tables.values import plain

_BARE_TITLE = re.compile(r"(评价)?(项目|对象|方案|工程|标段|企业)|project|object|alternative")
_MOST_DISTINCT = 0.75
"""A column with more values than this share of the rows numbers the responses, unless its title says otherwise."""


def object_columns(table: Table, used: Collection[str], rater: str | None, period: str | None) -> list[str]:
    """Return the columns under which each rater and period comes once, or nearly. There are none for one object."""
    rows, given = len(table.frame), [name for name in (rater, period) if name]
    occasions = Groups.of((key_of(table, name) for name in given), rows)
    columns = _candidates(table, {*used, *given})
    if occasions.count == rows:  # Any column would do, so only its title can tell.
        columns = (
            [each for each in columns if not _describes_rater(each)] if rater else list(filter(is_subject, columns))
        )
    keys = {column.name: key_of(table, column.name) for column in columns}

    def recurs(column: Column) -> bool:
        has_names = is_subject(column) and not is_serial(column) and occasions.count < rows
        return has_names or keys[column.name].count <= max(1, _MOST_DISTINCT * rows)

    def repeats(*chosen: Column) -> int:
        return rows - Groups.of([occasions, *(keys[column.name] for column in chosen)], rows).count

    columns = list(filter(recurs, columns))
    left = {column.name: repeats(column) for column in columns}

    def demerit(column: Column) -> tuple[int, ...]:
        own, count = left[column.name], keys[column.name].count
        return own > 0, own > rows / 4, count == 1, not is_subject(column), own, is_serial(column), count

    if not columns:
        return []
    best = min(columns, key=demerit)
    if left[best.name] and is_subject(best):  # Two provinces may each have a county of one name.
        for other in columns:
            if is_subject(other) and not _describes_rater(other) and not repeats(best, other):
                return [column.name for column in columns if column in (best, other)]
    return [best.name]


def numbered_objects(table: Table) -> set[str]:
    """Return the columns of whole numbers that are titled just 项目 or project, and so measure nothing."""
    titled = [each.name for each in table.columns if each.kind == "number" and _BARE_TITLE.fullmatch(plain(each.name))]
    numbers = table.frame[[name for name in titled if name not in table.reading.roles]]
    return {name for name in numbers if numbers[name].dtype == float and not (numbers[name] % 1 > 0).any()}


def _candidates(table: Table, used: Collection[str]) -> list[Column]:
    """Return the labels, and any other column that the job leaves out and that is titled as an object."""
    labels = label_columns(table, used)
    left_out = [each for each in table.columns if each.name not in used and each.role == "indicator"]
    columns = labels + [each for each in left_out if each not in labels and is_subject(each)]
    return [
        each for each in columns if _starts_filled(table, each) and not (_tells_time(each) or _counts_rows(table, each))
    ]


def _tells_time(column: Column) -> bool:
    return column.kind == "date" or bool(words.PERIOD.fullmatch(plain(column.name)))


def _counts_rows(table: Table, column: Column) -> bool:
    """Recognise a serial number without the cost of reading it as a key."""
    values = table.frame[column.name]
    return values.dtype == float and bool((np.diff(values) > 0).all())


def _starts_filled(table: Table, column: Column) -> bool:
    if column.categories is None:
        return table.cells[column.name][0].is_valid
    return bool(table.frame[column.name].iloc[:1].notna().all())


def _describes_rater(column: Column) -> bool:
    return bool(words.ABOUT_RATER.fullmatch(plain(column.name)))
