from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run
from numpy.testing import assert_allclose

from riskmill.core import InputError, SPAGrader
from riskmill.core.result.messages import Message

ENDS = [0, 50, 60, 70, 80, 100]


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
    grader = SPAGrader(ENDS, [0.2, 0.5, 0.3], rule="maximum").fit(X)
    assert_allclose(grader.connection_degrees(X), [[-0.6, 0.06, 0.12, -0.1, -0.52], [-1, 1, 1, -1, -1]])
    assert grader.predict(X).tolist() == [3, 2]
    assert grader.set_params(ties="higher").fit(X).predict(X).tolist() == [3, 3]
    for confidence, grade in ((0.6, 3), (0.7, 4)):
        assert grader.set_params(rule="confidence", confidence=confidence).fit(X).predict(X)[0] == grade


def test_a_job_reports_ties_gaps_drivers_and_fragile_grades():
    table = "name,a,b,c\nP,45,63,78\nQ,60,60,60\nR,,95,90\n"
    params = {"boundaries": "0,50,60,70,80,100", "weights": "a=2, b=5, c=3", "rule": "maximum"}
    outcome = run("spa", table, params=params)
    sheets = {sheet.key: pd.DataFrame(sheet.rows, columns=sheet.columns) for sheet in outcome.result.tables}
    rows = sheets["rows"].set_index("name")
    assert rows["grade"].to_dict() == {"R": "V", "P": "III", "Q": "II"}
    tie = "tied grades; the lower was taken; the confidence rule gives III"
    assert rows["flags"].to_dict() == {"R": "a is missing", "P": "", "Q": tie}
    assert (rows.loc["P", "score"], rows.loc["R", "degree V"]) == pytest.approx((3, 1))
    assert rows.loc["P", "drivers"] == "c (+); a (−); b (−)"
    assert sheets["sensitivity"].empty
    close = run("spa", "name,a,b\nP,45,90\n", params=params | {"weights": [0.51, 0.49]}).result
    changes = next(sheet.rows for sheet in close.tables if sheet.key == "sensitivity")
    assert changes == [["P", "I", "a", "-10%", "V"], ["P", "I", "b", "+10%", "V"]]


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


def test_the_mean_grade_is_on_the_scale_of_the_grades():
    outcome = run("spa", "a\n5\n25\n28\n", params={"boundaries": [0, 10, 20, 30], "grade_names": ["0", "10", "50"]})
    assert outcome.result.metrics["mean_grade"] == pytest.approx((0 + 50 + 50) / 3)


def test_the_results_words_are_messages():
    result = run("spa", "a,b\n1,2\n3,70\n", params={"judgements": [[1, 3], ["1/3", 1]]}).result
    own = [sheet for sheet in result.tables if sheet.key in ("weights", "ahp", "sensitivity")]
    words = [*result.summary, *(text for sheet in own for text in (sheet.title, *sheet.columns))]
    assert len(own) == 3
    assert [text for text in words if not isinstance(text, Message)] == []
