"""Indicator systems as standards and papers print them."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run, sheet

from riskmill.core import InputError, SPAGrader
from riskmill.core.report.spreadsheets import sheet_csv
from riskmill.core.report.workbook import workbook
from riskmill.core.tables.cells import read_cells


def worst(cells, values, grades="ABCDE"):
    system = [["indicator", *grades[: len(cells)]], ["x", *cells]]
    rows = pd.DataFrame({"x": values}, dtype=float)
    return SPAGrader(system=system, rule="worst").fit(rows).predict(rows).tolist()


@pytest.mark.parametrize(
    ("cells", "values", "grades"),
    [
        (["≤0.15", "≤0.5", "≤1.0"], [-1, 0.15, 0.151, 0.5, 1, 1.01, 99], [1, 1, 2, 2, 3, 4, 4]),
        (["<=0.15", "≦0.5", "不大于1"], [0.15, 0.5, 1, 2], [1, 2, 3, 4]),
        (["0.15", "0,5", "1"], [0.15, 0.5, 1, 2], [1, 2, 3, 4]),
        (["<1", "<2", "<3"], [0.9, 1, 2, 3], [1, 2, 3, 4]),
        (["≥7.5", "≥6", "≥5"], [20, 7.5, 7, 5, 4.9, 0], [1, 1, 2, 3, 4, 4]),
        (["≤3", "≤3", "≤4", "≤4"], [3, 3.01, 4, 4.01], [1, 3, 3, 5]),
        (["≤3", None, "≤4", "—"], [3, 3.01, 4, 4.01], [1, 3, 3, 5]),
        (["≤0.05", "≤0.05"], [0.05, 0.06], [1, 3]),
        (["≤2", "≤10", ">10"], [2, 10, 10.1, 1e9], [1, 2, 3, 3]),
        (["＜60", "60～70", "70-80", "≥80"], [-5, 59, 60, 70, 79, 80, 500], [1, 1, 2, 3, 3, 4, 4]),
        (["60以下", "60至70", "70 to 80", "大于80"], [60, 61, 80, 81], [1, 2, 3, 4]),
        (["0~50", "51~100", "101~150"], [50, 50.5, 100, 150], [1, 2, 2, 3]),
        (["[0, 50)", "[50, 60]", "(60, +∞)"], [50, 60, 61], [2, 2, 3]),
        (["x≤5", "5<x≤9", "x>9"], [5, 9, 9.5], [1, 2, 3]),
        (["≤5", ">5~9", ">9"], [5, 9, 9.5], [1, 2, 3]),
        (["≥0", "≥50", "≥80"], [0, 49, 50, 80, 200], [1, 1, 2, 3, 3]),
        (["≤100", "≤80", "≤60"], [100, 80, 60, 0], [1, 2, 3, 3]),
        (["100~80", "80~60", "60~0"], [90, 80, 10], [1, 2, 3]),
        (["<-10", "-10~-5", "−5~0", ">0"], [-11, -7, -1, 3], [1, 2, 3, 4]),
        (["<10%", "10~20%", "≥20%"], [0.05, 0.15, 0.2], [1, 2, 3]),
        (["≤2 mg/L", "2~4mg/L", ">4 mg/L"], [2, 3, 5], [1, 2, 3]),
        (["0", "1", "2~3", ">3"], [0, 1, 2, 3, 4], [1, 2, 3, 3, 4]),
        (["不得检出", "≤0.001", "≤0.01"], [0, 0.0005, 0.01], [1, 2, 3]),
        (["6~9", None, None], [5.9, 6, 7, 9, 9.1], [4, 1, 1, 1, 4]),
        (["6.5~8.5", "6~9"], [5, 6, 6.5, 8.5, 9, 10], [3, 2, 1, 1, 2, 3]),
        (["6.5≤pH≤8.5", "5.5≤pH<6.5, 8.5<pH≤9.0", "pH<5.5或pH>9.0"], [5, 5.5, 6.5, 8.5, 9, 9.1], [3, 2, 1, 1, 2, 3]),
    ],
)
def test_limits(cells, values, grades):
    assert worst(cells, values) == grades


@given(st.lists(st.integers(-9, 30), min_size=2, max_size=5).map(sorted), st.sampled_from(["≤", "<", "≥", ">"]))
def test_a_value_has_the_first_grade_whose_limit_it_meets(limits, sign):
    way, values = 1 if sign in "≤<" else -1, np.arange(-11, 33, 0.5)
    meets = (values[:, None] <= limits) if sign in "≤≥" else (values[:, None] < limits)
    assert worst([f"{sign}{way * limit}" for limit in limits], way * values) == (1 + (~meets).sum(axis=1)).tolist()


TABLE = "site,深度(m),inflow,rock,pH\nP,100,5,hard,7\nQ,450,30,soft,9.5\nR,800,80,broken,5\nS,300,,firm,8\n"
CLEAN = """criterion,indicator,weight,低,中,高
ground,深度(m),0.45,<200,200~500,≥500
ground,rock,0.15,"hard, firm",soft,broken
water,inflow,0.3,<10,10~50,≥50
water,pH,0.1,6.5~8.5,"6~6.5, 8.5~9",<6 or >9
"""
PRINTED = {
    "merged cells, a title, local weights and a note": """表3 风险分级标准,,,,,,,
