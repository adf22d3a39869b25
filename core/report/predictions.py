"""Scored rows as CSV. A long table is scored and written in blocks, so its results are never all in memory."""

import codecs
from collections.abc import Iterator

import pandas as pd

from riskmill.core.plans import one_blas_thread
from riskmill.core.report import spreadsheets
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table
from riskmill.core.tables.parallel import in_turn, small_blocks


def csv_file(model: Model, table: Table, rows: Rows | None = None, held_out: pd.DataFrame | None = None) -> bytes:
    """Return predictions.csv: what `Model.annotate` gives, with the byte-order mark that Excel needs."""
    return b"".join([codecs.BOM_UTF8, *csv_pieces(model, table, rows or model.read(table), held_out)])


def csv_piece(model: Model, table: Table, rows: Rows, part: slice, held_out: pd.DataFrame | None = None) -> bytes:
    """Return the lines of a part of the rows, after the header if it is the first."""
    annotated = model.annotate(table, rows, held_out, part)
    return spreadsheets.csv_lines(annotated) if part.start else spreadsheets.csv_bytes(annotated)


def csv_pieces(model: Model, table: Table, rows: Rows, held_out: pd.DataFrame | None = None) -> Iterator[bytes]:
    """Yield the header and the lines, a block at a time."""
    aligned = None if held_out is None else held_out.reindex(rows.frame.index)

    def piece(part: slice) -> bytes:
        return csv_piece(model, table, rows, part, None if aligned is None else aligned.iloc[part])

    with one_blas_thread():
        yield from in_turn(piece, small_blocks(len(rows), len(table.columns)))
