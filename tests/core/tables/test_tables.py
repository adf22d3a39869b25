import io
import json
import pickle
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pytest
import scipy.io
import xlsxwriter
import xlwt
from hypothesis import given
from hypothesis import strategies as st

from riskmill.core import InputError, read_table
from riskmill.core.result.messages import Message
from riskmill.core.tables import Reading, formats, limits, read, read_row
from riskmill.core.tables.notation import Notation

NAMES = ["项目", "进度", "成本", "比例", "风险"]
ROWS = [
    ["甲项目", 61.5, 1200, 0.35, "低"],
    ["乙项目", -72, 3400.5, 0.5, "中"],
    ["丙项目", None, 560, 0.8, "高"],
    ["丁项目", 45, 980, 0.125, "低"],
    ["戊项目", 79, 1215200, 0.65, "高"],
    ["己项目", 66.25, 2750, 0.45, "中"],
    ["庚项目", 52.5, 1830, 0.3, "低"],
]
TABLE = [NAMES, *ROWS]


def lines(rows, delimiter=",", spell=str, gap=""):
    def cell(value):
        return gap if value is None else value if isinstance(value, str) else spell(value)

    return "\n".join(delimiter.join(map(cell, row)) for row in rows) + "\n"


def xlsx(merges=(), **sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for merge in merges:
                sheet.merge_range(merge, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def xls(rows):
    book, content = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(content)
    return content.getvalue()


def mat(**variables):
    content = io.BytesIO()
    scipy.io.savemat(content, variables)
    return content.getvalue()


def table_of(content, **corrections):
    return read(content if isinstance(content, bytes) else content.encode(), Reading(**corrections))


def cells(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_numpy().tolist()


def wide(value):
    return "".join(unicodedata.lookup(f"FULLWIDTH {unicodedata.name(c)}") for c in str(value))


TITLED = [["某公司项目风险评估表"], [None, None, None, None, "单位：万元"], [], *TABLE]
FOOTED = [*TABLE, ["合计", 232.25, 1225920.5], ["平均值", 38.7], [], ["注：数据为示意，来源：内部"], ["制表人 某某"]]
SAVED = {
    "utf-8 with a mark": lines(TABLE).encode("utf-8-sig"),
    "gbk": lines(TABLE).replace("\n", "\r\n").encode("gbk"),
    "utf-16 tabs": lines(TABLE, "\t").encode("utf-16"),
    "old mac": lines(TABLE).replace("\n", "\r"),
    "aligned spaces": lines(TABLE, "   ", gap="NA"),
    "full-width": lines(TABLE, "，", wide, "？"),
    "stray spaces": lines(TABLE, " ,\u3000", gap="—"),
    "decimal commas": lines(TABLE, ";", lambda x: str(x).replace(".", ","), "/"),
    "quoted thousands": lines(TABLE, spell=lambda x: f'"{x:,}"'),
    "european thousands": lines(TABLE, ";", lambda x: f"{x:,}".translate({44: ".", 46: ","})),
    "spaced thousands": lines(TABLE, "\t", lambda x: f"{x:,}".replace(",", "\xa0")),
    "percent": lines(TABLE, spell=lambda x: f"{x * 100:g}%" if 0 < x < 1 else str(x)),
    "accounting": lines(TABLE, spell=lambda x: f"({-x})" if x < 0 else f"¥{x}" if x > 500 else str(x)),
    "fractions": lines(TABLE).replace("0.5,中", "1/2,中", 1).replace("3401/2", "3400.5").replace("0.125", "1/8"),
    "titles": lines(TITLED),
    "foot": lines(FOOTED),
    "subtotal": lines([*TABLE[:3], ["小计", -10.5, 4600.5, None, None], *TABLE[3:]]),
    "unlabelled total": lines([*TABLE, [None, 232.25, 1225920.5, 3.175, None]]),
    "repeated header": lines([*TABLE[:4], NAMES, *TABLE[4:]]),
    "units row": lines([NAMES, [None, "分", "万元", "-", None], *ROWS]),
    "dashes for units": lines([NAMES, ["-"] * 5, *ROWS]),
    "groups": lines([["项目", "指标", None, None, "风险"], [None, *NAMES[1:4], None], *ROWS]),
    "blank rows and columns": lines([row for each in TABLE for row in ([None, *each[:2], None, *each[2:], None], [])]),
    "indicators in rows": lines(zip(*TABLE, strict=True)),
    "markdown fence": f"```csv\n{lines(TABLE)}```\n",
    "json": json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS]),
    "json lines": "\n".join(json.dumps(dict(zip(NAMES, row, strict=True))) for row in ROWS),
    "xls": xls(TITLED),
    "xlsx after a cover": xlsx(cover=[["Report"]], data=FOOTED),
    "xlsx with merges": xlsx(
        ["A1:E1", "A2:A3", "B2:D2", "E2:E3"],
        s=[["表1"], ["项目", "指标", None, None, "风险"], [None, *NAMES[1:4]], *ROWS],
    ),
    "xlsx with a side note": xlsx(s=[NAMES, [*ROWS[0], None, "check this"], *ROWS[1:]]),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(way):
    table = table_of(SAVED[way])
    assert list(table.frame) == NAMES
    assert cells(table) == ROWS
    assert [column.role for column in table.columns] == ["label", *["indicator"] * 4]
    assert table.columns[-1].categories == ["低", "中", "高"]


def test_what_is_left_out_is_reported():
    notes = " ".join(table_of(lines([*TITLED, *FOOTED[8:]])).notes)
    for words in ("row 1 ('某公司", "row 2 ('单位", "row 12 ('合计", "row 15 ('注", "labels, not indicators: '项目'"):
        assert words in notes


@given(
    st.lists(st.tuples(*[st.floats(-1e50, 1e50) | st.none()] * 3), max_size=8),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), (" ", ".")]),
)
def test_numbers_come_back_exactly(rows, marks):
    rows = [[0.5, 1.5, 2.5], *map(list, rows), [3.5, 4.25, 5.75]]
    text = lines([["a", "b", "c"], *rows], marks[0], lambda x: repr(x).replace(".", marks[1]), "NA")
    assert cells(table_of(text)) == rows


