from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run
from numpy.testing import assert_allclose

from riskmill.core import InputError, SPAGrader, ahp, read_table
from riskmill.core.tables.cells import read_cells

ENDS = [0, 50, 60, 70, 80, 100]
DRINKS = "9 5 2 1 1 1/2; 1/3 1/9 1/9 1/9 1/9; 1/3 1/4 1/3 1/9; 1/2 1 1/3; 2 1/2; 1/3; "


def by_cases(x, ends):
    """The connection degrees as the paper's table of cases gives them, in exact fractions."""
    own = max(1, sum(x > end for end in ends[:-1]))
    for j in range(1, len(ends)):
        if own == j - 1:
            yield 1 - 2 * Fraction(ends[j - 1] - x, ends[j - 1] - ends[j - 2])
        elif own == j + 1:
            yield 1 - 2 * Fraction(x - ends[j], ends[j + 1] - ends[j])
        else:
            yield 1 if own == j else -1


@given(st.lists(st.integers(0, 60), min_size=3, max_size=8, unique=True).map(sorted), st.sampled_from([1, -1]))
def test_degrees_follow_the_table_of_cases(ends, sign):
    scores = range(ends[0], ends[-1] + 1)
    X = sign * np.array(scores)[:, None]
    found = SPAGrader([sign * end for end in ends]).fit(X).connection_degrees(X)
    assert_allclose(found, [[float(degree) for degree in by_cases(x, ends)] for x in scores], atol=1e-12)


def test_worked_example():
    X = [[45, 63, 78], [60, 60, 60]]
    grader = SPAGrader(ENDS, [0.2, 0.5, 0.3]).fit(X)
    assert_allclose(grader.connection_degrees(X), [[-0.6, 0.06, 0.12, -0.1, -0.52], [-1, 1, 1, -1, -1]])
    assert grader.predict(X).tolist() == [3, 2]
    assert grader.set_params(ties="higher").fit(X).predict(X).tolist() == [3, 3]
    for confidence, grade in ((0.6, 3), (0.7, 4)):
        assert grader.set_params(rule="confidence", confidence=confidence).fit(X).predict(X)[0] == grade


def test_a_job_reports_ties_gaps_drivers_and_fragile_grades():
    table = "name,a,b,c\nP,45,63,78\nQ,60,60,60\nR,,95,90\n"
    outcome = run("spa", table, params={"boundaries": "0,50,60,70,80,100", "weights": "a=2, b=5, c=3"})
    sheets = {sheet.key: pd.DataFrame(sheet.rows, columns=sheet.columns) for sheet in outcome.result.tables}
    rows = sheets["rows"].set_index("name")
    assert rows["grade"].to_dict() == {"R": "V", "P": "III", "Q": "II"}
    assert rows["flags"].to_dict() == {"R": "a is missing", "P": "", "Q": "tied grades; the lower was taken"}
    assert (rows.loc["P", "score"], rows.loc["R", "degree V"]) == pytest.approx((3, 1))
    assert rows.loc["P", "drivers"] == "c (+); a (−); b (−)"
    assert sheets["sensitivity"].empty
    close = run("spa", "a,b\n45,90\n", params={"boundaries": ENDS, "weights": [0.51, 0.49]}).result
    changes = next(sheet.rows for sheet in close.tables if sheet.key == "sensitivity")
    assert changes == [[2, "I", "a", "-10%", "V"], [2, "I", "b", "+10%", "V"]]


def test_a_direction_turns_common_boundaries_round():
    outcome = run("spa", "a,b\n95,10\n10,95\n", params={"boundaries": [0, 30, 70, 100]}, directions={"b": "lower"})
    assert outcome.model.predict(pd.DataFrame({"a": [95, 10], "b": [10, 95]}))["grade"].tolist() == ["III", "I"]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"boundaries": [0, 50, 60]}, "Row 3: 70 is outside the boundaries of 'b'"),
        ({"boundaries": [0, 50, 50, 100]}, "none repeated"),
        ({"boundaries": {"a": [0, 1, 9]}}, "'b' has no boundaries"),
        ({"weights": [1]}, "1 weights for the 2 indicators"),
        ({"weights": [1, -1]}, "not below 0"),
        ({"judgements": [[1, 3], [3, 1]]}, "row 1, column 2 is not the reciprocal"),
        ({"judgements": [[1, 0], [1, 1]]}, "positive number"),
        ({"judgements": [[1]]}, "do not weigh the 2 indicators"),
        ({"judgements": [[1, 2], [0.5, 1]] * 3}, "from 1 or 3 experts"),
    ],
)
def test_faults_are_named(params, words):
    with pytest.raises(InputError, match=words):
        run("spa", "a,b\n1,2\n3,70\n", params=params)


