"""From a file's bytes to a typed table."""

import hashlib
import io
from pathlib import Path

import pandas as pd

from riskmill.core.errors import InputError
from riskmill.core.tables.table import Column, Reading, Table
from riskmill.core.tables.values import as_numbers

MOST_BYTES = 256 * 2**20


def read(content: bytes, reading: Reading | None = None) -> Table:
    """Read a UTF-8 CSV file with its header on the first line."""
    try:
        frame = pd.read_csv(io.BytesIO(content))
    except ValueError as error:
        raise InputError(f"The file is not a UTF-8 CSV table: {error}", "file") from None
    frame.index += 2
    columns = []
    for name, cells in frame.items():
        column = Column(name=name, kind="number", missing=cells.isna().sum())
        if pd.to_numeric(cells, errors="coerce").count() < cells.count() / 2:
            column.kind, column.categories = "category", list(cells.dropna().unique())
        else:
            try:
                frame[name] = as_numbers(cells)
            except InputError as error:
                column.problem = str(error)
        columns.append(column)
    return Table(frame, columns, [], hashlib.sha256(content).hexdigest())


def read_table(path: str | Path) -> pd.DataFrame:
    """Read a table from a file."""
    return read(Path(path).read_bytes()).frame.reset_index(drop=True)