@given(st.binary(max_size=200) | st.text('ab1 2.,;\t"\n\n-%高[]{}', max_size=60).map(str.encode), st.booleans())
@pytest.mark.parametrize("transpose", [None, True])
def test_any_bytes_give_a_table_or_a_message(transpose, content, header):
    try:
        assert table_of(b"a,b\n" * header + content, transpose=transpose).preview().rows > 0
    except InputError:
        return


@pytest.mark.parametrize(
    "order",
    [
        "low risk,mid risk,high risk",
        "Very Low,Low,Medium,High,Very High",
        "低,较低,中等,较高,高",
        "低风险,一般风险,较大风险,重大风险",
        "Ⅰ,Ⅱ,Ⅲ,Ⅳ,Ⅴ",
        "II级,IV级,V级,IX级",
        "一级,二级,三级",
        "2级,3级,10级",
        "无,轻微,中等,强烈",
        "优,良,中,差",
        "good,average,poor",
        "none,mild,severe",
        "蓝色,黄色,橙色,红色",
        "no,yes",
    ],
)
def test_grades_get_their_natural_order(order):
    grades = order.split(",")
    table = table_of(lines([["level", "x"], *([grade, n * n] for n, grade in enumerate(sorted(grades) * 2))]))
    assert (table.columns[0].kind, table.columns[0].categories, len(table.frame)) == ("grade", grades, 2 * len(grades))


