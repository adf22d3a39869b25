"""Tables as CSV files and workbooks, in which users' text stays text."""

import io
from collections.abc import Sequence

import pandas as pd
import xlsxwriter

from riskmill.core.report.html import cell
from riskmill.core.result import Result, Sheet

_FORMULA = r"^(?=[=@\t\r]|[-+](?![\d.,]*$))"


def csv_text(frame: pd.DataFrame) -> str:
    """Write CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def defuse(texts: pd.Series) -> pd.Series:
        codes, distinct = pd.factorize(texts)
        safe = pd.Series(distinct, dtype=object).replace(_FORMULA, "'", regex=True)
        return pd.Series(safe.reindex(codes).to_numpy(), index=texts.index)

    safe = frame.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else defuse(column))
    return safe.to_csv(index=False, header=defuse(frame.columns.to_series()).tolist(), lineterminator="\n")


def csv_file(frame: pd.DataFrame) -> bytes:
    """Write a CSV file with the byte-order mark that Excel needs to show Chinese."""
    return csv_text(frame).encode("utf-8-sig")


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
    rows: list[list[int | float | str | None]] = [["conclusion", sentence] for sentence in result.summary]
    rows += [["notice", sentence] for sentence in result.notices]
    rows += [[sheet.key, sheet.note] for sheet in result.tables if sheet.note]
    rows += [[name, value] for name, value in result.metrics.items()]
    rows += [[name, cell(value)] for name, value in result.provenance.items()]
    return workbook([Sheet(key="summary", title="Summary", columns=["item", "value"], rows=rows), *result.tables])
