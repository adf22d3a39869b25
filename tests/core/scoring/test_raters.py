import numpy as np
import pandas as pd
import pytest
from jobs import job_for, run, sheet
from scipy.stats import friedmanchisquare

from riskmill.core import InputError
from riskmill.core.numerics.concordance import kendall_w
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.ranking import Ranking
from riskmill.core.scoring.review import review, scoring_notices
from riskmill.core.tables import read, read_row

SCORES = """id,sent,bridge,judge,deck,piers,scour
1,2024-01-01,East,Ann,80,70,high
2,2024-01-02,East,Bo,82,72,medium
3,2024-01-03,East,Cy,30,20,
4,2024-01-04,West,Ann,40,55,low
5,2024-01-05,West,Bo,42,,low
6,2024-01-06,West,Cy,11,15,high
7,2024-01-07,North,Bo,60,60,low
"""
JOB = {"rater": "judge", "params": {"boundaries": [0, 50, 60, 70, 80, 100]}}


@pytest.fixture(scope="module")
def outcome():
    return run("spa", SCORES, **JOB)


def test_kendalls_w_is_friedmans_statistic_rescaled():
    scores = np.random.default_rng(0).integers(1, 5, (9, 4))
    statistic, p = friedmanchisquare(*scores)
    assert kendall_w(scores) == pytest.approx((statistic / (4 * 8), p))
    assert kendall_w(np.ones((5, 3))) is None


def test_numbers_pool_to_their_mean_and_words_to_the_riskier_median():
    training = job_for("spa", SCORES, **JOB).training
    assert training.frame.to_numpy().tolist() == [[64, 54, "high"], [31, 35, "low"], [60, 60, "low"]]
    assert training.row_names(training.frame.index) == ["East", "West", "North"]
    assert job_for("spa", SCORES, directions={"scour": "lower"}, **JOB).training.frame["scour"].iloc[0] == "medium"


def test_the_result_tells_of_the_raters(outcome):
    assert 0 < outcome.result.metrics["kendall_w"] <= 1
    assert any(words.startswith("'Cy' stands apart") for words in outcome.result.summary)
    assert sheet(outcome, "raters").set_index("rater")["more severe than the others by"].idxmin() == "Cy"
    own = sheet(outcome, "rater_grades").set_index("bridge")
    assert own["pooled grade"].to_dict() == sheet(outcome, "rows").set_index("bridge")["grade"].to_dict()
    assert len(own) == 7


def test_the_model_pools_a_later_file(outcome):
    model, table = Model.parse(outcome.files()["model.json"]), read(SCORES.encode())
    assert model.annotate(table)["bridge"].tolist() == ["East", "West", "North"]
    assert scoring_notices(model, table, model.read(table)) == []
    later = read(SCORES.replace("Bo,60,60,low", "Di,95,99,high").replace("judge", "Judge").encode())
    assert [change.row for change in review(model, later, table).changes.rows] == ["North"]

    ranking = Ranking(model, table, None, "rows")
    typed = model.predict(read_row(ranking.as_typed(0)))
    assert typed["score"].item() == pytest.approx(model.predict(table)["score"].max())
    assert len(model.predict(table.frame)) == len(model.predict(read(SCORES.replace("judge", "by").encode()))) == 7


def test_an_impossible_score_is_not_averaged_away(outcome):
    table = SCORES.replace("Ann,40", "Ann,140")
    with pytest.raises(InputError, match="140"):
        job_for("spa", table, **JOB)
    with pytest.raises(InputError, match="140"):
        outcome.model.predict(read(table.encode()))


@pytest.mark.parametrize(
    ("table", "rows"),
    [
        ("序号,专家,职称,a,b\n1,王,教授,1,5\n2,李,教授,2,3\n3,张,高工,7,4\n4,赵,高工,5,5\n", 1),
        ("项目,专家,a,b\n东桥,王,1,5\n,李,2,3\n西桥,王,7,4\n,李,5,5\n", 2),
        ("项目,专家,a,b\n东桥,王,1,5\n东桥,李,2,3\n西桥,张,7,4\n西桥,赵,5,5\n", 2),
        ("项目,专家,a,b\n1,1,1,5\n1,2,2,3\n2,3,7,4\n2,4,5,5\n", 2),
        ("省,县,专家,a\n甲省,东,1,5\n甲省,东,2,3\n甲省,西,1,4\n甲省,西,2,4\n乙省,东,1,5\n乙省,东,2,7\n", 3),
    ],
)
def test_the_objects_are_found(table, rows):
    assert len(sheet(run("spa", table, rater="专家"), "rows")) == rows


@pytest.mark.parametrize(
    ("table", "job", "words"),
    [
        (SCORES.replace("West,Cy", "West,Ann"), {}, "Rows 5 and 7 both have 'West' in 'bridge', 'Ann' in 'judge'"),
        (SCORES, {"target": "deck"}, "only without a target"),
        (SCORES, {"rater": "jugde"}, "Did you mean 'judge'"),
    ],
)
def test_refusals(table, job, words):
    with pytest.raises(InputError, match=words) as refusal:
        job_for("spa", table, **JOB | job)
    assert refusal.value.field == "rater"


@pytest.mark.parametrize("method", ["early-warning", "projection-pursuit"])
def test_any_method_without_a_target_takes_raters_and_periods(method):
    rng = np.random.default_rng(0)
    keys = pd.MultiIndex.from_product([[f"S{n}" for n in range(15)], [2020, 2021], ["Ann", "Bo"]])
    scores = rng.uniform(10, 80, (30, 1)).repeat(2, axis=0) + rng.uniform(0, 9, (60, 3))
    table = pd.DataFrame(scores, keys.set_names(["site", "year", "judge"]), list("xyz")).reset_index()
    found = run(method, table, rater="judge", period="year", directions="higher")
    assert [len(sheet(found, key)) for key in ("rows", "periods", "trends", "raters")] == [30, 30, 15, 2]
    assert found.files()


def test_the_case_of_raters(shared):
    found = run("spa", shared / "cases/raters.csv", rater="专家")
    assert sheet(found, "rows")["项目"].tolist() == ["隧道A", "隧道B"]
    assert "No rater stands apart." in found.result.summary
