"""Small grids that are settings, not data: a table of rules, or matrices of judgements."""

import io
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from riskmill.core.result.messages import say
from riskmill.core.tables import limits
from riskmill.core.tables.admission import admit
from riskmill.core.tables.formats import open_source
from riskmill.core.tables.grid import text
from riskmill.core.tables.table import Reading

MOST_CELLS = 50_000
Cells = list[list[str | None]]


def read_cells(content: bytes, sheet: str | None = None) -> Cells:
    """Return a file's cells as they stand. `sheet` is read if the workbook has one of that name."""
    admit(io.BytesIO(content))
    source = open_source(content, Reading())
    if sheet in source.sheets:
        source = open_source(content, Reading(sheet=sheet))
    limits.check(say("cells"), len(source.grid) * len(source.grid.columns), MOST_CELLS)
    return source.grid.rows(0, len(source.grid))


def _as_cells(value: Any) -> Any:
    """Accept text as pasted, or rows of values."""
    if isinstance(value, str):
        return read_cells(value.encode())
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple) or not all(isinstance(row, list | tuple) for row in value):
        return value
    width = max(map(len, value), default=0)
    limits.check(say("cells"), width * len(value), MOST_CELLS)
    return [[text(cell) or None for cell in row] + [None] * (width - len(row)) for row in value]


CellsSetting = Annotated[
    Cells, BeforeValidator(_as_cells, json_schema_input_type=list[list[str | float | None]] | str), Field(min_length=1)
]
"""A setting that holds a grid. Mark its field with `from_file`, so that forms and commands take a file for it."""


def from_file(sheet: str | None = None) -> dict[str, Any]:
    """Return the schema's mark for a setting that may be read from a file, preferably from `sheet`."""
    return {"x-file": {"sheet": sheet}}
