"""A job's own table as its model reads and scores it, once for all that is said of its rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskmill.core.result import Sheet
from riskmill.core.result.facts import Cell
from riskmill.core.result.messages import say, sentences
from riskmill.core.scoring.model import Assessed, Model
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table

MOST_LISTED = 20_000


@dataclass(frozen=True)
class Scored:
    """`given` is the table as it was read from the file."""

    model: Model
    given: Table

    @cached_property
    def rows(self) -> Rows:
        return self.model.read(self.given)

    @property
    def table(self) -> Table:
        """The table that has one row for each of `rows`."""
        return self.rows.table or self.given

    @cached_property
    def assessed(self) -> Assessed:
        return self.model.assess(self.rows)

    def grades(self, found: Assessed) -> np.ndarray:
        """Return each row's grade, from 0. If the target is a number, all are 0."""
        return (
            self.model.kind.output(found.answers).astype(int)
            if self.model.target.grades
            else np.zeros(len(found.X), int)
        )

    def grade_names(self, grades: np.ndarray) -> list[Cell] | None:
        names = self.model.target.grades
        return [names[grade] for grade in grades.tolist()] if names else None


Listed = dict[str, tuple[str, list[Cell] | list[str] | None]]
"""A sheet's columns by key: each one's label, and its cells, or None to leave it out."""


def listed_sheet(key: str, title: str, columns: Listed, total: int, note: str = "") -> Sheet:
    """Make a sheet of the first of `total` rows."""
    shown = {name: (label, cells) for name, (label, cells) in columns.items() if cells is not None}
    rows = list(map(list, zip(*(cells for _, cells in shown.values()), strict=True)))
    cut = say("The first {kept:,} of {count:,}.", kept=len(rows), count=total) if total > len(rows) else None
    labels = {name: label for name, (label, _) in shown.items()}
    sheet = Sheet(key=key, title=title, columns=labels, rows=[], note=sentences(note, cut))
    sheet.rows = rows  # They are checked when the result is stored, and once is slow enough.
    return sheet


def with_gaps(numbers: np.ndarray) -> list[Cell]:
    """Return numbers as cells, blank for NaN."""
    return [None if number != number else number for number in numbers.tolist()]
