"""A table that is worked out from another, with a row for each group of its rows."""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from riskmill.core.tables.keys import Groups, key_of
from riskmill.core.tables.notation import Notation
from riskmill.core.tables.table import Column, Table


def by_group(table: Table, groups: Groups, keys: Collection[str], kept: Collection[str], values: pd.DataFrame) -> Table:
    """Return the groups' `values` as indicators, beside the `keys` that make the groups and the columns to be `kept`.

    Each group has the place of its first row.
    """
    index = table.frame.index[groups.firsts]
    frame: dict[str, pd.Series] = {}
    columns, cells, notations = [], {}, {}
    for name in dict.fromkeys([*table.cells, *values]):
        if name in values:
            frame[name] = values[name]
            columns.append(_indicator(values[name]))
        elif name in keys:
            key = key_of(table, name)
            frame[name] = pd.Series(key.names[key.codes[groups.firsts]], index)
            columns.append(Column(name=name, kind="text", role="label"))
        elif name in kept:
            frame[name] = table.frame[name].iloc[groups.firsts]
            columns.append(table.column(name))
        else:
            continue
        is_new = name in values or name in keys
        cells[name] = _spelled(frame[name]) if is_new else table.cells[name].take(groups.firsts)
        notations[name] = Notation() if is_new else table.notations[name]
    made = pd.DataFrame(frame, index, copy=False)
    return replace(table, frame=made, columns=columns, cells=cells, notations=notations, marks={"."}, declared={})


def _indicator(values: pd.Series) -> Column:
    name, missing = str(values.name), int(values.isna().sum())
    if values.dtype == float:
        return Column(name=name, kind="number", missing=missing)
    return Column(name=name, kind="grade", missing=missing, categories=values.cat.categories.tolist())


def _spelled(values: pd.Series) -> pa.ChunkedArray:
    cells = pa.array(values, from_pandas=True).cast(pa.string())
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])
