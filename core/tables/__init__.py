"""Reading tables as analysts save them: bytes to a grid, the grid to a layout, its cells to typed columns."""

from riskmill.core.tables.admission import admit
from riskmill.core.tables.reader import read, read_file, read_row, read_table
from riskmill.core.tables.table import Column, Preview, Reading, Table

__all__ = ["Column", "Preview", "Reading", "Table", "admit", "read", "read_file", "read_row", "read_table"]
