"""A table's rows with their results, the riskiest first."""

import numpy as np
import pandas as pd

from riskmill.core.model import Model
from riskmill.core.result import Sheet, rows_sheet
from riskmill.core.tables import Table

RANKED = {"scored": "Rows without a target, riskiest first", "rows": "Rows, riskiest first"}
"""The keys and titles of the sheets that list the table's own rows."""
_LEADING = ("prediction", "grade", "plausible", "low", "high", "level", "drivers", "flags")


class Ranking:
    """Ranks the rows that `wanted` marks. Drivers are worked out only for the rows that are asked for."""

    def __init__(self, model: Model, table: Table, wanted: np.ndarray) -> None:
        self.model, self.table = model, table
        rows = np.flatnonzero(wanted)
        frame = table.frame if wanted.all() else table.frame.iloc[rows]
        scores = model.predictor.finite_scores(model.encoder.encode(frame), frame.index)
        self.rows = rows[np.lexsort((-scores.risk, -scores.prediction))]
        self.exact = bool(
            scores.interval and np.array_equal(*scores.interval) and (model.target.grades or not model.trust)
        )
        self._all: pd.DataFrame | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def sheet(self, key: str, part: slice, sort: str | None = None, descending: bool = False) -> Sheet:
        """Return part of the ranking, or of the rows in the order of the column `sort`."""
        order = np.arange(len(self)) if sort is None else self._order(sort)
        ranks = (order[::-1] if descending else order)[part]
        scored = self.model.annotate(self.table, self.rows[ranks])
        labels = [column.name for column in self.table.columns if column.role == "label" and column.name in scored][:2]
        target = [self.model.target.name] if self.model.target.name in scored else []
        shown = scored[list(dict.fromkeys([*labels, *target, *(name for name in _LEADING if name in scored), *scored]))]
        if self.exact:
            shown = shown.drop(columns=["low", "high"])
        rank = pd.Series(ranks + 1, shown.index, name="risk rank" if "rank" in shown else "rank")
        return rows_sheet(key, RANKED[key], pd.concat([rank, shown], axis=1))

    def _order(self, column: str) -> np.ndarray:
        if self._all is None:
            self._all = self.model.annotate(self.table, self.rows, drivers=False)
        if column == self._all.index.name:
            return np.argsort(self.rows)
        if column not in self._all:
            return np.arange(len(self))
        values = self._all[column].reset_index(drop=True)
        if column == "grade" and self.model.target.grades:
            values = values.astype(pd.CategoricalDtype(self.model.target.grades, ordered=True))
        return values.sort_values(kind="stable").index.to_numpy()
