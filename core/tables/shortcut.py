"""Large, clean CSV files: find the layout in the first lines, then parse numbers straight from the bytes."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.csv

from riskmill.core.errors import InputError
from riskmill.core.tables import limits
from riskmill.core.tables.formats import Source, open_source
from riskmill.core.tables.grid import Grid, tidy
from riskmill.core.tables.layout import Layout, find_layout, trim_body
from riskmill.core.tables.table import Reading

FROM_BYTES = 2**20
_SAMPLE_BYTES = 2**17
_GAPS = ["", "NA", "N/A", "NaN", "nan", "NULL", "null", "?"]
# Not codes, whose leading zeros and many digits would be lost.
_QUANTITY = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d+)?")


def quick_layout(content: memoryview, reading: Reading) -> tuple[Source, Layout] | None:
    """Return what the full route would, or None for any file that needs it."""
    if not FROM_BYTES <= len(content) <= limits.MOST_BYTES or reading.missing or reading.grades or reading.decimal:
        return None
    head = bytes(content[:_SAMPLE_BYTES]).rpartition(b"\n")[0]
    if b' "' in head or head.count(b"\n") < 20:
        return None
    try:
        source = open_source(head + b"\n", reading)
        sample = find_layout(source.grid, reading.header_rows)
    except InputError:
        return None
    body, grid = sample.body, source.grid
    cells = [column[:200].drop_null().to_pylist() for column in body.columns]
    plain = source.choices.get("encoding") in ("utf_8", "ascii") and grid.delimiter in (",", ";", "\t", "|")
    odd = any("," in cell or "\n" in cell for column in [*cells, *grid.rows(0, 9)] for cell in column if cell)
    if not plain or odd or len(body.columns) != grid.usual_width or "，".encode() in head:
        return None

    types = {
        str(position): pa.float64() if all(c in _GAPS or _QUANTITY.fullmatch(c) for c in column) else pa.string()
        for position, column in enumerate(cells)
    }
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(content),
            pyarrow.csv.ReadOptions(column_names=list(types), skip_rows=body.places[0] - 1),
            pyarrow.csv.ParseOptions(delimiter=grid.delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=_GAPS),
        )
    except pa.ArrowInvalid:
        return None
    limits.check_shape(*table.shape)
    columns = [tidy(column) if column.type == pa.string() else column for column in table.columns]
    whole = Grid(columns, np.arange(len(table)) + body.places[0])
    filled = whole.filled()
    if not filled[:-5].all():
        return None  # A row of NA is a row, a blank line is not, and here they look alike.
    above = [note for note in sample.notes if note.startswith("Left out above")]
    return source, trim_body(replace(sample, body=whole.keep(filled > 0), notes=above))
