"""Large, clean CSV files: find the layout in the first lines, then let pandas parse the rest."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from riskmill.core.errors import InputError
from riskmill.core.tables.formats import open_source
from riskmill.core.tables.grid import Grid, Source, tidy
from riskmill.core.tables.layout import Layout, find_layout, trim_body
from riskmill.core.tables.table import Reading
from riskmill.core.tables.values import too_large

FROM_BYTES = 2**20
_SAMPLE_BYTES = 2**17
_GAPS = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "?"]
# Not codes, whose leading zeros and many digits would be lost.
_QUANTITY = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")


def quick_layout(file: Path | bytes, reading: Reading) -> tuple[Source, Layout] | None:
    """Return what the full route would, or None for any file that needs it."""
    size = len(file) if isinstance(file, bytes) else file.stat().st_size
    if size < FROM_BYTES or reading.missing or reading.grades or reading.decimal:
        return None
    with io.BytesIO(file) if isinstance(file, bytes) else file.open("rb") as stream:
        head = stream.read(_SAMPLE_BYTES).rpartition(b"\n")[0]
    if b' "' in head or head.count(b"\n") < 20:
        return None
    try:
        source = open_source(head + b"\n", reading)
        sample = find_layout(source.grid, reading.header_rows)
    except InputError:
        return None
    body, grid, encoding = sample.body, source.grid, source.choices.get("encoding")
    cells = [column[:200].drop_null().to_pylist() for column in body.columns]
    plain = encoding in ("utf_8", "gb18030", "cp1252") and grid.delimiter in (",", ";", "\t", "|")
    odd = any("," in cell or "\n" in cell for column in [*cells, *grid.rows(0, 9)] for cell in column if cell)
    if (
        not plain
        or odd
        or len(body.columns) != grid.usual_width
        or any("，".encode(each) in head for each in ("utf_8", "gbk"))
    ):
        return None

    numeric = [all(cell in _GAPS or _QUANTITY.fullmatch(cell) for cell in column) for column in cells]
    try:
        frame = pd.read_csv(
            io.BytesIO(file) if isinstance(file, bytes) else file,
            sep=grid.delimiter,
            header=None,
            skiprows=int(body.places[0]) - 1,
            dtype={position: float if plain else "str" for position, plain in enumerate(numeric)},
            na_values={position: _GAPS if plain else [""] for position, plain in enumerate(numeric)},
            keep_default_na=False,
            skip_blank_lines=False,
            encoding=encoding,
            compression=None,
        )
    except ValueError:
        return None
    # A bad cell is quoted as it was written, which only the full route knows.
    if any(too_large(values.to_numpy()).any() for _, values in frame.items() if values.dtype == float):
        return None
    columns = [_column(values) for _, values in frame.items()]
    whole = Grid(columns, np.arange(len(frame)) + body.places[0])
    whole = whole.keep(np.arange(len(whole)) <= np.flatnonzero(whole.filled())[-1])
    # pandas pads blank lines and short rows, which only the full route can tell from gaps.
    if len(columns) != len(numeric) or whole.columns[-1].null_count:
        return None
    above = [note for note in sample.notes if note.startswith("Left out above")]
    return source, trim_body(replace(sample, body=whole, notes=above))


def _column(values: pd.Series) -> pa.ChunkedArray:
    column = pa.table([values], ["cells"])["cells"]
    return column if values.dtype == float else tidy(column.cast(pa.string()))
