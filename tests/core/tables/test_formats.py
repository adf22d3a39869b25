import io
import struct
import zipfile
from datetime import date

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from riskmill.core import InputError
from riskmill.core.tables import Reading, admit, formats, limits, read, readstat_process
from riskmill.core.tables.grid import Declared

SITES = pd.DataFrame({"site": [f"地点{n}" for n in range(24)], "depth": [n * 1.5 + 0.125 for n in range(24)]})
ROWS = SITES.to_numpy().tolist()


def cells(content):
    frame = read(content).frame
    return frame.astype(object).where(frame.notna(), None).to_numpy().tolist()


def source(content):
    found = formats.open_source(content, Reading())
    return {name: list(rest) for name, *rest in (column.to_pylist() for column in found.grid.columns)}, found.declared


@pytest.fixture
def sav(tmp_path):
    def write(frame, **options):
        pyreadstat.write_sav(pd.DataFrame(frame), tmp_path / "file", **options)
        return (tmp_path / "file").read_bytes()

    return write


def dta(frame, **options):
    content = io.BytesIO()
    pd.DataFrame(frame).to_stata(content, write_index=False, **{"version": 118, **options})
    return content.getvalue()


def with_rows(content, rows):
    return content[:80] + struct.pack("<i", rows) + content[84:]


@pytest.mark.parametrize("options", [{}, {"row_compress": True}, {"compress": True}])
def test_spss(sav, options):
    content = sav(SITES, **options)
    assert cells(content) == cells(with_rows(content, -1)) == ROWS
    assert formats.may_expand(content)
    for end in (100, 300, len(content) - 30):
        with pytest.raises(InputError, match="cut off"):
            read(content[:end])


def test_spss_labels_and_missing_codes(sav):
    columns, declared = source(
        sav(
            {
                "risk": [2, 1, 9, None],
                "age": [30, 99, 97, 41],
                "zone": ["n", "s", "x", ""],
                "day": [date(2020, 1, 2)] * 4,
            },
            variable_value_labels={
                "risk": {3: "高", 1: "低", 2: "中", 9: "refused"},
                "age": {99: "refused"},
                "zone": {"n": "north", "s": "south"},
            },
            missing_ranges={"risk": [8, 9], "age": [{"lo": 95, "hi": 100}, -1], "zone": ["x"]},
            variable_measure={"risk": "ordinal", "zone": "nominal"},
            variable_format={"day": "SDATE10"},
        )
    )
    assert columns == {
        "risk": ["中", "低", "9", None],
        "age": ["30", "99", "97", "41"],
        "zone": ["north", "south", "x", None],
        "day": ["2020-01-02"] * 4,
    }
    assert declared == {
        "risk": Declared(["8", "9"], {"1": "低", "2": "中", "3": "高"}, ordered=True),
        "age": Declared(["-1", "97", "99"]),
        "zone": Declared(["x"], {"n": "north", "s": "south"}),
    }
    assert list(declared["risk"].labels) == ["1", "2", "3"]


def test_spss_is_held_to_the_limits_before_it_is_loaded(sav, monkeypatch):
    content = sav(SITES, compress=True)
    with pytest.raises(InputError, match="6,000,000 rows"):
        read(with_rows(content, 6_000_000))
    with pytest.raises(InputError, match="when unpacked"):
        read(content[:-8] + struct.pack("<i", 2**30) + content[-4:])
    monkeypatch.setattr(limits, "MOST_ROWS", 10)
    with pytest.raises(InputError, match="11 rows"):
        read(with_rows(content, -1))


def test_a_crash_in_the_library_is_an_input_error(tmp_path, monkeypatch):
    (tmp_path / "crash.py").write_text("import os; os._exit(139)")
    monkeypatch.setattr(readstat_process, "__file__", str(tmp_path / "crash.py"))
    with pytest.raises(InputError, match="crashed"):
        read(dta(SITES))


def test_stata():
    content = dta(SITES)
    assert cells(content) == ROWS
    for end in (50, 900, len(content) - 30):
        with pytest.raises(InputError, match="cut off"):
            read(content[:end])


@pytest.mark.parametrize("version", [114, 117])
@pytest.mark.parametrize(("name", "encoding"), [("Größe", "cp1252"), ("高风险", "gbk"), ("高风险", "utf-8")])
def test_old_stata_files_do_not_name_their_encoding(version, name, encoding):
    stored = name.encode(encoding)
    content = dta({"site": ["X" * len(stored)], "x": [1.5]}, version=version).replace(b"X" * len(stored), stored)
    assert cells(content) == [[name, 1.5]]


def test_stata_labels_and_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"soil": [2, "a", 1, None]}),
        tmp_path / "file",
        missing_user_values={"soil": ["a"]},
        variable_value_labels={"soil": {1: "clay", 2: "sand", "a": "refused"}},
    )
    columns, declared = source((tmp_path / "file").read_bytes())
    assert columns == {"soil": ["sand", None, "clay", None]}
    assert declared == {"soil": Declared(labels={"1": "clay", "2": "sand"})}


def test_stata_dates_and_single_precision():
    forms = ["td", "tc", "tm", "tq"]
    frame = {form: pd.to_datetime(["2020-04-01"]) for form in forms} | {"x": pd.Series([12.9], dtype="float32")}
    columns, _ = source(dta(frame, convert_dates={form: form for form in forms}))
    assert columns == {form: ["2020-04-01"] for form in forms} | {"x": ["12.9"]}


