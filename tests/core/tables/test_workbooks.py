import io
import re
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter
import xlwt
from pandas.testing import assert_frame_equal
from xlsxwriter.utility import xl_cell_to_rowcol

from riskmill.core import InputError
from riskmill.core.tables import Reading, read, workbook

TABLE = [["site", "depth", "load"], *([f"S{n}", n * 1.5, n * n % 7] for n in range(8))]


def xlsx(cells=None, at="A1", other=None, merges=(), number_format="General"):
    """Write the table, further `cells` in the given format, and the cells of an `other` sheet."""
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet, (top, left) = book.add_worksheet("data"), xl_cell_to_rowcol(at)
        for number, row in enumerate(TABLE):
            sheet.write_row(top + number, left, row)
        for place, value in (cells or {}).items():
            sheet.write(place, value, book.add_format({"num_format": number_format}))
        second = book.add_worksheet("other")
        for place, value in (other or {}).items():
            second.write(place, value)
    # XlsxWriter would write every blank cell of a merged range.
    ranges = "".join(f'<mergeCell ref="{merge}"/>' for merge in merges)
    return edited(content.getvalue(), "</sheetData>", f"</sheetData><mergeCells>{ranges}</mergeCells>")


def edited(content, pattern, replacement):
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(copy, "w") as new:
        for part in old.namelist():
            xml = old.read(part).decode()
            new.writestr(part, re.sub(pattern, replacement, xml) if part.endswith("sheet1.xml") else xml)
    return copy.getvalue()


def xls(cells, number_format="General"):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data", cell_overwrite_ok=True)
    for number, row in enumerate(TABLE):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    for place, value in cells.items():
        sheet.write(*xl_cell_to_rowcol(place), value, xlwt.easyxf(num_format_str=number_format))
    book.save(content)
    return content.getvalue()


def assert_clean(table):
    clean = read(xlsx())
    assert_frame_equal(table.frame, clean.frame)
    assert table.columns == clean.columns


@pytest.mark.parametrize("value", ["x", 5])
@pytest.mark.parametrize(
    ("write", "places"),
    [
        *((xlsx, places) for places in ["S1048576", "B1048576", "XFD1", "XFD5", "XFD1048576", "XFD5 S9999", "C500"]),
        *((xls, places) for places in ["S65536", "IV5"]),
    ],
)
def test_a_stray_cell_is_left_out_and_named(write, places, value):
    table = read(write(dict.fromkeys(places.split(), value)))
    assert_clean(table)
    assert all(f"{place} ('{value}')" in table.notes[0] for place in places.split())


def test_a_stray_in_another_sheet_does_not_matter():
    table = read(xlsx(other={"A1": "note", "XFD1048576": 1}))
    assert_clean(table)
    assert table.notes[0] == "Read the sheet 'data', and not 'other'."


def test_a_whole_row_far_below_is_no_stray():
    frame = read(xlsx({"A900000": "S9", "B900000": 2, "C900000": 3})).frame
    assert frame.loc[900_000].tolist() == ["S9", 2, 3]


def test_a_table_in_a_far_corner_keeps_its_row_numbers():
    table = read(xlsx(at="XFA1048001"), Reading(header_rows=[1_048_001]))
    assert (table.frame.index[0], table.frame.to_numpy().tolist()) == (1_048_002, TABLE[1:])


def test_a_sparse_sheet_may_have_more_cells_than_a_sheet_has_rows():
    rows = "".join(f'<row r="{n}">' + f"<c><v>{n}</v></c>" * 100 + "</row>" for n in range(1, 10_501))
    stray = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
    content = edited(xlsx(), "<sheetData>.*</sheetData>", f"<sheetData>{rows}{stray}</sheetData>")
    frame = read(content).frame
    assert (frame.shape, frame.iloc[-1, -1]) == ((10_500, 100), 10_500)


def test_huge_merged_ranges_end_with_the_table():
    table = read(xlsx({"XFD1048576": 1}, merges=["A8:A1048576", "E1:XFC1048576"]))
    assert table.frame["site"].tolist() == ["S0", "S1", "S2", "S3", "S4", "S5", "S6", "S6"]


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(r' r="[A-C]\d"', ""), (r' r="\d+"', ""), (r' r="(\w+)"', r" r='\1'"), ("A1:XFD1048576", "A1")],
)
def test_strays_are_found_however_the_cells_are_numbered(pattern, replacement):
    assert_clean(read(edited(xlsx({"XFD1048576": 1}), pattern, replacement)))


def test_a_malformed_cell_in_a_sparse_sheet_is_damage():
    content = edited(xlsx({"XFD1048576": 1}), '<c( r="C9".*?)</c>', r"<+:c\1</+:c>")
    with pytest.raises(InputError, match="damaged"):
        read(content)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_a_stray_costs_no_memory():
    script = (
        "import sys; from riskmill.core.tables import read; read(sys.stdin.buffer.read()); "
        "print(open('/proc/self/status').read())"
    )
    content = xlsx({"S1048576": 1}, other={"A1": 1, "S1048576": 1})
    status = subprocess.run([sys.executable, "-c", script], input=content, capture_output=True, check=True).stdout
    assert int(re.search(rb"VmHWM:\s*(\d+) kB", status)[1]) < 400_000


@pytest.mark.parametrize("number_format", ["[h]:mm:ss", "yyyy-mm-dd", "hh:mm"])
@pytest.mark.parametrize("number", [1e9, 1e10, -1e10, -1e30])
def test_a_number_too_large_for_a_time_is_read_as_a_number(number, number_format):
    assert read(xlsx({"B3": number}, number_format=number_format)).frame.loc[3, "depth"] == number


def test_the_result_of_a_formula_too_and_other_durations_stay():
    content = xlsx({"B3": 1e10, "A2": 1.5, "XFD99999": 1}, number_format="[h]:mm:ss")
    frame = read(edited(content, "<v>10000000000", "<f>10^10</f><v>10000000000")).frame
    assert (frame.loc[3, "depth"], frame.loc[2, "site"]) == (1e10, "1 day, 12:00:00")


@pytest.mark.parametrize("number", [1e10, -1e30])
def test_in_an_xls_file_its_row_is_named(number):
    with pytest.raises(InputError, match=r"Sheet 'data', row 3: .* format it as a number"):
        read(xls({"B3": number}, "[h]:mm:ss"))


def test_a_panic_in_calamine_is_an_input_error(monkeypatch):
    class PanicException(BaseException):
        pass

    class Broken:
        def from_filelike(self):
            raise PanicException("index out of bounds")

    monkeypatch.setattr(workbook, "CalamineWorkbook", Broken)
    with pytest.raises(InputError, match="cannot be opened"):
        read(xlsx())
