"""Tables as CSV files and workbooks, in which users' text stays text."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from riskmill.core.result import Sheet
from riskmill.core.result.messages import render, say
from riskmill.core.tables.grid import text
from riskmill.core.tables.parallel import by_blocks

_HARMLESS = r"^[-+][\d.,]*([eE][-+]?\d+)?%?$"
# Excel's limits. It counts characters as UTF-16 does, in which some are two.
MOST_ROWS, MOST_COLUMNS, MOST_CHARACTERS, LONGEST_NAME = 1_048_576, 16_384, 32_767, 31
_PIECE = 16_000
_LONG_TEXTS = "long texts"

Row = Sequence[int | float | str | None]


def csv_bytes(frame: pd.DataFrame, start: bytes = b"") -> bytes:
    """Write UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(
        _defused(pa.array(str(render(name)) for name in frame.columns)).to_pylist()
    )
    return csv_lines(frame, start + header.getvalue().encode())


def csv_lines(frame: pd.DataFrame, start: bytes = b"") -> bytes:
    """Write the rows alone."""
    columns = [_column(values) for _, values in frame.items()]
    table = pa.table(columns, [""] * len(columns))
    return b"".join([start, *by_blocks(lambda rows: _lines(table[rows]), len(table))])


def _lines(table: pa.Table) -> pa.Buffer:
    content = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, content, pyarrow.csv.WriteOptions(include_header=False))
    return content.getvalue()


def _column(values: pd.Series) -> pa.Array:
    return pa.array(values) if values.dtype.kind in "fiu" else as_texts(values, _defused)


def as_texts(values: pd.Series, written: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Return a column's texts, messages rendered, as they are `written` in a file. A blank is null."""
    if isinstance(values.dtype, pd.StringDtype):
        texts = pa.array(values).cast(pa.string())
        return written(pc.if_else(pc.equal(texts, ""), None, texts))
    codes, distinct = pd.factorize(values)
    texts = pa.array([text(render(each)) or None for each in distinct], pa.string())
    return written(texts).take(pa.array(codes, mask=codes < 0))


def _defused(texts: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(texts, r"^[-+=@\t\r]"), pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def csv_file(frame: pd.DataFrame) -> bytes:
    """Write a CSV file with the byte-order mark that Excel needs to show Chinese."""
    return csv_bytes(frame, codecs.BOM_UTF8)


def sheet_csv(sheet: Sheet) -> bytes:
    """Write one table of a result as a CSV file."""
    return csv_file(pd.DataFrame(sheet.rows, dtype=object, columns=list(map(render, sheet.columns))))


def save(sheet: Sheet, path: str | Path) -> None:
    """Write one table as a workbook if the name ends in .xlsx, else as CSV."""
    Path(path).write_bytes(workbook([sheet]) if Path(path).suffix.lower() == ".xlsx" else sheet_csv(sheet))


def workbook(sheets: Sequence[Sheet]) -> bytes:
    """Write a workbook with a worksheet for each sheet, and further ones for whatever Excel cannot hold there."""
    return numbered_workbook(sheets)[0]


def numbered_workbook(sheets: Sequence[Sheet]) -> tuple[bytes, dict[str, int]]:
    """Return that workbook, and the number of each worksheet by its name."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        pieces = [piece for sheet in sheets for piece in _write_sheet(book, sheet.key, sheet.columns, sheet.rows)]
        if pieces:
            _write_sheet(book, _LONG_TEXTS, [say("worksheet"), say("cell"), say("part"), say("text")], pieces)
    return content.getvalue(), {page.name: number for number, page in enumerate(book.worksheets(), 1)}


def _write_sheet(book: xlsxwriter.Workbook, key: str, header: Row, rows: Sequence[Row]) -> list[Row]:
    """Write as many worksheets as a table needs. Return the whole of each text that was cut, in pieces."""
    pieces: list[Row] = []
    bold = book.add_format({"bold": True})
    for number, part in enumerate(_parts(header, rows), 1):
        suffix = f" ({number})" if number > 1 else ""
        page = book.add_worksheet(key[: LONGEST_NAME - len(suffix)] + suffix)
        for row, values in enumerate(part):
            style = None if row else bold
            for column, value in enumerate(map(render, values)):
                if isinstance(value, str) and _too_long(value):
                    pieces += _pieces(value, page.name, xl_rowcol_to_cell(row, column))
                    value = _cut(value)
                # The generic `write` would take some texts for formulas or links.
                write = page.write_string if isinstance(value, str) else page.write
                write(row, column, value, style)
        page.freeze_panes(1, 0)
        page.set_column(0, len(part[0]) - 1, 16)
    return pieces


def _parts(header: Row, rows: Sequence[Row]) -> Iterator[list[Row]]:
    """Divide a table into parts that fit a worksheet. Each repeats the header and the first column."""
    width = max(map(len, [header, *rows]))
    for top in range(0, max(len(rows), 1), MOST_ROWS - 1):
        band = [header, *rows[top : top + MOST_ROWS - 1]]
        for left in range(1, max(width, 2), MOST_COLUMNS - 1):
            yield [[*row[:1], *row[left : left + MOST_COLUMNS - 1]] for row in band]


def _cut(value: str) -> str:
    mark = say("… [cut: the whole text is in the worksheet '{name}']", name=_LONG_TEXTS)
    return value[:_PIECE] + render(mark)


def _too_long(value: str) -> bool:
    return len(value) > _PIECE and len(value.encode("utf_16_le")) > 2 * MOST_CHARACTERS


def _pieces(value: str, worksheet: str, place: str) -> Iterable[Row]:
    starts = range(0, len(value), _PIECE)
    return [[worksheet, place, part, value[start : start + _PIECE]] for part, start in enumerate(starts, 1)]
