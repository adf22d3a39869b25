import base64
import io
import re

import openpyxl
import pandas as pd
import pytest

from riskmill.core.report import html, spreadsheets
from riskmill.core.report.workbook import workbook
from riskmill.core.result import Chart, Result, Series, Sheet

TRICKY = ["=1+1", "{=SUM(A1)}", "<b>粗</b>", "$x^$", "@a", "-2+3", "http://example.invalid"]
RESULT = Result(
    summary=TRICKY,
    tables=[Sheet(key="texts", title="<b>", columns=TRICKY, rows=[TRICKY, [-1.5] * 7])],
    charts=[Chart(key="c", title="<b>", x_label="<b>粗</b>", y_label="$x^$", series=[Series(name="a", x=[1], y=[2])])],
)


def test_text_stays_text_in_the_report_and_its_charts():
    page = html.report(RESULT, "<b>", "").decode()
    assert "<b>" not in page
    picture = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1]).decode()
    assert "&lt;b&gt;粗&lt;/b&gt;" in picture
    assert "$x^$" in picture


def test_text_stays_text_in_the_workbook():
    header, texts, numbers = openpyxl.load_workbook(io.BytesIO(workbook(RESULT)))["texts"].rows
    assert [(cell.value, cell.data_type) for cell in header + texts] == [(text, "s") for text in TRICKY * 2]
    assert numbers[0].value == -1.5


def test_formulas_are_defused_in_csv_but_numbers_are_not():
    frame = pd.DataFrame({"=a": ["=1+1", "-2+3", "-5", None], "b": [-1.5, 2, 3, 4]})
    assert spreadsheets.csv_bytes(frame).replace(b'"', b"") == b"'=a,b\n'=1+1,-1.5\n'-2+3,2\n-5,3\n,4\n"


def worksheets(*sheets):
    book = openpyxl.load_workbook(io.BytesIO(spreadsheets.workbook(sheets)))
    return {page.title: [list(row) for row in page.values] for page in book}


@pytest.mark.parametrize("text", ["x" * 32_768, "风险" * 40_000, "😀" * 16_384], ids=["ascii", "chinese", "emoji"])
def test_a_long_cell_is_marked_and_kept_whole_and_so_is_its_row(text):
    fits = "y" * 32_767
    pages = worksheets(Sheet(key="t", title="", columns=["a", "b", "c"], rows=[[fits, text, 3]]))
    first, cut, last = pages["t"][1]
    assert (first, last) == (fits, 3)
    assert cut.startswith(text[:100])
    assert cut.endswith("[cut: the whole text is in the worksheet 'long texts']")
    assert {tuple(row[:2]) for row in pages["long texts"][1:]} == {("t", "B2")}
    assert "".join(row[3] for row in pages["long texts"][1:]) == text


def test_columns_past_excels_last_continue_on_another_worksheet():
    columns, row = [f"c{n}" for n in range(16_386)], list(range(16_386))
    pages = worksheets(Sheet(key="wide", title="", columns=columns, rows=[row]))
    assert pages == {
        "wide": [columns[:16_384], row[:16_384]],
        "wide (2)": [["c0", "c16384", "c16385"], [0, 16_384, 16_385]],
    }


def test_rows_past_excels_last_continue_under_the_same_header(monkeypatch):
    monkeypatch.setattr(spreadsheets, "MOST_ROWS", 3)
    pages = worksheets(Sheet(key="k" * 31, title="", columns=["a"], rows=[[1], [2], [3]]))
    assert pages == {"k" * 31: [["a"], [1], [2]], "k" * 27 + " (2)": [["a"], [3]]}
