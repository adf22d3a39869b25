"""The columns that name a table's rows, and the names that they give."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from riskmill.core.result.messages import joined, say
from riskmill.core.tables import words
from riskmill.core.tables.grid import as_written
from riskmill.core.tables.keys import Key, key_of
from riskmill.core.tables.table import Column, Table
from riskmill.core.tables.values import plain

_SAMPLE, _MOST_TRIED, _MOST_PARTS = 2_000, 12, 2


def label_columns(table: Table, used: Collection[str]) -> list[Column]:
    """Return the labels and unordered categories that are not `used`, remarks and earlier predictions aside."""
    used = set(used)

    def may_name(column: Column) -> bool:
        if column.name in used or column.kind == "empty" or table.reading.roles.get(column.name) == "ignore":
            return False
        if column.role != "label" and column.kind != "category":
            return False
        return not any(pattern.fullmatch(plain(column.name)) for pattern in (words.REMARK, words.PREDICTION))

    return list(filter(may_name, table.columns))[:_MOST_TRIED]


def is_serial(column: Column) -> bool:
    return column.kind == "number" or bool(words.SERIAL.fullmatch(plain(column.name)))


def is_subject(column: Column) -> bool:
    """Say whether a column's title is such as 项目 or site."""
    return any(pattern.fullmatch(plain(column.name)) for pattern in (words.SUBJECT, words.OBJECT))


def naming_columns(table: Table, used: Collection[str]) -> list[str]:
    """Choose the one or two columns that best tell the first rows apart. A name is better than a serial number."""
    columns = label_columns(table, used)
    first = _first_rows(table, [column.name for column in columns])

    def merit(column: Column) -> tuple[bool, bool, bool, int]:
        distinct = first[column.name].nunique()
        is_name = not is_serial(column) and column.kind != "date"
        return distinct > 1, is_name, is_subject(column) or distinct > len(first) / 2, distinct

    filled = [column for column in columns if first[column.name].notna().mean() >= 0.5]
    ranked = [column.name for column in sorted(filled, key=merit, reverse=True)]
    if len(ranked) < _MOST_PARTS or not first.duplicated(ranked[:1]).any():
        return ranked[:1]
    repeats = {name: first.duplicated([ranked[0], name]).sum() for name in ranked}
    return list(dict.fromkeys([ranked[0], min(ranked, key=repeats.__getitem__)]))


def _first_rows(table: Table, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: table.cells[name][:_SAMPLE].to_pylist() for name in names})


@dataclass(frozen=True)
class RowNames:
    """Names rows by their places in the file. Nothing is worked out until it is asked.

    `objects` and `period` are the columns that are known to name them; failing `objects`, some that are not `used` do.
    """

    table: Table
    used: Collection[str]
    objects: Sequence[str] = ()
    period: str | None = None

    def __call__(self, places: pd.Index) -> list[str]:
        rows = self.table.frame.index.searchsorted(places)
        if self._keys:
            return [_joined(parts) for parts in zip(*(key.at(rows) for key in self._keys), strict=True)]
        columns = [as_written(self.table.cells[name].take(np.asarray(rows))).to_pylist() for name in self._columns]
        names = []
        for place, *cells in zip(places.tolist(), *columns, strict=True):
            parts = [cell for cell in cells if cell]
            names.append(_joined(parts if parts and self._tell_apart else [*parts, self._by_place(place)]))
        return names

    @cached_property
    def _keys(self) -> list[Key]:
        return [key_of(self.table, name) for name in (*self.objects, self.period) if name]

    @cached_property
    def _columns(self) -> list[str]:
        return naming_columns(self.table, self.used)

    @cached_property
    def _tell_apart(self) -> bool:
        return not _first_rows(self.table, self._columns).dropna(how="all").duplicated().any()

    def _by_place(self, place: int) -> str:
        is_transposed = self.table.frame.index.name == "column"
        return say("column {column}", column=place) if is_transposed else say("row {row}", row=place)


def _joined(parts: Sequence[str]) -> str:
    return parts[0] if len(parts) == 1 else joined(parts)
