"""The rows whose answer has changed since an earlier file, and why."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from riskmill.core.errors import InputError
from riskmill.core.numerics.magnitudes import in_digits
from riskmill.core.result.messages import Words, counted, joined, say
from riskmill.core.scoring.drivers import MOST_DRIVERS
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table
from riskmill.core.tables.grid import text

MOST_LISTED = 2_000


class Change(BaseModel):
    """One row that has another grade or, for a number, has moved by more than the model's error."""

    row: str = Field(description="What names it in both files.")
    before: str | float
    now: str | float
    riskier: bool
    why: Words


class Changes(BaseModel):
    matched_by: str | None = Field(description="The column that names the rows; null if they went by position.")
    matched: int
    riskier: int
    safer: int
    rows: list[Change] = Field(description=f"The first {MOST_LISTED:,}, those whose risk rose most first.")

    def in_words(self) -> str:
        if not self.matched:
            return say("The files have no '{name}' in common, so no rows were compared.", name=self.matched_by)
        by = say("by position") if self.matched_by is None else say("by '{name}'", name=self.matched_by)
        return counted(
            "Of {count:,} row in both files, matched {by}, {riskier:,} became riskier and {safer:,} safer.",
            "Of {count:,} rows in both files, matched {by}, {riskier:,} became riskier and {safer:,} safer.",
            self.matched,
            by=by,
            riskier=self.riskier,
            safer=self.safer,
        )


def changes(model: Model, table: Table, rows: Rows, earlier_table: Table) -> Changes:
    try:
        earlier = model.read(earlier_table, allow_absent=len(rows.sources) < len(model.encoder.names))
    except InputError as error:
        raise InputError(say("In the earlier file: {fault}", fault=error.message), "previous") from None
    earlier_table = earlier.table or earlier_table
    used = {model.target.name, *rows.sources.values()}
    key = _key(table, earlier_table, used)
    names, own, others = _matched(table, earlier_table, key)
    if not names:
        return Changes(matched_by=key, matched=0, riskier=0, safer=0, rows=[])
    now, before = (model.assess(each) for each in (rows.take(own), earlier.take(others)))

    steps = np.subtract(*(model.kind.output(each.answers) for each in (now, before)), dtype=float)
    least = model.trust.cv_rmse if model.trust and not model.target.grades else 0
    changed = np.flatnonzero(np.abs(steps) > least)
    listed = changed[np.lexsort((before.scores.risk[changed] - now.scores.risk[changed], -steps[changed]))]
    listed = listed[:MOST_LISTED]
    reasons = _reasons(model, rows.take(own[listed]), earlier.take(others[listed]))
    shown = [model.kind.columns(each.answers) for each in (before, now)]
    was, became = (columns.get("grade", columns["prediction"]) for columns in shown)
    return Changes(
        matched_by=key,
        matched=len(own),
        riskier=np.count_nonzero(steps[changed] > 0),
        safer=np.count_nonzero(steps[changed] < 0),
        rows=[
            Change(row=names[row], before=was[row], now=became[row], riskier=steps[row] > 0, why=why)
            for row, why in zip(listed, reasons, strict=True)
        ],
    )


def _key(table: Table, earlier: Table, used: set[str]) -> str | None:
    """Choose the column that names most rows once in both files. Words are a surer name than a serial number."""
    found = []
    for column in table.columns:
        if column.role != "label" or column.kind == "date" or column.name in used or column.name not in earlier.cells:
            continue
        own, others = (_sole_names(each, column.name) for each in (table, earlier))
        if min(own.notna().mean(), others.notna().mean()) > 0.5:
            shared = own.dropna().isin(others).sum()
            found.append((shared > 0, column.kind != "number", shared, column.name))
    return max(found, key=lambda each: each[:3])[3] if found else None


def _sole_names(table: Table, key: str) -> pd.Series:
    """Return a column, blank where its value does not name one row alone."""
    names = table.written(key)
    return names.mask(names.duplicated(keep=False))


def _matched(table: Table, earlier: Table, key: str | None) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the names of the rows that both files have, and their positions in each."""
    if key is not None:
        own, others = _sole_names(table, key), _sole_names(earlier, key)
        known = np.flatnonzero(others.notna())
        positions = pd.Index(others.iloc[known]).get_indexer(own)
        return own[positions >= 0].tolist(), np.flatnonzero(positions >= 0), known[positions[positions >= 0]]
    if len(table.frame) != len(earlier.frame):
        fault = say("The files' rows cannot be matched. Give both a column, such as a name, that names each row once.")
        raise InputError(fault, "previous")
    return list(map(str, table.frame.index)), np.arange(len(table.frame)), np.arange(len(table.frame))


def _in_words(*cells: Any) -> list[str]:
    """Spell two cells, numbers with no more digits than tell them apart."""
    numbers = [cell for cell in cells if isinstance(cell, float) and not np.isnan(cell)]
    span = np.ptp(numbers) if numbers else 0
    return [in_digits(cell, span, 4) if cell in numbers else text(cell) or say("blank") for cell in cells]


def _reasons(model: Model, now: Rows, before: Rows) -> list[str]:
    """Name the indicators that changed, those that moved the risk most first."""
    if not len(now):
        return []
    encoder, width = model.encoder, len(model.encoder.names)
    X_now, X_before = encoder.encode(now.frame), encoder.encode(before.frame)
    moved = np.abs(np.subtract(*(model.predictor.effects(X, encoder.typical) for X in (X_now, X_before))))[:, :width]
    differs = ((X_now != X_before) & ~(np.isnan(X_now) & np.isnan(X_before)))[:, :width]
    strongest = np.argsort(np.where(differs, -moved, 1), axis=1, kind="stable")[:, :MOST_DRIVERS]

    def reason(row: int, column: int) -> str:
        was, became = _in_words(before.frame.iat[row, column], now.frame.iat[row, column])
        return say("{name} went from {before} to {now}", name=encoder.names[column], before=was, now=became)

    return [
        joined([reason(row, column) for column in columns if differs[row, column]], say("; "))
        for row, columns in enumerate(strongest)
    ]
