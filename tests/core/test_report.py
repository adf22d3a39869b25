import base64
import io
import re

import openpyxl
import pandas as pd

from riskmill.core.report import html, spreadsheets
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
    header, texts, numbers = openpyxl.load_workbook(io.BytesIO(spreadsheets.result_workbook(RESULT)))["texts"].rows
    assert [(cell.value, cell.data_type) for cell in header + texts] == [(text, "s") for text in TRICKY * 2]
    assert numbers[0].value == -1.5


def test_formulas_are_defused_in_csv_but_numbers_are_not():
    frame = pd.DataFrame({"=a": ["=1+1", "-2+3", "-5", None], "b": [-1.5, 2, 3, 4]})
    assert spreadsheets.csv_bytes(frame).replace(b'"', b"") == b"'=a,b\n'=1+1,-1.5\n'-2+3,2\n-5,3\n,4\n"