def test_an_unknown_order_is_not_invented_but_can_be_given():
    text = "x,soil\n1,sand\n5,clay\n2,Sand\n7,sand\n"
    assert table_of(text).columns[1].kind == "category"
    assert table_of(text, grades={"soil": "clay,sand"}).frame["soil"].cat.codes.tolist() == [1, 0, 1, 1]
    with pytest.raises(InputError, match="leaves out 'clay'"):
        table_of(text, grades={"soil": ["sand"]})


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (["about 3", "1", "2", "4"], "Column 'x', row 2: 'about 3' is not a number"),
        (["1", "2", "3", "待定"], "row 5: '待定'"),
        (["1", "inf", "3", "4"], "row 3: 'inf'"),
        (["1kg", "2kg", "3g", "4kg"], "row 4: '3g'"),
        (["2k", "3k", "900", "4k"], "row 4: '900' lacks the k"),
        (["12%", "15", "20%", "7%"], "row 3: '15' lacks the %"),
        (["1,234", "2,500", "3,125", "9,000"], "could be 1.234 or 1234|could be 1234 or 1.234"),
        (["low", "high"] * 6 + ["hgih"], "row 14: 'hgih' is not one of the grades"),
    ],
)
def test_a_doubtful_cell_is_named(tmp_path, column, words):
    (tmp_path / "t").write_text(lines([["x", "y"], *([cell, n * n] for n, cell in enumerate(column))], "\t"))
    with pytest.raises(InputError, match=words):
        read_table(tmp_path / "t")


def test_the_decimal_mark_can_be_given():
    text = "x\ty\n1,234\t1\n2,500\t4\n"
    assert [table_of(text, decimal=mark).frame["x"].iloc[0] for mark in ",."] == [1.234, 1234]


def test_roles():
    names = ["n", "编号", "日期", "年份", "flat", "void", "x", "x", "预测值"]
    rows = [[n + 1, f"{n:04}", f"2021/3/{n + 1}", 2000 + n % 2, 7, None, n % 3, n * n, n % 2] for n in range(6)]
    table = table_of(lines([names, *rows]))
    assert [column.role[0] for column in table.columns] == list("lllliiiil")
    assert [column.name for column in table.columns if column.role == "indicator"] == ["x", "x (2)"]
    assert table.frame["编号"].iloc[1] == "0001"
    assert table_of(lines([names, *rows]), roles={"n": "indicator"}).columns[0].role == "indicator"


@pytest.mark.parametrize(
    ("text", "corrections", "names", "first"),
    [
        ("1 2.5 3\n4 5 6\n", {}, ["column 1", "column 2", "column 3"], [1, 2.5, 3]),
        ("Readings\n1,,3\n4,5,6\n7,8,9\n", {}, ["column 1", "column 2", "column 3"], [1, None, 3]),
        ("city,2019,2020\nA,1.5,2\nB,3,4\n", {}, ["city", "2019", "2020"], ["A", 1.5, 2]),
        ("0,1,2\n1.5,2,3\n3,4,5\n", {}, ["0", "1", "2"], [1.5, 2, 3]),
        ('"a" "b"\n"r1" 1 2\n"r2" 3 4\n', {}, ["column 1", "a", "b"], ["r1", 1, 2]),
        ("Year,2020\n\nx,y\n1,2\n3,5\n4,4\n", {}, ["x", "y"], [1, 2]),
        ("x\n1,5\n2,25\n3\n", {}, ["x"], [1.5]),
        ("in,,out,\nlo,hi,lo,hi\n1,2,3,4\n5,6,7,8\n", {}, ["in lo", "in hi", "out lo", "out hi"], [1, 2, 3, 4]),
        ("a,b\n1,2,\n3,4,\n5,1,\n", {}, ["a", "b"], [1, 2]),
        ("a,b\n1.5万,1\n3万,2\n8000,3\n", {}, ["a", "b"], [15000, 1]),
        ("| a | b |\n|:--|--:|\n| 1 | 2 |\n| 3 | 5 |\n", {}, ["a", "b"], [1, 2]),
        ("% readings\n# x y z\n1 2 3\n4 5 6\n7 8 10\n", {}, ["x", "y", "z"], [1, 2, 3]),
        ("Flow Diff  Leak\n1.5  0\n2.5  1\n", {}, ["Flow Diff", "Leak"], [1.5, 0]),
        ("x,y,kind\n1,2,a\n", {}, ["x", "y", "kind"], [1, 2, "a"]),
        ("7,9\n1,2\n3,5\n", {"header_rows": 1, "delimiter": ","}, ["7", "9"], [1, 2]),
        ("k,p,q\nx,1,2\ny,3,5\n", {"transpose": True}, ["k", "x", "y"], ["p", 1, 3]),
        ("1,2,3\n4,6,5\n", {"transpose": True}, ["column 1", "column 2"], [1, 4]),
        ("é,y\n1,2\n".encode("cp850"), {"encoding": "cp850"}, ["é", "y"], [1, 2]),
        (xlsx(a=TABLE, b=[["x", "y"], [1.234, "2,5"]]), {"sheet": "b"}, ["x", "y"], [1.234, 2.5]),
        (mat(P=np.arange(8).reshape(2, 4), T=[[5, 6, 8, 7]], k=3), {}, ["P_1", "P_2", "T"], [0, 4, 5]),
        (mat(X=np.arange(8).reshape(4, 2), n=np.array(["a", "b"], object)), {}, ["a", "b"], [0, 1]),
    ],
)
def test_layouts(text, corrections, names, first):
    table = table_of(text, **corrections)
    assert (list(table.frame), cells(table)[0]) == (names, first)


