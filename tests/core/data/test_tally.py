import numpy as np
import pytest
from jobs import job_for, run, sheet

from riskmill.core import InputError
from riskmill.core.scoring.model import Model
from riskmill.core.tables import read

VOTES = """准则,指标,权重,高,中,低,很低,合计
环境,降雨,0.5,6,3,1,0,10
,坡度,0.3,,4,6,0,10
人员,培训,0.2,1,1,7,0,9
"""
PROJECTS = """project,factor,low,medium,high
East,rain,1,2,7
,slope,5,5,0
West,slope,3,3,0
,rain,6,0,0
"""


def test_votes_become_one_row_with_criteria_and_weights():
    training = job_for("spa", VOTES).training
    assert training.votes.model_dump() == {
        "indicators": ["降雨", "坡度", "培训"],
        "grades": ["很低", "低", "中", "高"],
        "paths": [["环境"], ["环境"], ["人员"]],
        "weights": [0.5, 0.3, 0.2],
    }
    assert list(training.frame) == training.votes.columns
    assert training.frame.to_numpy().tolist() == [[0, 1, 3, 6, 0, 6, 4, 0, 0, 7, 1, 1]]


def test_a_model_reads_later_votes_in_any_order():
    outcome = run("spa", PROJECTS)
    assert sorted(sheet(outcome, "rows")["project"]) == ["East", "West"]
    model = Model.parse(outcome.files()["model.json"])
    later = "Factor,High,Medium,Low\nslope,,1,2\nRain,9,,\n"
    rows = model.read(read(later.encode(), wanted=model.wanted))
    assert rows.frame.to_numpy().tolist() == [[0, 0, 9, 2, 1, 0]]
    assert len(model.predict(rows.frame)) == len(model.annotate(rows.table)) == 1
    with pytest.raises(InputError, match=r"row 3.*Did you mean 'rain'"):
        model.read(read(later.replace("Rain", "rains").encode(), wanted=model.wanted))


def test_an_indicator_that_an_object_lacks_is_a_gap():
    frame = job_for("spa", PROJECTS.removesuffix(",rain,6,0,0\n")).training.frame
    assert np.isnan(frame.to_numpy()).sum(axis=1).tolist() == [0, 3]


def test_rows_may_be_objects_and_votes_shares():
    training = job_for("spa", "site,low,medium,high\nEast,10%,20%,70%\nWest,33%,33%,33%\n").training
    assert (training.votes.indicators, training.row_names(training.frame.index)) == (["votes"], ["East", "West"])


def test_votes_may_have_periods():
    table = "year,factor,low,medium,high\n2021,rain,1,2,7\n2021,slope,5,5,0\n2020,rain,9,1,0\n2020,slope,8,2,0\n"
    assert sheet(run("spa", table, period="year"), "periods")["year"].tolist() == ["2021", "2020"]


def test_a_name_may_come_under_two_criteria():
    table = "criterion,indicator,low,medium,high\nground,other,1,2,7\nworks,other,5,5,0\n"
    assert job_for("spa", table).training.votes.indicators == ["ground other", "works other"]


@pytest.mark.parametrize(
    "table",
    [
        "site,low,medium,high\nA,1,2,7\nB,20,31,9\nC,3,3,90\n",
        "site,low,medium,high\nA,8,10,12\nB,9,10,12\nC,7,10,14\n",
        "site,low,medium,high,rain\nA,1,2,7,300\nB,5,5,0,420\nC,3,3,4,380\n",
    ],
)
def test_other_tables_are_not_votes(table):
    assert job_for("spa", table).training.votes is None


def test_a_mistyped_count_is_not_passed_over():
    notices = run("spa", "指标,低,中,高\n水,1,9,0\n土,5,55,0\n气,2,7,1\n").result.notices
    assert any("were not read as votes" in words for words in notices)


def test_a_repeated_indicator_is_refused():
    with pytest.raises(InputError, match="Rows 2 and 4 both hold the votes on 'rain'"):
        job_for("spa", "factor,low,medium,high\nrain,1,2,7\nslope,5,5,0\nrain,3,3,4\n")


def test_the_case_of_votes(shared):
    training = job_for("spa", shared / "cases/votes.csv").training
    assert (training.frame.shape, training.votes.paths[-1]) == ((1, 30), ["管理"])
