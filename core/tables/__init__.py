"""Reading tables."""

from riskmill.core.tables.reader import read, read_table
from riskmill.core.tables.table import Column, Reading, Table

__all__ = ["Column", "Reading", "Table", "read", "read_table"]