def test_rows_with_nothing_but_a_name_are_kept_and_merged_cells_filled():
    assert cells(table_of(lines([*TABLE, ["辛项目", None, None, None, None]])))[-1] == ["辛项目", *[None] * 4]
    assert cells(table_of(xlsx(["A2:A3"], s=[["zone", "x"], ["north", 1], [None, 2]]))) == [["north", 1], ["north", 2]]


def bomb():
    content = io.BytesIO()
    with (
        zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x", "w") as part,
    ):
        for _ in range(limits.MOST_UNPACKED_BYTES // 2**20 + 1):
            part.write(bytes(2**20))
    return content.getvalue()


REFUSED = {
    "is empty": lambda: b" \n",
    "no rows of values": lambda: "a,b\n",
    "cut off": lambda: "a,b,c\n1,2,3\n4,5,6\n7,8",
    "cut off, damaged": lambda: xlsx(s=TABLE)[:2000],
    "JSON is cut off": lambda: SAVED["json"][:-30],
    "nested too deeply": lambda: "[" * 100_000,
    "mat file is cut off": lambda: mat(X=np.ones((50, 5)))[:400],
    "not a table": lambda: b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
    "web page": lambda: "<html><table></table></html>",
    "No table was found": lambda: "Dear all,\nthe figures follow next week.\nBest wishes\n",
    "never closes": lambda: 'a,b\n1,2\n3,"x\n5,6\n7,8\n',
    "Row 3 has 3 cells where 2": lambda: "a,b\n1,2\n1,234,5\n6,7\n8,9\n",
    "Row 3 has 2 cells where 3": lambda: "a b c\n1 2 3\n4 6\n7 8 9\n",
    "20,001 columns": lambda: lines([range(20_001)] * 3),
    "rows, and the limit": lambda: b"1\n" * (limits.MOST_ROWS + 9),
    "when unpacked": bomb,
    "cells, and the limit": lambda: xlsx(s=[list(range(5_000)), *[[1]] * 5_000]),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_no_table_is_refused_with_the_cause(words):
    with pytest.raises(InputError, match=words):
        table_of(REFUSED[words]())


@pytest.mark.parametrize(
    ("name", "shape", "first", "labels"),
    [
        ("nbs_provinces_gbk.csv", (31, 21), ["北京市", None, -4.7, 4.0, -7.1], ["地区"]),
        ("rockburst_utf8_bom.csv", (26, 9), ["龙羊峡水电站地下洞室", 30.9, 238, 7.6], ["No."]),
        ("tunisia_cp1252_decimal_comma.csv", (16, 16), ["Bizerte", 12.3, 11.9, 13.5], ["column 1"]),
        ("pipeline_leak.data", (2007, 3), [0.05, 0, 0], []),
        ("ecology_merged_transposed.xlsx", (65, 6), ["Beijing", 2013, 69.1, 108.1, 26.5, 56.7], ["label 1", "label 2"]),
        ("catalyst_title_merged.xlsx", (7, 8), [20, 43.5473885704829, 4.23, 39.9], []),
        ("repayment_unknown_targets.xlsx", (25, 6), [1, -62.8, -89.5, 1.7, 0, 0], ["企业编号", "预测值"]),
        ("mine_water.mat", (39, 7), [11.98, 76.15, 15.56, 8.5, 26.9, 292.84, 1], []),
    ],
)
def test_real_files(shared, name, shape, first, labels):
    frame = read_table(shared / "files" / name)
    assert frame.shape == shape
    assert [None if pd.isna(value) else value for value in frame.iloc[0, : len(first)]] == first
    assert [column for column, role in frame.attrs["roles"].items() if role == "label"] == labels


def test_real_files_in_detail(shared):
    assert read_table(shared / "files/tunisia_cp1252_decimal_comma.csv").iloc[3, 0] == "Gabès"
    assert read_table(shared / "files/repayment_unknown_targets.xlsx")["Y"].isna().tolist() == [False] * 20 + [True] * 5


def test_ordinary_words_are_not_taken_for_totals_or_serial_numbers():
    table = table_of("name,bid,y\nAnn Wu,120,1\nBo Ma,95,4\nCy Ho,140,2\nMin Li,130,3\n")
    assert (len(table.frame), table.columns[1].role) == (4, "indicator")


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("T (°C)", "utf-8"), ("Größe", "cp1252"), ("température", "cp1252"), ("高", "gbk"), ("風險", "gbk")],
)
def test_one_name_is_enough_to_tell_the_encoding(name, encoding):
    assert read(f"a,{name},y\n1,5,2\n2,7,3\n4,6,1\n".encode(encoding), Reading()).frame.columns[1] == name


