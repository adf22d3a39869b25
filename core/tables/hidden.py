"""A sheet's hidden rows and columns. They are read like the others, so the reader is told of them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from riskmill.core.result.messages import counted, joined, say
from riskmill.core.tables.sheet import FilledCells


@dataclass(frozen=True)
class Hidden:
    """Runs of rows and of columns, which count from 0."""

    rows: list[range] = field(default_factory=list)
    columns: list[range] = field(default_factory=list)

    def notes(self, cells: FilledCells) -> list[str]:
        """Name those that hold any of the cells."""
        notes: list[str] = []
        if rows := _used(self.rows, cells.rows):
            notes.append(
                counted(
                    "Row {rows} is hidden in the sheet, and was read. To leave it out, delete it.",
                    "{count} rows are hidden in the sheet, and were read: {rows}. To leave them out, delete them.",
                    len(rows),
                    rows=_named(rows, lambda row: str(row + 1)),
                )
            )
        if columns := _used(self.columns, cells.columns):
            notes.append(
                counted(
                    "Column {columns} is hidden in the sheet, and was read. To leave it out, give it the role ignore.",
                    "{count} columns are hidden in the sheet, and were read: {columns}. "
                    "To leave them out, give them the role ignore.",
                    len(columns),
                    columns=_named(columns, xl_col_to_name),
                )
            )
        return notes


def _used(runs: list[range], lines: np.ndarray) -> list[int]:
    if not runs:
        return []
    used = np.unique(lines)
    hidden = np.zeros(len(used), bool)
    for run in runs:
        hidden[used.searchsorted(run.start) : used.searchsorted(run.stop)] = True
    return used[hidden].tolist()


def _named(lines: list[int], name: Callable[[int], str], most: int = 12) -> str:
    names = joined(map(name, lines[:most]))
    return names if len(lines) <= most else say("{names} and {count} more", names=names, count=len(lines) - most)
