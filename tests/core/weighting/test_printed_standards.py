"""What standards print is read as they mean it, or refused."""

import pandas as pd
import pytest
from jobs import run

from riskmill.core import InputError, SPAGrader
from riskmill.core.report.charts import draw
from riskmill.core.weighting.names import matched


def worst(cells, values):
    rows = pd.DataFrame({"x": values}, dtype=float)
    system = [["indicator", *"ABC"], ["x", *cells]]
    return SPAGrader(system=system, rule="worst").fit(rows).predict(rows).tolist()


@pytest.mark.parametrize(
    ("cells", "values", "grades"),
    [
        (["6.5≤pH≤8.5", "5.5≤pH<6.5\n8.5<pH≤9.0", "pH<5.5或\npH>9.0"], [5, 6, 7, 9, 9.1], [3, 2, 1, 2, 3]),
        (["6.5~8.5", "5.5~6.5\n8.5~9", "<5.5\n>9"], [5, 6, 7, 8.8, 9.1], [3, 2, 1, 2, 3]),
        (["≤1 000", "1 000<x≤2 000", ">2 000"], [2, 1500, 2500], [1, 2, 3]),
        (["≤10²", "≤10³", ">10³"], [100, 500, 5000], [1, 2, 3]),
        (["<10⁻⁴", "10⁻⁴~5×10⁻³", ">5×10-3"], [1e-5, 2e-3, 1], [1, 2, 3]),
        (["≤2 mg/m³", "≤4 mg/m³", ">4 mg/m³"], [2, 3, 5], [1, 2, 3]),
        (["<1/500", "1/500~1/200", ">1/200"], [0.001, 0.003, 0.01], [1, 2, 3]),
        (["[0,100]", "(100,200]", "(200,300]"], [100, 150, 250], [1, 2, 3]),
    ],
)
def test_limits(cells, values, grades):
    assert worst(cells, values) == grades


@pytest.mark.parametrize(
    "cells",
    [
        ["≤1,000", "≤2,000", ">2,000"],
        ["<1万", "1~5万", ">5万"],
        ["±5", "±10", "±20"],
        ["0.02(湖、库0.01)", "0.1(湖、库0.025)", "0.2(湖、库0.05)"],
    ],
)
def test_a_limit_with_two_meanings_is_refused(cells):
    with pytest.raises(InputError, match="is not a limit"):
        worst(cells, [1, 2])


@pytest.mark.parametrize(
    ("table", "system", "words"),
    [
        ("砷(mg/L)\n0.09\n0.005\n", "指标,单位,A,B\n砷,μg/L,≤10,>10\n", "in μg/l, but the table has it in mg/l"),
        ("砷(ug/L)\n9\n5\n", "指标,A,B\n砷/(mg·L⁻¹),≤0.01,>0.01\n", "in mg/l, but the table has it in μg/l"),
        ("合格率\n95\n30\n", "指标,A,B\n合格率,≥90%,<90%\n", "Write % in both or in neither"),
        ("失业率\n2%\n9%\n", "指标,A,B\n失业率,≤5,>5\n", "Write % in both or in neither"),
        (
            "SO2\n9\n70\n",
            "污染物项目,平均时间,一级,二级\nSO2,年平均,20,60\n,24小时平均,50,150\n",
            "row 3 has limits but no",
        ),
        ("x,y\n1,2\n3,5\n", "指标,主观权重,客观权重\nx,0.5,0.1\ny,0.5,0.9\n", "several weights for each indicator"),
        ("x,y\n1,2\n3,5\n", "准则层,指标层,主观权重,客观权重\nA,x,0.4,0.1\n,y,0.6,0.9\n", "'A' has two weights"),
    ],
)
def test_what_would_grade_wrongly_is_refused(table, system, words):
    with pytest.raises(InputError, match=words):
        run("spa", table, params={"system": system})


def test_overall_weights_are_taken_over_the_local_ones():
    system = "一级指标,二级指标,权重,综合权重,排序\nA,x,0.5,0.4,1\n,y,0.5,0.4,1\nB,z,1,0.2,3\n"
    rows = pd.DataFrame({"x": [1, 2], "y": [1, 2], "z": [1, 2]})
    assert SPAGrader(system=system).fit(rows).weights_ == pytest.approx([0.4, 0.4, 0.2])


def test_an_averaging_time_is_no_grade():
    system = "污染物项目,平均时间,一级,二级,单位\n二氧化硫(SO2),24小时平均,50,150,μg/m³\n"
    outcome = run("spa", "SO2(ug/m3)\n20\n60\n", params={"system": system})
    assert outcome.model.target.grades == ["一级", "二级", "worse than 二级"]
    assert "No row would change grade if one weight moved by 10%." in outcome.result.summary


def test_a_repeated_category_has_its_first_grade():
    table, system = "嗅和味,x\n无,1\n有,2\n", "指标,Ⅰ类,Ⅱ类,Ⅲ类\n嗅和味,无,无,有\n"
    model = run("spa", table, params={"system": system}).model
    assert model.predict(pd.DataFrame({"嗅和味": ["无", "有"]}))["grade"].tolist() == ["Ⅰ类", "Ⅲ类"]
    with pytest.raises(InputError, match="lists '无' twice"):
        run("spa", table, params={"system": system.replace("无,有", "有,无")})


def test_a_heading_under_the_header_is_passed_over():
    system = "序号,指标,Ⅰ类,Ⅱ类\n一般化学指标,,,\n1,x,≤1,>1\n2,y,≤1,>1\n"
    assert run("spa", "x,y\n1,2\n3,5\n", params={"system": system}).model.predictor.paths == []


def test_rows_that_were_not_chosen_are_named():
    system = "indicator,A,B\nx,≤1,>1\ny,≤1,>1\n"
    outcome = run("spa", "x,y\n1,9\n3,9\n", indicators=["x"], params={"system": system})
    assert "In the indicator system but not chosen, so not graded: 'y'." in outcome.result.notices


def test_the_conclusion_has_the_top_criteria_and_the_heat_map_room_for_names():
    system = "一级指标,二级指标,三级指标,低,高\n地质条件,围岩,x,≤1,>1\n,地下水,y,≤1,>1\n施工因素,开挖,z,≤1,>1\n"
    table = "段,x,y,z\nDK12+300 青云山隧道进口浅埋偏压段,5,6,0.5\n出口,0.2,0.1,0.3\n"
    result = run("fuzzy", table, params={"system": system}).result
    assert "By criterion, '地质条件' is 高, '施工因素' is 低." in result.summary
    picture = draw(next(each for each in result.charts if each.key == "heat_map")).decode()
    assert all(f">{line}<" in picture for line in ("DK12+300 青云山隧道进口", "浅埋偏压段"))
    assert "rotate(-35" in picture


def test_names():
    pairs = {
        "pH值(无量纲)": "pH",
        "化学需氧量(COD)": "COD(mg/L)",
        "颗粒物(PM10)": "PM10",
        "颗粒物(PM2.5)": "颗粒物(PM2.5)/(μg/m3)",
        "氨氮(以N计)/(mg/L)": "氨氮(mg/L)",
        "BOD5": "五日生化需氧量(BOD5)",
    }
    assert matched(list(pairs), pairs.values()) == pairs
    assert matched(["铬(六价)/(mg/L)"], ["铬(总)"]) == {}