目标层,准则层,权重,指标层,权重,分级标准,,
,,,,,低,中,高
隧道风险,ground,0.6,深度 C1,75%,<200,200~500,≥500
,,,Rock,25%,hard、firm,soft,broken
,water,0.4,inflow/(L·min-1),75%,<10,10~50,≥50
,,,PH,25%,6.5~8.5,6~6.5或8.5~9,<6或>9
注: 数据来源于规范,,,,,,,
""",
    "the riskiest first, with units and weights in brackets": """\
序号\t一级指标\t二级指标\t单位\t属性\t高\t中\t低
1\tground(0.6)\t深度(0.75)\tm\t+\t≥500\t200~500\t<200
2\tground(0.6)\trock(0.25)\t\t\tbroken\tsoft\thard, firm
3\twater(0.4)\tinflow(0.75)\tL/min\t正向\t≥50\t10~50\t<10
4\twater(0.4)\tpH(0.25)\t\t\t<6 or >9\t6~6.5, 8.5~9\t6.5~8.5
""",
}


def answers(table, method="fuzzy", **fields):
    return run(method, table, **fields).model.predict(pd.read_csv(StringIO(TABLE)))


@pytest.mark.parametrize("layout", PRINTED)
def test_a_printed_system_is_the_clean_one(layout):
    expected = answers(TABLE, params={"system": CLEAN})
    assert expected["grade"].tolist() == ["低", "中", "高", "中"]
    pd.testing.assert_frame_equal(answers(TABLE, params={"system": PRINTED[layout]}), expected)


def test_grades_may_be_in_rows():
    turned = "等级,inflow,深度(m)\nⅠ,≤10,≤200\nⅡ,≤50,≤500\nⅢ,>50,>500\n"
    outcome = run("spa", TABLE, params={"system": turned, "rule": "worst"})
    assert sheet(outcome, "rows").sort_values("row")["grade"].tolist() == ["Ⅰ", "Ⅱ", "Ⅲ", "Ⅱ"]
    assert any("left out: 'pH'" in notice for notice in outcome.result.notices)


def test_where_level_one_may_be_the_worst():
    system = "指标,方向,一级,二级\ninflow,{},≥50,<50\n"
    assert run("spa", TABLE, params={"system": system.format("higher")}).model.target.grades == ["二级", "一级"]
    named = run("spa", TABLE, params={"system": system.format(""), "grade_names": "二级,一级"})
    assert named.model.target.grades == ["二级", "一级"]
    assert any(
        "'一级', was taken as the safest" in n
        for n in run("spa", TABLE, params={"system": system.format("")}).result.notices
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"params": {"system": CLEAN}},
        {"params": {"system": "indicator,A,B\ninflow,10,50\npH,6~9,\n"}},
        {"params": {"weights": "critic"}, "directions": {"*": "higher", "pH": "away 6.5..8.5", "inflow": "lower"}},
        {"params": {"boundaries": {"*": [-5, 7.25, 900], "inflow": [100, 1e-7, -3]}, "grade_names": "5,1"}},
    ],
)
def test_a_downloaded_system_gives_the_same_answers(fields):
    reading = {"grades": {"rock": "hard,firm,soft,broken"}}
    outcome = run("cloud", TABLE, reading=reading, **fields)
    expected = outcome.model.predict(pd.read_csv(StringIO(TABLE)))
    own = next(each for each in outcome.result.tables if each.key == "system")
    other_rows = TABLE.replace("P,100,5,hard,7\n", "")
    for content in (sheet_csv(own), workbook(outcome.result)):
        again = answers(other_rows, "cloud", params={"system": read_cells(content, "system")})
        pd.testing.assert_frame_equal(again, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("system", "words"),
    [
        ("indicator,A,B,C\ninflow,≤2,≤4,≤3\n", r"row 2 \('inflow'\): Its limits overlap"),
        ("indicator,A,B,C\ninflow,0~50,40~70,70~90\n", "Its limits overlap"),
        ("indicator,A,B,C\ninflow,≤2,about 4,≤9\n", "'about 4' is not a limit"),
        ("indicator,A,B,C\ninflow,0,50,80\n", "where the grades start or where they end"),
        ("indicator,A,B\ninflow,5,5\n", "do not show which way"),
        ("indicator,A,B\ninflow,,≤5\n", "safest grade has no limit"),
        ("indicator,A,B\ninflow,0~5,5~10\n", "Row 3: 30 is outside the boundaries of 'inflow'"),
        ("indicator,direction,low,high\ninflow,lower,≤5,>5\n", "run against its direction"),
        ("indicator,direction\ninflow,正向\n", "does not say where it is riskiest"),
        ("indicator,A,B\ninflw,≤5,>5\npH,≤5,>5\n", "has 'inflw', which the table does not"),
        ("indicator,A,B\ninflow,≤5,>5\ninflow,≤6,>6\n", "lists 'inflow' twice"),
        ("indicator,weight\ninflow,1\npH,\n,\n深度,heavy\n", "weight 'heavy' must be a number"),
        ("indicator,weight,A,B\ninflow,1,≤5,>5\npH,,≤5,>5\n", "no weight for 'pH'"),
        ("indicator,weight\ninflow,1\npH,\n", "no weight for 'pH'"),
        ("indicator,A,B\nrock,hard,soft\n", "Row 4: 'broken' is none of the categories"),
        ("indicator,A,B\nrock,≤1,>1\n", "categories of 'rock' have no order|Choose a column"),
        ("indicator,A,B\n", "needs a header, and a row"),
    ],
)
def test_faults_are_named(system, words):
    with pytest.raises(InputError, match=words):
        run("spa", TABLE, params={"system": system})
