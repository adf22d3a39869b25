"""Large, clean CSV files: find the layout in the first lines, then let pandas parse the rest.

Arrow, which parses all other text, is slower than pandas at turning a large file into whole columns of numbers.
"""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from riskmill.core.errors import InputError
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
    if not _is_clean(head, source, first_cells):
        return None
    body = _whole_body(file, source, list(map(_holds_quantities, first_cells)), first_row)
    if body is None:
        return None
    above = [note for note in sample.notes if note.subject is Subject.ROWS_ABOVE]
    return source, trim_body(replace(sample, body=body, notes=above))


def _opened(file: Path | bytes) -> IO[bytes]:
    return io.BytesIO(file) if isinstance(file, bytes) else file.open("rb")


def _is_clean(head: bytes, source: Source, first_cells: list[list[str]]) -> bool:
    """Say whether the first lines can be parsed as they stand, with nothing to rewrite or to leave out."""
    grid = source.grid
    usual_text = source.choices.get("encoding") in ("utf_8", "gb18030", "cp1252")
    usual_delimiter = grid.delimiter in (",", ";", "\t", "|")
    every_column_kept = len(first_cells) == grid.usual_width
    cells = [cell for row in grid.rows(0, 9) for cell in row if cell]
    cells += [cell for column in first_cells for cell in column]
    odd_cells = any("," in cell or "\n" in cell for cell in cells)
    wide_commas = any("，".encode(encoding) in head for encoding in ("utf_8", "gbk"))
    return usual_text and usual_delimiter and every_column_kept and not odd_cells and not wide_commas


def _holds_quantities(cells: list[str]) -> bool:
    return all(_QUANTITY.fullmatch(cell) or cell in MISSING_AS_WRITTEN for cell in cells)


def _whole_body(file: Path | bytes, source: Source, numeric: list[bool], first_row: int) -> Grid | None:
    """Parse the file from `first_row` on. Return None if a later row is unlike the first ones."""
    try:
        frame = pd.read_csv(
            io.BytesIO(file) if isinstance(file, bytes) else file,
            sep=source.grid.delimiter,
            header=None,
            skiprows=first_row - 1,
            dtype={position: float if numbers else "str" for position, numbers in enumerate(numeric)},
            na_values={position: MISSING_AS_WRITTEN if numbers else [""] for position, numbers in enumerate(numeric)},
            keep_default_na=False,
            skip_blank_lines=False,
            encoding=source.choices["encoding"],
            compression=None,
        )
    except ValueError:
        return None
    # A bad cell is quoted as it was written, which only the full route knows.
    if any(too_large(values.to_numpy()).any() for _, values in frame.items() if values.dtype == float):
        return None
    body = Grid([_column(values) for _, values in frame.items()], np.arange(len(frame)) + first_row)
    last_filled = np.flatnonzero(body.filled())[-1]
    body = body.keep(np.arange(len(body)) <= last_filled)
    # pandas pads blank lines and short rows, which only the full route can tell from gaps.
    if len(body.columns) != len(numeric) or body.columns[-1].null_count:
        return None
    return body


def _column(values: pd.Series) -> pa.ChunkedArray:
    column = pa.table([values], ["cells"])["cells"]
    return column if values.dtype == float else tidy(column.cast(pa.string()))
