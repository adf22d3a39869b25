"""From a file's bytes to a typed table."""

import hashlib
import io
import json
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.errors import InputError, parse, unknown
from riskmill.core.result.messages import listing, render, say
from riskmill.core.tables import limits, orientation, roles
from riskmill.core.tables.admission import admit
from riskmill.core.tables.columns import ColumnText, Typer
from riskmill.core.tables.formats import open_source
from riskmill.core.tables.headers import units_rows
from riskmill.core.tables.layout import Layout, find_layout
from riskmill.core.tables.notes import Note, Subject
from riskmill.core.tables.parallel import each
from riskmill.core.tables.table import Column, Reading, Table


def read_table(path: str | Path, **corrections: Any) -> pd.DataFrame:
    """Read a table as an analyst saved it: CSV, text, .xlsx, .xls, .mat or JSON.

    Numbers are floats, grades ordered categories, and gaps NaN. The frame's `attrs` hold each column's
    role under "roles", and what was left out under "notes".

    Parameters
    ----------
    **corrections
        `sheet`, `header_rows`, `transpose`, `encoding`, `delimiter`, `decimal`, `missing`, `roles` and
        `grades`, for whatever is not found correctly.

    Raises
    ------
    InputError
        If the file is no table, or a cell of an indicator cannot be read. The message names the place.
    """
    reading = parse(Reading, corrections)
    table = _read(_admitted(path, reading).read_bytes(), reading, sha256="")
    frame = table.checked(c.name for c in table.columns if c.role == "indicator").reset_index(drop=True)
    frame.attrs = {
        "roles": {column.name: column.role for column in table.columns},
        "notes": list(map(render, table.notes)),
    }
    return frame


def read_file(path: str | Path, reading: Reading | None = None) -> Table:
    """Read a file as `read` does."""
    if not Path(path).is_file():  # A pipe cannot be read twice.
        return read(Path(path).read_bytes(), reading)
    return _read_and_hash(_admitted(path, reading).read_bytes(), reading)


def read(content: bytes, reading: Reading | None = None) -> Table:
    """Read a file's bytes. A bad cell does not stop this: it is recorded as its column's problem."""
    admit(io.BytesIO(content), reading)
    return _read_and_hash(content, reading)


def read_row(cells: Mapping[str, str]) -> Table:
    """Read one row that was typed cell by cell."""
    return read(json.dumps([cells]).encode())


def _admitted(path: str | Path, reading: Reading | None) -> Path:
    with Path(path).open("rb") as stream:
        admit(stream, reading)
    return Path(path)


def _read_and_hash(content: bytes, reading: Reading | None) -> Table:
    return _read(content, reading or Reading(), hashlib.sha256(content).hexdigest())


def _read(content: bytes, reading: Reading, sha256: str) -> Table:
    source = open_source(content, reading)
    layout = find_layout(source.grid, reading.header_rows)
    limits.check_shape(len(layout.body), len(layout.body.columns))
    labels = 0
    transpose = orientation.indicators_in_rows(layout) if reading.transpose is None else reading.transpose
    if transpose:
        layout, labels = orientation.transpose(layout)
    names = _unique_names(layout, labels)
    for field, given in (("roles", reading.roles), ("grades", reading.grades)):
        for name in given.keys() - set(names):
            raise unknown(say("column"), name, names, field)
    columns, frame = _type_columns(layout, names, labels, reading)
    if not layout.body.named and _is_prose(columns, frame):
        raise InputError(say("No table was found: no column holds numbers, grades or categories."), "file")

    notes = [*map(Note, source.notes), *layout.notes, *map(Note, _notes(layout, columns, reading))]
    if not transpose and _ends_with_sums(frame):
        sums = say("Left out row {row}: it holds the sums of the rows above.", row=frame.index[-1])
        notes.append(Note(sums, Subject.ROWS))
        frame = frame.iloc[:-1]
    found = source.choices | {"header_rows": layout.header_places, "transpose": transpose}
    return Table(frame, columns, notes, reading.model_copy(update=found), source.sheets, sha256)


def _unique_names(layout: Layout, labels: int) -> list[str]:
    """Name the nameless columns by position, and number repeated names."""
    names: dict[str, None] = {}
    seen = Counter[str]()
    for position, given in enumerate(layout.names(), 1):
        name = base = given or (f"label {position}" if position <= labels else f"column {position}")
        while name in names:
            seen[base] += 1
            name = f"{base} ({seen[base] + 1})"
        names[name] = None
    return list(names)


def _type_columns(layout: Layout, names: list[str], labels: int, reading: Reading) -> tuple[list[Column], pd.DataFrame]:
    body = layout.body
    texts = each(partial(ColumnText, missing=reading.missing), body.columns)
    commas = any(cells.spellings for cells in texts)
    marks = {reading.decimal} if reading.decimal else {m for cells in texts if commas for m in cells.decimal_marks()}
    typer = Typer(pd.Index(body.places, name=body.axis), marks)
    columns, series = [], {}
    for position, (name, cells) in enumerate(zip(names, texts, strict=True)):
        column, values = typer.type(name, cells, reading.grades.get(name))
        first = position == 0 and len(names) > 2
        if position < labels or roles.is_label(column, values, first):
            column.role = "label"
        elif column.kind == "empty" or roles.is_constant(values):
            column.role = "ignore"
        column.role = reading.roles.get(name, column.role)
        if column.role == "label" and column.kind == "number":
            written = typer.text(name, cells)
            # Codes keep their leading zeros and all their digits.
            if column.problem or written.str.contains(r"^(?:0\d|\d{16})").any():
                column.kind, column.problem, values = "text", None, written
        columns.append(column)
        series[name] = values
    return columns, pd.DataFrame(series, copy=False)


def _is_prose(columns: list[Column], frame: pd.DataFrame) -> bool:
    """Tell running text from a few rows of categories that are to be scored."""
    kinds = {column.kind for column in columns}
    if kinds & {"number", "grade"}:
        return False
    longest = max((len(cell) for cell in frame.head(5).to_numpy().flat if isinstance(cell, str)), default=0)
    return longest > 25 if len(frame) <= 10 else "category" not in kinds


def _notes(layout: Layout, columns: list[Column], reading: Reading) -> list[str]:
    found = [column for column in columns if column.name not in reading.roles]
    ignored = [column for column in found if column.role == "ignore"]
    notes: list[str] = []
    if not layout.header:
        notes.append(say("There is no header, so the columns are named by position."))
    if labels := [column.name for column in found if column.role == "label"]:
        notes.append(say("Kept as labels, not indicators: {names}.", names=listing(labels)))
    if empty := [column.name for column in ignored if column.kind == "empty"]:
        notes.append(say("Left out as empty: {names}.", names=listing(empty)))
    if constant := [column.name for column in ignored if column.kind != "empty"]:
        notes.append(say("Left out as constant: {names}.", names=listing(constant)))
    if units := [cell for row in units_rows(layout.header) for cell in layout.header[row] if cell]:
        notes.append(say("Read as units, not as a row: {names}.", names=listing(units)))
    return notes


def _ends_with_sums(frame: pd.DataFrame) -> bool:
    """Recognise a total row that has no label."""
    if len(frame) < 6:
        return False
    matches = 0
    for _, values in frame.items():
        last = values.iloc[-1]
        if values.dtype == float and not np.isnan(last):
            if not np.isclose((values.iloc[:-1] / len(values)).sum(), last / len(values), rtol=1e-4, atol=0):
                return False
            matches += int(np.count_nonzero(values.iloc[:-1].fillna(0)) > 2)
    return matches >= 2
