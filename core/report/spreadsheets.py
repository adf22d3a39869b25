"""Tables as CSV files and workbooks, in which users' text stays text."""

import codecs
import csv
import io
from collections.abc import Sequence

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import xlsxwriter

from riskmill.core.report.html import cell
from riskmill.core.result import Result, Sheet
from riskmill.core.tables.grid import text

_HARMLESS = r"^[-+][\d.,]*([eE][-+]?\d+)?%?$"


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Write UTF-8 CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""
    header = io.StringIO()
    csv.writer(header, lineterminator="\n").writerow(_defused(pa.array(map(str, frame.columns))).to_pylist())
    columns = [_column(values) for _, values in frame.items()]
    content = io.BytesIO()
    pyarrow.csv.write_csv(
        pa.table(columns, [""] * len(columns)), content, pyarrow.csv.WriteOptions(include_header=False)
    )
    return header.getvalue().encode() + content.getvalue()


def _column(values: pd.Series) -> pa.Array:
    if values.dtype.kind in "fiu":
        return pa.array(values)
    codes, distinct = pd.factorize(values)
    texts = pa.array([text(each) or None for each in distinct], pa.string())
    return _defused(texts).take(pa.array(codes, mask=codes < 0))


def _defused(texts: pa.Array) -> pa.Array:
    risky = pc.and_not(pc.match_substring_regex(texts, r"^[-+=@\t\r]"), pc.match_substring_regex(texts, _HARMLESS))
    return pc.if_else(risky, pc.binary_join_element_wise("'", texts, ""), texts)


def csv_file(frame: pd.DataFrame) -> bytes:
    """Write a CSV file with the byte-order mark that Excel needs to show Chinese."""
    return codecs.BOM_UTF8 + csv_bytes(frame)


def sheet_csv(sheet: Sheet) -> bytes:
    """Write one table of a result as a CSV file."""
    return csv_file(pd.DataFrame(sheet.rows, dtype=object, columns=sheet.columns))


def workbook(sheets: Sequence[Sheet]) -> bytes:
    """Write a workbook with one worksheet for each sheet."""
    content = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with xlsxwriter.Workbook(content, options) as book:
        bold = book.add_format({"bold": True})
        for sheet in sheets:
            page = book.add_worksheet(sheet.key)
            # The generic `write` would still take "{=...}" for an array formula.
            page.add_write_handler(str, lambda page, *args: page.write_string(*args))
            page.write_row(0, 0, sheet.columns, bold)
            for number, row in enumerate(sheet.rows, 1):
                page.write_row(number, 0, row)
            page.freeze_panes(1, 0)
            page.set_column(0, len(sheet.columns) - 1, 16)
    return content.getvalue()


def result_workbook(result: Result) -> bytes:
    """Write a result's conclusion, figures, settings and every table."""
    rows: list[list[int | float | str | None]] = [
        ["conclusion", sentence] for sentence in (*result.summary, result.verdict) if sentence
    ]
    rows += [["notice", sentence] for sentence in (*result.notices, *result.reading)]
    rows += [[sheet.key, sheet.note] for sheet in result.tables if sheet.note]
    rows += [[name, value] for name, value in result.metrics.items()]
    rows += [[name, cell(value)] for name, value in result.provenance.items()]
    return workbook([Sheet(key="summary", title="Summary", columns=["item", "value"], rows=rows), *result.tables])
