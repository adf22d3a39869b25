from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run
from numpy.testing import assert_allclose

from riskmill.core import InputError, SPAGrader, ahp
from riskmill.core.tables.cells import read_cells

DRINKS = "9 5 2 1 1 1/2; 1/3 1/9 1/9 1/9 1/9; 1/3 1/4 1/3 1/9; 1/2 1 1/3; 2 1/2; 1/3; "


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
