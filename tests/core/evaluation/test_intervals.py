import numpy as np
import pandas as pd
import pytest
from jobs import case, run

SHAPES = {
    "even": lambda x, z, e: 3 * x + e,
    "growing": lambda x, z, e: np.exp(2 * x + 0.4 * e),
    "noisy along another indicator": lambda x, z, e: 5 * x + e * (0.1 + 2 * z) - 9,
    "a share": lambda x, z, e: np.clip(1.4 * x - 0.2 + 0.15 * e, 0, 1),
}


def table_of(shape, rows, seed):
    rng = np.random.default_rng(seed)
    x, z = rng.random((2, rows))
    return pd.DataFrame({"x": x, "z": z, "y": SHAPES[shape](x, z, rng.normal(size=rows))})


def scored_afresh(shape):
    fresh = table_of(shape, 20_000, 1)
    scored = run("pca-ann", table_of(shape, 2_000, 0), target="y", folds=5).model.predict(fresh, drivers=False)
    return fresh.join(scored).assign(held=fresh["y"].between(scored["low"], scored["high"]))


@pytest.mark.parametrize("shape", SHAPES)
def test_intervals_hold_in_each_fifth_of_the_prediction(shape):
    scored = scored_afresh(shape)
    by_fifth = scored["held"].groupby(pd.qcut(scored["prediction"].rank(method="first"), 5)).mean()
    assert by_fifth.between(0.85, 0.96).all(), by_fifth
    assert scored["prediction"].between(scored["low"], scored["high"]).all()


def test_intervals_are_narrow_where_the_model_is_sure():
    scored = scored_afresh("noisy along another indicator")
    widths = (scored["high"] - scored["low"]).groupby(pd.qcut(scored["z"], 5)).mean()
    true_widths = 2 * 1.645 * (0.1 + 2 * np.arange(0.1, 1, 0.2))
    assert widths.tolist() == pytest.approx(true_widths, rel=0.25)


def test_intervals_stay_within_a_bounded_target():
    scored = scored_afresh("a share")
    assert (scored["low"].min(), scored["high"].max()) == (0, 1)


def test_a_tiny_table_states_its_true_level():
    outcome = run("projection-pursuit", case("six_labelled_rows"), target="loss", folds=5)
    assert any("only 86% of the time" in notice for notice in outcome.result.notices)
    assert outcome.model.explain(pd.DataFrame({"depth": [5], "load": [50]}))[0].coverage == 6 / 7