def test_saaty_2008_drinks():
    matrix = [[None] * row + [1, *upper.split()] for row, upper in enumerate(DRINKS.split(";"))]
    judged = ahp(matrix)
    assert judged.weights.round(3).tolist() == [0.177, 0.019, 0.042, 0.116, 0.190, 0.129, 0.327]
    assert (judged.lambda_max, judged.consistency_ratio) == pytest.approx((7.176629, 0.022302), abs=1e-6)
    assert ahp(matrix, random_index="later").consistency_ratio == pytest.approx(0.021806, abs=1e-6)


def test_two_experts():
    judged = ahp([[[1, 3, 5], [0.33, 1, 3], [0.2, 0.33, 1]], [[1, 0.5, 2], [2, 1, 4], [0.5, 0.25, 1]]])
    assert_allclose([*judged.weights, judged.lambda_max], [0.457195, 0.411719, 0.131086, 3.009605], atol=1e-6)
    assert judged.expert_ratios[1] == pytest.approx(0)


@given(st.lists(st.floats(1, 9), min_size=1, max_size=17), st.sampled_from(["eigenvector", "geometric", "columns"]))
def test_consistent_judgements_give_back_their_weights(weights, method):
    judged = ahp(np.divide.outer(weights, weights), method=method)
    assert_allclose(judged.weights, np.array(weights) / sum(weights))
    assert judged.consistency_ratio < 1e-9


def test_the_judgement_to_revisit_is_named():
    matrix = np.divide.outer([8, 4, 2, 1, 1], [8, 4, 2, 1, 1])
    matrix[0, 3], matrix[3, 0] = 1 / 8, 8
    result = run("spa", "a,b,c,d,e\n1,2,3,4,5\n2,1,1,1,1\n", params={"judgements": matrix.tolist()}).result
    assert result.metrics["consistency_ratio"] > 0.1
    assert any("Revisit 'a' against 'd'" in notice for notice in result.notices)


@pytest.mark.parametrize(
    "judgements",
    ["1 3\n1/3 1\n1 4\n1/4 1\n1\n", ",cost,time\ncost,1,3\ntime,,1\n\n,b,a\nb,1,1/4\na,4,1\n\nc,1\n"],
)
def test_a_leafs_weight_is_the_product_along_its_path(judgements):
    grader = SPAGrader(judgements=judgements).fit(pd.DataFrame([[1, 2, 3]], columns=list("abc")))
    assert_allclose(grader.weights_, [0.6, 0.15, 0.25])


def test_a_real_file_of_stacked_fractions(shared):
    cells = read_cells((shared / "files/ahp_stacked_fractions.txt").read_bytes())
    with pytest.raises(InputError, match="Matrix 1: The judgement in row 5, column 6 is not the reciprocal"):
        SPAGrader(judgements=cells).fit(np.eye(18))
    rows = [[float(Fraction(cell)) for cell in row if cell] for row in cells if any(row)]
    rows[5][4] = 1  # The file has 3, against 1 in the upper triangle.
    top, *below = (
        np.linalg.matrix_power(m, 40).sum(axis=1) for m in [rows[:6], *(rows[n : n + 3] for n in range(6, 24, 3))]
    )
    local = np.array([each / each.sum() for each in below]) * top[:, None] / top.sum()
    assert_allclose(SPAGrader(judgements=cells, triangle="upper").fit(np.eye(18)).weights_, local.ravel())
    assert_allclose(SPAGrader(judgements=cells, triangle="upper").fit(np.eye(3)).weights_, local.sum(axis=0))


def test_entropy_weights_match_their_authors(shared):
    table = read_table(shared / "files/ecology_merged_transposed.xlsx").iloc[:, 2:]
    assert_allclose(
        SPAGrader(weights="entropy").fit(table).weights_, [0.127232, 0.439595, 0.264940, 0.168234], atol=1e-6
    )
