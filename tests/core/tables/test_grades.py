import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import case, job_for, run

from riskmill.core import BRBClassifier, InputError
from riskmill.core.tables import read, read_file
from riskmill.core.tables.grades import Order, natural_order

SAFEST_FIRST = [
    "Ⅳ级(低风险),Ⅲ级(一般风险),Ⅱ级(较大风险),Ⅰ级(重大风险)",
    "一般（四级）,较大（三级）,重大（二级）,特别重大（一级）",
    "4级 蓝色,3级 黄色,2级 橙色,1级 红色",
    "Ⅰ级（优）,Ⅱ级（良）,Ⅲ级（轻度污染）",
    "3-low,2-medium,1-high",
    "1-low,2-medium,3-high",
    "Level 3 (minor),Level 2 (whatever),Level 1 (critical)",
    "Ⅰ类,Ⅱ类,Ⅲ类,Ⅳ类,Ⅴ类,劣Ⅴ类",
    "I,II,III,IV",
    "优,良,轻度污染,中度污染,重度污染,严重污染",
    "Good,Moderate,Unhealthy for Sensitive Groups,Unhealthy,Very Unhealthy,Hazardous",
    "A,B,C,D",
    "A级,B级,C级,D级",
    "D级（低风险）,C级（一般风险）,B级（较大风险）,A级（重大风险）",
    "AAA,AA+,AA,AA-,A,BBB,BB,B,CCC,CC,C",
    "Aaa,Aa2,A1,Baa3,Ba1,Caa1,C",
    "正常,关注,次级,可疑,损失",
    "未违约,违约",
    "正常,故障",
    "non-default,default",
    "No Failure,Failure",
    "good,bad",
    "-2,-1,0,1,2",
    "-1级,0级,1级",
    "−2级,−1级,0级,1级",
    "3(一般隐患),2(较大隐患),1(重大隐患)",
    "Ⅳ(低危险),Ⅲ(中危险),Ⅱ(高危险),Ⅰ(极高危险)",
    "5-稍有危险,4-一般危险,3-显著危险,2-高度危险,1-极其危险",
    "3-低危,2-中危,1-高危",
    "B(一般隐患),A(重大隐患)",
    "一般事故,较大事故,重大事故,特别重大事故",
    "低风险区,中风险区,高风险区",
    "安全,较危险,危险,很危险",
    "一类,二类,四类,劣四类",
    "无预警,橙色预警,红色预警",
    "履约,违约",
]


@pytest.mark.parametrize("scale", SAFEST_FIRST)
@given(st.randoms())
def test_a_scale_is_put_in_order(scale, random):
    grades = scale.split(",")
    assert natural_order(random.sample(grades, len(grades)), graded=True).grades == grades


@pytest.mark.parametrize("scale", ["一级,二级,三级", "Ⅰ级,Ⅱ级", "1级,2级,10级", "一级风险,二级风险", "甲类,乙类,丙类"])
def test_bare_levels_could_run_either_way(scale):
    assert natural_order(scale.split(",")[::-1]) == Order(scale.split(","), ambiguous=True)


@pytest.mark.parametrize(
    "scale", ["1-停产,2-限产,3-观察", "Level 1 - Catastrophic,Level 2 - Marginal", "A(撤离),B(留守)"]
)
def test_numerals_do_not_outrank_words_that_are_unknown(scale):
    assert natural_order(scale.split(","), graded=True).ambiguous


def test_classes_of_water_need_no_asking():
    assert natural_order(["劣Ⅴ类水", "Ⅲ类水质"]) == Order(["Ⅲ类水质", "劣Ⅴ类水"])


@pytest.mark.parametrize(
    "names", ["A,B,C", "line 1,line 2", "1号井,2号井", "1#,2#", "一车间,二车间", "3PL,4PL", "0-5,5-10"]
)
def test_names_have_no_order(names):
    assert natural_order(names.split(",")) is None


@pytest.mark.parametrize(
    ("name", "grades"),
    [("water_classes", ["Ⅰ类", "Ⅱ类", "Ⅲ类", "Ⅳ类", "Ⅴ类", "劣Ⅴ类"]), ("letter_grades", list("ABCD"))],
)
def test_a_file_shows_the_order(name, grades):
    column = read_file(case(name)).columns[-1]
    assert (column.kind, column.categories) == ("grade", grades)


def test_letters_are_grades_as_a_target_and_names_as_an_indicator():
    table = pd.read_csv(case("letter_grades")).rename(columns={"rating": "line"})
    assert read(table.to_csv(index=False).encode()).column("line").kind == "category"
    assert job_for("pca-ann", table, target="line").training.grades == list("ABCD")


def test_the_words_decide_and_the_conclusion_names_the_riskiest_grade():
    outcome = run("projection-pursuit", case("level_one_is_worst"), target="风险等级")
    assert "The riskiest grade is 'Ⅰ级(重大风险)', and the safest 'Ⅳ级(低风险)'." in outcome.result.summary
    worst = pd.DataFrame({"事故可能性": [9.5], "后果严重性": [9.5]})
    assert outcome.model.predict(worst)["grade"].item() == "Ⅰ级(重大风险)"


def test_bare_levels_are_asked_about_unless_directions_settle_them():
    def grades(**fields):
        return job_for("projection-pursuit", case("level_one_no_words"), target="风险等级", **fields).training.grades

    with pytest.raises(InputError, match="四级,三级,二级,一级 if '一级' is the riskiest"):
        grades()
    assert grades(directions="higher") == ["四级", "三级", "二级", "一级"]
    assert grades(directions="lower") == ["一级", "二级", "三级", "四级"]
    assert grades(reading={"grades": {"风险等级": "四级,三级,二级,一级"}}) == ["四级", "三级", "二级", "一级"]
    with pytest.raises(InputError, match="could be the riskiest"):
        grades(directions={"事故可能性": "higher", "后果严重性": "lower"})


def test_negative_classes_keep_their_sign():
    y = np.repeat(np.arange(-2, 3), 6)
    model = BRBClassifier(3, effort=0.05, random_state=0).fit(y[:, None] + 0.0, y)
    assert model.model_.target.grades == ["-2", "-1", "0", "1", "2"]
