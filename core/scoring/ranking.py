"""A table's rows with their results, the riskiest first."""

from functools import cached_property

import numpy as np
import pandas as pd

from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.result import Sheet
from riskmill.core.result.facts import input_key, rows_sheet
from riskmill.core.result.messages import say
from riskmill.core.scoring.model import Model
from riskmill.core.tables import Column, Table
from riskmill.core.tables.grid import as_written

MOST_ROWS_KEPT = 2_000
RANKED = {"scored": say("Rows without a target, riskiest first"), "rows": say("Rows, riskiest first")}
"""The keys and titles of the sheets that list the table's own rows."""
_LEADING = {
    "prediction": say("prediction"),
    "grade": say("grade"),
    "plausible": say("plausible"),
    "low": say("low"),
    "high": say("high"),
    "level": say("level"),
    "drivers": say("drivers"),
    "flags": say("flags"),
}


class Ranking:
    """Ranks the rows of the sheet `key`. Drivers are worked out only for the rows that are asked for.

    `target` is the job's target column, whose blank rows are the ones to score.
    """

    def __init__(self, model: Model, table: Table, target: str | None, key: str) -> None:
        self.model, self.table, self.key = model, table, key
        wanted = _wanted(table, target, key)
        self.read = model.read(table)
        frame = self.read.frame if wanted.all() else self.read.frame[wanted]
        scores = model.predictor.finite_scores(model.encoder.encode(frame), frame.index)
        self.rows = np.flatnonzero(wanted)[np.lexsort((-scores.risk, -scores.prediction))]
        columns = kind_of(model.target).columns(scores, model.trust)
        self._needless = ["low", "high"] if "low" in columns and np.array_equal(columns["low"], columns["high"]) else []
        self._labels = {"score": say("score"), **{str(name): name for name in scores.columns}, **_LEADING}
        self._results: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def sheet(self, part: slice, sort: str | None = None, descending: bool = False) -> Sheet:
        """Return part of the ranking, or of the rows in the order of the column whose key is `sort`."""
        order = np.arange(len(self)) if sort is None else self._order(sort)
        ranks = (order[::-1] if descending else order)[part]
        given = self._given.iloc[self.rows[ranks]]
        results = self.model.predict(self.read.take(self.rows[ranks])).drop(columns=self._needless)

        labels = {"rank": say("risk rank") if "rank" in given else say("rank")}
        labels |= {input_key(name): say("{name} (input)", name=name) if name in results else name for name in given}
        labels |= {name: self._labels[name] for name in results}
        cells = pd.concat([pd.Series(ranks + 1, given.index), given, results], axis=1).set_axis(list(labels), axis=1)
        keys = self._arranged(list(labels))
        return rows_sheet(self.key, RANKED[self.key], cells[keys], {key: labels[key] for key in keys})

    def as_typed(self, rank: int) -> dict[str, str]:
        """Return the indicators of one row as they would be typed: a category by its name, a number as written."""
        row = self.rows[rank]
        values = self.read.frame.iloc[row].to_dict()
        return {
            name: value if isinstance(value, str) else "" if pd.isna(value) else self._cell(name, row)
            for name, value in values.items()
        }

    def _cell(self, indicator: str, row: int) -> str:
        return as_written(self.table.cells[self.read.sources[indicator]][row : row + 1])[0].as_py()

    @cached_property
    def _given(self) -> pd.DataFrame:
        """The table's columns: numbers as they were read, and labels and words as written."""
        columns = {column.name: self._shown(column) for column in self.table.columns}
        for indicator in self.model.encoder.indicators:
            if indicator.categories is None:
                columns[self.read.sources[indicator.name]] = self.read.frame[indicator.name]
        return pd.DataFrame(columns, copy=False)

    def _shown(self, column: Column) -> pd.Series:
        values = self.table.frame[column.name]
        if values.dtype == float and column.role != "label":
            return values
        written = self.table.written(column.name)
        is_serial = values.dtype == float and written.str.fullmatch(r"0|[1-9]\d{0,8}").all()
        return values if is_serial else written

    def _arranged(self, keys: list[str]) -> list[str]:
        """Put first what names a row, its target and its main results."""
        names = [column.name for column in self.table.columns if column.role == "label"][:2]
        first = ["rank", *map(input_key, [*names, self.model.target.name]), *_LEADING]
        present = set(keys)
        return [key for key in dict.fromkeys([*first, *keys]) if key in present]

    def _order(self, key: str) -> np.ndarray:
        if key == "place":
            return np.argsort(self.rows)
        values = self._column(key)
        if values is None:
            return np.arange(len(self))
        return values.reset_index(drop=True).sort_values(kind="stable").index.to_numpy()

    def _column(self, key: str) -> pd.Series | None:
        """Return a column for all rows, unless it is the rank or the drivers."""
        for name in self.table.frame:
            if input_key(name) == key:
                return self.table.frame[name].iloc[self.rows]
        if self._results is None:
            self._results = self.model.predict(self.read.take(self.rows), drivers=False)
        if key == "grade":
            return self._results[key].astype(pd.CategoricalDtype(self.model.target.grades, ordered=True))
        return self._results.get(key)


def row_sheets(model: Model, table: Table, target: str | None) -> list[Sheet]:
    """List the riskiest of the rows to score, and of the table's other rows."""
    sheets = []
    for key in RANKED:
        if count := _wanted(table, target, key).sum():
            sheets.append(Ranking(model, table, target, key).sheet(slice(MOST_ROWS_KEPT)))
            if count > MOST_ROWS_KEPT:
                note = say(
                    "The first {kept:,} of {count:,}; predictions.csv has all.", kept=MOST_ROWS_KEPT, count=count
                )
                sheets[-1].note = note
    return sheets


def _wanted(table: Table, target: str | None, key: str) -> np.ndarray:
    to_score = table.frame[target].isna().to_numpy() if target else np.zeros(len(table.frame), bool)
    return to_score if key == "scored" else ~to_score
