"""Large, clean CSV files: find the layout in the first lines, then parse the rest straight into numbers."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from riskmill.core.errors import InputError
from riskmill.core.tables import delimited
from riskmill.core.tables.formats import open_source
from riskmill.core.tables.grid import Grid, Source, tidy
from riskmill.core.tables.layout import Layout, find_layout, trim_body
from riskmill.core.tables.notes import Subject
from riskmill.core.tables.table import Reading
from riskmill.core.tables.values import MISSING_AS_WRITTEN, too_large

FROM_BYTES = 2**20
_SAMPLE_BYTES = 2**17
# Not codes, whose leading zeros and many digits would be lost.
_QUANTITY = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")


def quick_layout(file: Path | bytes, reading: Reading) -> tuple[Source, Layout] | None:
    """Return what the full route would, or None for any file that needs it."""
    size = len(file) if isinstance(file, bytes) else file.stat().st_size
    if size < FROM_BYTES or reading.missing or reading.grades or reading.decimal:
        return None
    with _opened(file) as stream:
        head = stream.read(_SAMPLE_BYTES).rpartition(b"\n")[0]
    if b' "' in head or head.count(b"\n") < 20:
        return None
    try:
        source = open_source(head + b"\n", reading)
        sample = find_layout(source.grid, reading.header_rows)
    except InputError:
        return None
    first_cells = [column[:200].drop_null().to_pylist() for column in sample.body.columns]
    first_row = int(sample.body.places[0])
    if not _is_clean(head, source, first_cells, first_row):
        return None
    body = _whole_body(file, source, list(map(_type_of, first_cells)), first_row)
    if body is None:
        return None
    above = [note for note in sample.notes if note.subject is Subject.ROWS_ABOVE]
    return source, trim_body(replace(sample, body=body, notes=above))


def _opened(file: Path | bytes) -> pa.NativeFile:
    return pa.BufferReader(file) if isinstance(file, bytes) else pa.OSFile(str(file))


def _is_clean(head: bytes, source: Source, first_cells: list[list[str]], first_row: int) -> bool:
    """Say whether the first lines can be parsed as they stand, with nothing to rewrite or to leave out."""
    grid = source.grid
    usual_text = source.choices.get("encoding") in ("utf_8", "gb18030", "cp1252")
    usual_delimiter = grid.delimiter in (",", ";", "\t", "|")
    every_column_kept = len(first_cells) == grid.usual_width
    cells = [cell for row in grid.rows(0, max(9, first_row)) for cell in row if cell]
    cells += [cell for column in first_cells for cell in column]
    odd_cells = any("," in cell or "\n" in cell for cell in cells)
    wide_commas = any("，".encode(encoding) in head for encoding in ("utf_8", "gbk"))
    return usual_text and usual_delimiter and every_column_kept and not odd_cells and not wide_commas


def _type_of(cells: list[str]) -> pa.DataType:
    numeric = all(_QUANTITY.fullmatch(cell) or cell in MISSING_AS_WRITTEN for cell in cells)
    return pa.float64() if numeric else pa.string()


def _whole_body(file: Path | bytes, source: Source, types: list[pa.DataType], first_row: int) -> Grid | None:
    """Parse the file from `first_row` on. Return None if a later row is unlike the first ones."""
    assert source.grid.delimiter
    try:
        with _opened(file) as stream:
            table = delimited.parse(
                stream, source.grid.delimiter, types, encoding=source.choices["encoding"], skipped_rows=first_row - 1
            )
    except ValueError:
        return None
    # A bad cell is quoted as it was written, which only the full route knows.
    if any(_has_huge_number(column) for column in table.columns if column.type == pa.float64()):
        return None
    columns = [tidy(column) if column.type == pa.string() else column for column in table.columns]
    body = Grid(columns, np.arange(len(table)) + first_row)
    last_filled = np.flatnonzero(body.filled())[-1]
    body = body.keep(np.arange(len(body)) <= last_filled)
    # Blank lines and notes leave the last column empty, and only the full route can tell them from gaps.
    if body.columns[-1].null_count or delimited.last_row_spans_lines(body):
        return None
    return body


def _has_huge_number(column: pa.ChunkedArray) -> bool:
    return any(too_large(chunk.to_numpy(zero_copy_only=False)).any() for chunk in column.chunks)
