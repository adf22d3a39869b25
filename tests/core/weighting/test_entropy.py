import math

import numpy as np
from numpy.testing import assert_allclose

from riskmill.core import SPAGrader, read_table
from riskmill.core.weighting.entropy import entropy_weights


def test_entropy_weights_match_their_authors(shared):
    table = read_table(shared / "files/ecology_merged_transposed.xlsx").iloc[:, 2:]
    assert_allclose(
        SPAGrader(weights="entropy").fit(table).weights_, [0.127232, 0.439595, 0.264940, 0.168234], atol=1e-6
    )


def test_entropy_weights_of_shares_worked_by_hand():
    # After scaling, the rows' shares are 0, 0, 1; then 0, 1/2, 1/2; then 0, 1/3, 2/3.
    X = np.array([[5.0, 1, 10, 7], [5, 3, 20, 7], [9, 3, 30, 7]])
    entropies = [0, math.log(2, 3), 1 - 2 / 3 * math.log(2, 3)]
    assert_allclose(entropy_weights(X), [*(1 - entropy for entropy in entropies), 0])