def test_a_long_text_in_stata_counts_for_every_row(monkeypatch):
    content = dta({"remark": ["x" * 3000] * 100, "n": range(100)}, convert_strl=["remark"])
    assert len(cells(content)) == 100
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 100_000)
    with pytest.raises(InputError, match="long texts"):
        read(content)


ARFF = """% 示例
@RELATION 'made up'

@attribute\t'site name'\tstring
@attribute 深度 INTEGER [0,100] % metres
@attribute "it's" {'very low', 高}
@attribute day date "yyyyMMdd"
@data
'a, 5% b',1.5,高,20200102
% a comment
?, ?, 'very low', ? % another
{0 c, 3 20210304}
d 4 高 20200102
e,1.234,高,20200102,{2}
"""


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gbk", "\r\n"), ("utf-16", "\r")]
)
def test_arff(encoding, end):
    content = ARFF.replace("\n", end).encode(encoding)
    assert source(content)[0] == {
        "site name": ["a, 5% b", None, "c", "d", "e"],
        "深度": ["1.5", None, "0", "4", "1.234e0"],
        "it's": ["高", "very low", "very low", "高", "高"],
        "day": ["2020-01-02", None, "2021-03-04", "2020-01-02", "2020-01-02"],
    }
    assert any("weights" in note for note in read(content).notes)
    assert formats.may_expand(content)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ARFF + "f,1", "line 15: the row does not have one value"),
        (ARFF + "f,1,低,?", "line 15: a value is not among"),
        (ARFF + "f,deep,高,?", "line 15: a numeric attribute"),
        (ARFF + "{7 1}", "line 15"),
        (ARFF.partition("@data")[0], "ends before @data"),
        (ARFF.replace("string", "strung"), "line 4: an @attribute"),
        (ARFF.replace("string", "relational"), "'site name' holds tables"),
    ],
)
def test_damaged_arff(text, words):
    with pytest.raises(InputError, match=words):
        read(text.encode())


def test_sparse_rows_count_in_full():
    header = "@relation r\n" + "".join(f"@attribute a{n} real\n" for n in range(5_000))
    with pytest.raises(InputError, match="25,000,000 cells"):
        admit(io.BytesIO((header + "@data\n" + "{}\n" * 5_000).encode()))


def cell(value, more=""):
    if isinstance(value, str):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{value}</text:p></table:table-cell>'
    return f'<table:table-cell office:value-type="float" office:value="{value}" {more}/>'


def row(content, more=""):
    return f"<table:table-row {more}>{content}</table:table-row>"


def down(count):
    return f'table:number-rows-repeated="{count}"'


def across(count):
    return f'table:number-columns-repeated="{count}"'


def ods(below="", columns=""):
    padding = f"<table:table-cell {across(16_382)}/>"
    rows = "".join(row("".join(map(cell, values)) + padding) for values in [list(SITES), *ROWS])
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="data">'
            f"{columns}{rows}{below}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    return content.getvalue()


def test_ods_with_empty_rows_to_the_end_of_the_sheet():
    assert cells(ods(row(f"<table:table-cell {across(16_384)}/>", down(1_048_551)))) == ROWS


def test_ods_merges_repeats_and_dates():
    merged = row(cell("north", 'table:number-rows-spanned="2"') + cell(1)) + row(
        "<table:covered-table-cell/>" + cell(2)
    )
    day = '<table:table-cell office:value-type="date" office:date-value="2020-01-02"/>'
    assert cells(ods(merged + row(day + cell(3), down(2))))[24:] == [
        ["north", 1],
        ["north", 2],
        *[["2020-01-02", 3]] * 2,
    ]


REFUSED = {
    "'data' reaches": row(cell(1, across(1_000)), down(1_000_000)),
    "rows, and the limit": row(cell(1), down(10**12)),
    "columns, and the limit": row(cell(1, across(10**9))),
    "when unpacked": row(cell("x" * 10_000), down(1_000_000)),
    "bytes when": row(cell('<text:s text:c="2000000000"/>')),
    "damaged": "<table:table-row>",
    "repeated=-1": row(cell(1), down(-1)),
}


@pytest.mark.parametrize("words", REFUSED)
def test_ods_is_refused_before_it_is_loaded(words):
    with pytest.raises(InputError, match=words):
        read(ods(REFUSED[words]))


def test_hidden_lines_in_ods():
    hidden = 'table:visibility="collapse"'
    table = read(ods(row(cell("x") + cell(1), hidden), f"<table:table-column/><table:table-column {hidden}/>"))
    assert [note.partition(" is hidden")[0] for note in table.notes[:2]] == ["Row 26", "Column B"]


def test_hidden_lines_in_xlsx_are_read_and_named_unless_empty():
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        sheet = book.add_worksheet()
        for number, values in enumerate([list(SITES), *ROWS]):
            sheet.write_row(number, 0, values)
        for number in (3, 4, 5, 40):
            sheet.set_row(number, options={"hidden": True})
        sheet.set_column("B:F", options={"hidden": True})
    table = read(content.getvalue())
    assert len(table.frame) == 24
    assert table.notes[0].startswith("3 rows are hidden in the sheet, and were read: 4, 5, 6.")
    assert table.notes[1].startswith("Column B is hidden")
