import math

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from jobs import run, sheet
from numpy.testing import assert_allclose

from riskmill.core import InputError, SPAGrader, read_table
from riskmill.core.weighting.objective import entropy_weights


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


def correlated(rows=30, width=5):
    rng = np.random.default_rng(0)
    return rng.lognormal(size=(rows, width)) + rng.random((rows, 1))


def scaled(X):
    return (X - X.min(axis=0)) / np.ptp(X, axis=0)


@pytest.mark.parametrize("width", [2, 5, 40])
def test_critic_is_spread_times_conflict(width):
    X, signs = correlated(width=width), np.resize([1, -1, 1], width)
    b = scaled(X * signs)
    expected = b.std(axis=0, ddof=1) * (1 - np.corrcoef(b.T)).sum(axis=0)
    directions = ["higher" if sign > 0 else "lower" for sign in signs]
    found = SPAGrader(weights="critic", directions=[*directions, "higher"]).fit(np.column_stack([X, np.ones(30)]))
    assert_allclose(found.weights_, [*expected / expected.sum(), 0], atol=1e-12)


def test_entropy_has_both_orientations_and_the_result_names_them():
    X = correlated()
    by_way = {
        way: SPAGrader(weights="entropy", entropy=way).fit(X).weights_ for way in ("riskiest", "safest", "shares")
    }
    for way, values in {"riskiest": scaled(X), "safest": 1 - scaled(X), "shares": X}.items():
        spread = 1 - scipy.stats.entropy(values) / np.log(len(X))
        assert_allclose(by_way[way], spread / spread.sum())
    skewed = pd.DataFrame({"a": X[:, 0], "b": -X[:, 1]})
    outcome = run("topsis", skewed, directions="higher", params={"weights": "entropy"})
    assert "the riskiest value scaled to 1" in outcome.result.summary[0]
    assert any("entropy=safest" in notice for notice in outcome.result.notices)
    other = sheet(outcome, "weights")["by entropy (the safest value scaled to 1) weights"]
    assert_allclose(other, SPAGrader(weights="entropy", entropy="safest").fit(skewed).weights_)


def test_combinations():
    X, experts = correlated(width=3), np.array([0.5, 0.3, 0.2])
    table = SPAGrader(weights="critic").fit(X).weights_
    both = np.array([experts, table])
    mix = np.abs(np.linalg.solve(both @ both.T, np.diag(both @ both.T)))
    for more, expected in [
        ({}, np.sqrt(experts * table)),
        ({"combination": "linear", "subjective_share": 0.7}, 0.7 * experts + 0.3 * table),
        ({"combination": "game"}, mix @ both),
        ({"subjective": None, "judgements": (experts[:, None] / experts).tolist()}, np.sqrt(experts * table)),
    ]:
        params = {"weights": "combined", "objective": "critic", "subjective": "5, 3, 2"} | more
        found = run("grey", pd.DataFrame(X, columns=list("abc")), params=params).model.predictor.weights
        assert_allclose(found, expected / expected.sum())


@pytest.mark.parametrize(
    ("table", "params", "words"),
    [
        ("a,b\n1,2\n2,4\n3,6\n", {"weights": "critic"}, "do not all move as one"),
        ("a,b\n1,2\n", {"weights": "critic"}, "rows that differ"),
        ("a,b\n1,2\n2,1\n", {"weights": "combined"}, "need the experts' too"),
        ("a,b\n1,2\n2,1\n", {"subjective": [1, 2]}, "is for weights=combined"),
        ("a,b\n-1,2\n2,1\n", {"weights": "entropy", "entropy": "shares"}, "not below 0"),
    ],
)
def test_weights_that_cannot_be_found_are_refused(table, params, words):
    with pytest.raises(InputError, match=words):
        run("topsis", table, params=params)