@pytest.mark.parametrize("name", ["T (°C)", "coût", "µm"])
def test_cp1252_that_is_also_gbk_is_reported_and_can_be_corrected(name):
    content = f"a,{name},y\n1,5,2\n2,7,3\n4,6,1\n".encode("cp1252")
    assert "If names look wrong, give its encoding" in table_of(content).notes[0]
    assert table_of(content, encoding="cp1252").frame.columns[1] == name


def with_cell(value):
    return [["x", "y"], [1.5, 2], [value, 7], [4, 1], [2.5, 3]]


HUGE = {
    "csv": (lines(with_cell("1.7e308")), 3),
    "csv beside a gap": (lines([*with_cell("1.7E+308"), ["n/a", 5]]), 3),
    "decimal commas": (lines(with_cell(1.7e308), ";", lambda x: str(x).replace(".", ",")), 3),
    "all its digits": (lines(with_cell(17 * 10**307)), 3),
    "large csv": (lines([*with_cell("1.7e308"), *([n / 7, n / 3] for n in range(50_000))]), 3),
    "xlsx": (xlsx(s=with_cell(1.7e308)), 3),
    "xls": (xls(with_cell(1.7e308)), 3),
    "json": (json.dumps([{"x": x, "y": y} for x, y in with_cell(1.7e308)[1:]]), 2),
    "mat": (mat(x=[1.5, 1.7e308, 4, 2.5], y=[2, 7, 1, 3]), 2),
}


@pytest.mark.parametrize("way", HUGE)
def test_a_huge_number_is_a_bad_cell_until_it_is_listed_as_missing(way):
    content, row = HUGE[way]
    with pytest.raises(InputError, match=rf"Column 'x', row {row}: '1.*' is beyond ±1e\+50.* list it as missing"):
        table_of(content).usable("x")
    mended = table_of(content, missing="1.7e308")
    assert mended.usable("x").kind == "number"
    assert [row[0] for row in cells(mended)[:3]] == [1.5, None, 4]


