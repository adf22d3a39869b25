"""Rules whose directions the rows contradict."""

import jobs
import numpy as np
import pandas as pd
import pytest

from riskmill.core import InputError

ROWS = pd.DataFrame(np.random.default_rng(0).random((150, 2)), columns=["a", "b"])
GRID = {"connective": "and", "n_rules": 9, "effort": "quick"}


@pytest.mark.parametrize(
    ("effect", "words"),
    [(-ROWS["a"], "contradict the direction stated for 'a'"), (4 * (ROWS["a"] - 0.65) ** 2, "stated for 'a'")],
)
def test_a_grid_still_learns_the_other_indicators(effect, words):
    outcome = jobs.run("brb", ROWS.assign(y=effect + ROWS["b"]), target="y", params=GRID, directions={"a": "higher"})
    base = outcome.model.predictor
    assert any(words in notice for notice in outcome.result.notices)
    assert np.mean(base.predict(ROWS.assign(b=0.9)) - base.predict(ROWS.assign(b=0.1))) == pytest.approx(0.8, abs=0.2)
    assert (base.predict(ROWS.assign(a=ROWS["a"] + 0.2)) > base.predict(ROWS) - 0.02).all()


def test_a_trend_read_from_the_rows_is_dropped_if_it_flattens_the_grid():
    rows = pd.DataFrame(np.random.default_rng(0).random((600, 2)), columns=["a", "b"])
    table = rows.assign(y=rows["a"] + 12 * (rows["a"] - 0.5) * (rows["b"] - 0.5))
    outcome = jobs.run("brb", table, target="y", params=GRID)
    assert outcome.result.metrics["train_mse"] < 0.05 * table["y"].var()
    assert any("trend in 'a' was left free" in notice for notice in outcome.result.notices)


def test_given_rules_keep_a_contradicted_direction_and_get_no_worse():
    rules = "rule,a,b,belief in 0,belief in 2\n1,0,0,1,\n2,0,1,0.6,0.4\n3,1,0,0.5,0.5\n4,1,1,,1\n"
    table, params = ROWS.assign(y=1 - ROWS["a"] + ROWS["b"]), {"rule_base": rules, "effort": "quick"}
    outcome = jobs.run("brb", table, target="y", params=params, directions={"a": "higher"})
    assert any("contradict the direction stated for 'a'" in notice for notice in outcome.result.notices)
    assert outcome.result.metrics["train_mse"] < 0.7 * table["y"].var() < outcome.result.metrics["train_mse_before"]


def test_a_grid_on_many_indicators_is_refused_with_the_remedies():
    table = pd.DataFrame(np.random.default_rng(0).random((40, 13)), columns=list("abcdefghijkly"))
    with pytest.raises(InputError, match=r"12 indicators.*short rules.*layers"):
        jobs.run("brb", table, target="y", params={"connective": "and"})
