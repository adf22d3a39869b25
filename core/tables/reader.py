"""From a file's bytes to a typed table."""

import hashlib
import io
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.errors import InputError, parse, unknown
from riskmill.core.result.messages import listing, render, say
from riskmill.core.tables import limits, orientation, roles, sought, vote_columns
from riskmill.core.tables.admission import admit
from riskmill.core.tables.column_text import ColumnText
from riskmill.core.tables.columns import Typed, Typer
from riskmill.core.tables.formats import open_source
from riskmill.core.tables.grid import Declared, Grid, Source
from riskmill.core.tables.headers import units_rows
from riskmill.core.tables.layout import Layout, find_layout
from riskmill.core.tables.parallel import each
from riskmill.core.tables.table import Column, Reading, Role, Table
from riskmill.core.tables.values import Codes, Decimal

_FIRST_COLUMNS = 10


def read_table(path: str | Path, **corrections: Any) -> pd.DataFrame:
    """Read a table as an analyst saved it: CSV, text, a workbook, SPSS, Stata, ARFF, .mat or JSON.

    Numbers are floats, grades ordered categories, and gaps NaN. The frame's `attrs` hold each column's
    role under "roles", and what was left out under "notes".

    Parameters
    ----------
    **corrections
        `sheet`, `header_rows`, `transpose`, `encoding`, `delimiter`, `decimal`, `missing`, `not_missing`,
        `roles` and `grades`, for whatever is not found correctly.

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


def read_file(path: str | Path, reading: Reading | None = None, wanted: Collection[str] = ()) -> Table:
    """Read a file as `read` does."""
    if not Path(path).is_file():  # A pipe cannot be read twice.
        return read(Path(path).read_bytes(), reading, wanted)
    return _read_and_hash(_admitted(path, reading).read_bytes(), reading, wanted)


def read(content: bytes, reading: Reading | None = None, wanted: Collection[str] = ()) -> Table:
    """Read a file's bytes. A bad cell does not stop this: it is recorded as its column's problem.

    `wanted` names the columns that a model needs. They show where the table is, which a few rows may not.
    """
    admit(io.BytesIO(content), reading)
    return _read_and_hash(content, reading, wanted)


def read_row(cells: Mapping[str, str], reading: Reading | None = None) -> Table:
    """Read one row that was typed cell by cell."""
    grid = Grid.of_named(list(cells), [cells.values()])
    layout = Layout([list(cells)], [], grid.keep(grid.places > 0), [])
    return _typed(Source(grid), layout, 0, reading or Reading(), sha256="")


def _admitted(path: str | Path, reading: Reading | None) -> Path:
    with Path(path).open("rb") as stream:
        admit(stream, reading)
    return Path(path)


def _read_and_hash(content: bytes, reading: Reading | None, wanted: Collection[str]) -> Table:
    return _read(content, reading or Reading(), hashlib.sha256(content).hexdigest(), wanted)


def _read(content: bytes, reading: Reading, sha256: str, wanted: Collection[str] = ()) -> Table:
    source = open_source(content, reading)
    layout = sought.layout_with(wanted, source.grid, reading) if wanted else None
    is_sought = layout is not None
    layout = layout or find_layout(source.grid, reading.header_rows)
    limits.check_shape(len(layout.body), len(layout.body.columns))
    labels, transpose = 0, reading.transpose
    if transpose is None:
        transpose = not is_sought and (orientation.indicators_in_rows(layout) or sought.in_rows(wanted, layout))
        transpose = transpose and not _holds_votes(source, layout, reading)
    if transpose:
        layout, labels = orientation.transpose(layout)

    found = source.choices | {"header_rows": layout.header_places, "transpose": transpose}
    table = _typed(source, layout, labels, reading.model_copy(update=found), sha256)
    if not is_sought and not layout.body.named and _is_prose(table.columns, table.frame):
        raise InputError(say("No table was found: no column holds numbers, grades or categories."), "file")
    if transpose or not _ends_with_sums(table.frame):
        return table
    sums = say("Left out row {row}: it holds the sums of the rows above.", row=table.frame.index[-1])
    above = layout.body.keep(layout.body.places < layout.body.places[-1])
    return _typed(source, replace(layout, body=above, notes=[*layout.notes, sums]), 0, table.reading, sha256)


def _holds_votes(source: Source, layout: Layout, reading: Reading) -> bool:
    """Say whether the columns count votes by grade. Indicators are then in rows, and must stay there."""
    if not vote_columns.named_as_grades(list(filter(None, layout.names()))):
        return False
    as_it_stands = _typed(source, layout, 0, reading.model_copy(update={"roles": {}, "grades": {}}), sha256="")
    return vote_columns.find_votes(as_it_stands) is not None


def _typed(source: Source, layout: Layout, labels: int, reading: Reading, sha256: str) -> Table:
    """Type the columns of a layout, of which the first so many are `labels`."""
    names = _unique_names(layout, labels)
    for field, given in (("roles", reading.roles), ("grades", reading.grades)):
        for name in given.keys() - set(names):
            raise unknown(say("column"), name, names, field)
    cells, nothing = dict(zip(names, layout.body.columns, strict=True)), Declared()

    def sort_cells(name: str) -> ColumnText:
        missing = [*reading.missing, *source.declared.get(name, nothing).missing]
        return ColumnText(cells[name], [code for code in missing if code not in values], reading.not_missing)

    values = Codes(reading.not_missing)
    texts = dict(zip(names, each(sort_cells, names, len(layout.body)), strict=True))
    marks = {reading.decimal} if reading.decimal else _decimal_marks(list(texts.values()))
    typer = Typer(pd.Index(layout.body.places, name=layout.body.axis), marks, reading)
    typed = {name: typer.type(name, texts[name], source.declared.get(name, nothing)) for name in names}
    for position, (name, own) in enumerate(typed.items()):
        own.column.role = reading.roles.get(name) or _role(own, position, labels, names)
        if own.column.role == "label" and own.column.problem and own.column.kind == "number":
            own.column.kind, own.column.problem = "text", None

    notes = [*source.notes, *layout.notes, *_notes_on_header(layout)]
    if unmatched := set(reading.missing).difference(*(each.matched for each in texts.values())):
        notes.append(say("No cell holds {codes}, which was given as missing.", codes=listing(sorted(unmatched))))
    return Table(
        frame=pd.DataFrame({name: own.values for name, own in typed.items()}, copy=False),
        columns=[own.column for own in typed.values()],
        cells=cells,
        notations={name: own.notation for name, own in typed.items()},
        marks=marks,
        declared=source.declared,
        layout_notes=notes,
        value_notes={name: own.notes for name, own in typed.items() if own.notes},
        reading=reading,
        sheets=source.sheets,
        sha256=sha256,
    )


def _decimal_marks(texts: list[ColumnText]) -> set[Decimal]:
    """Return the marks that the cells prove. Where all numbers are bare, the first columns will show a point."""
    has_spellings = any(cells.spellings for cells in texts)
    return {mark for cells in (texts if has_spellings else texts[:_FIRST_COLUMNS]) for mark in cells.decimal_marks()}


def _role(typed: Typed, position: int, labels: int, names: list[str]) -> Role:
    first = position == 0 and len(names) > 2
    if position < labels or roles.is_label(typed.column, typed.values, first, names):
        return "label"
    return "ignore" if typed.column.kind == "empty" or roles.is_constant(typed.values) else "indicator"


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


def _is_prose(columns: list[Column], frame: pd.DataFrame) -> bool:
    """Tell running text from a few rows of categories that are to be scored."""
    kinds = {column.kind for column in columns}
    if kinds & {"number", "grade"}:
        return False
    longest = max((len(cell) for cell in frame.head(5).to_numpy().flat if isinstance(cell, str)), default=0)
    return longest > 25 if len(frame) <= 10 else "category" not in kinds


def _notes_on_header(layout: Layout) -> list[str]:
    notes: list[str] = []
    if not layout.header:
        notes.append(say("There is no header, so the columns are named by position."))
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