@pytest.mark.parametrize("cell", [-1.1e50, "-1.1e50", 10**60, np.inf])
def test_a_huge_number_is_refused_in_rows_to_score(cell):
    assert Notation().numbers_of(pd.Series([1e50, -1e50])).tolist() == [1e50, -1e50]
    with pytest.raises(InputError, match="Column 'x', row 1"):
        Notation().numbers_of(pd.Series([1, cell], name="x"))
    assert read_row({"x": str(cell), "y": "1"}).columns[0].problem


@pytest.mark.parametrize(("name", "start"), [("id", 7), ("code", 7), ("year", 2000), ("sample", 7), ("n", 1)])
def test_a_label_stays_a_label_with_a_huge_number(name, start):
    rows = [["1.7e308" if n == 2 else start + n, n * n, n % 3] for n in range(6)]
    table = table_of(lines([[name, "x", "y"], *rows]))
    assert (table.columns[0].role, table.columns[0].problem, table.frame[name].iloc[2]) == ("label", None, "1.7e308")


def test_half_a_character_is_replaced_and_nul_is_kept():
    table = table_of(json.dumps([{"a\ud800": "x\udfff", "b\0c": "y\0z", "n": 1}]))
    assert (list(table.frame), cells(table)) == (["a\ufffd", "b\0c", "n"], [["x\ufffd", "y\0z", 1]])
    assert json.loads(table.preview().model_dump_json())["head"] == cells(table)


@pytest.mark.parametrize("rows", [10, 100_000])
def test_a_nul_within_a_number_is_a_bad_cell(rows):
    table = table_of(lines([["x", "y"], *([n + 0.5, n + 0.25] for n in range(rows)), ["1\x002", 3], [4, 5]]))
    assert f"row {rows + 2}: '1\x002' is not a number" in table.columns[0].problem


def test_columns_are_found_by_name_after_pickling():
    table = table_of(lines(TABLE))
    assert table.column("成本") is table.columns[2]
    copy = pickle.loads(pickle.dumps(table))
    assert copy.column("成本") is copy.columns[2]


def test_notes_on_rows_are_told_by_their_subject_and_not_their_words():
    table = table_of("Survey\nrow name,x,y\na,1,2\nb,3\nc,4,9\nd,7,1\ntotal,15,12\n")
    assert table.layout_notes == [
        "Left out above the table: row 1 ('Survey').",
        "Left out below the table: row 7 ('total 15 12').",
        "Row 4 ends early; its last cells count as missing.",
    ]
    assert table.notes[-1] == "Kept as labels, not indicators: 'row name'."


def test_a_preview_keeps_its_messages():
    preview = table_of("Survey\nx,y\n1,2\n3,oops\n4,5\n6,1\n").preview()
    assert all(isinstance(words, Message) for words in (preview.notes[0], preview.columns[1].problem))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030"])
def test_a_long_column_is_read_to_the_last_digit(encoding):
    numbers = np.random.default_rng(0).normal(size=20_000).tolist()
    rows = "".join(f"{x},{n % 7}\r\n" for n, x in enumerate([*numbers, "NA", "", "缺测", "—", 1.5]))
    content = f"风险调查\r\n\r\n进度,成本\r\n{rows}".encode(encoding)
    assert read(content).frame["进度"].dropna().tolist() == [*numbers, 1.5]


def test_a_quotation_mark_left_open_late_in_a_large_file_is_refused():
    rows = "".join(f"{n % 97}.5,pipe\n" for n in range(20_000))
    with pytest.raises(InputError, match="never closes"):
        table_of(f'x,kind\n{rows}1,"valve\n2,pipe\n')


SYMBOLS = ["成本", "T (°C)", "µm", "±", "≥5", "m³", "Ω", "【高】", "①", "Größe"]


@given(st.lists(st.sampled_from(SYMBOLS), min_size=2, unique=True))
def test_utf8_is_never_taken_for_another_encoding(names):
    rows = [names, range(len(names)), range(5, 5 + len(names))]
    content = "\n".join(",".join(map(str, row)) for row in rows).encode()
    assert formats.decode(content, None) == (content, "utf_8")
