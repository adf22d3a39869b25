import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run, sheet
from numpy.testing import assert_allclose
from scipy.stats import gaussian_kde

from riskmill.core import InputError, ProjectionPursuitRisk
from riskmill.core.projection_pursuit import curve, examples, indices

X, Y = np.array([[10, 2], [30, 1], [60, 12], [100, 9], [200, 41]]), [1, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("index", "radius", "weights", "value"),
    [
        ("entropy", "range", [1, 0], 0.94224),
        ("entropy_share", "range", [1, 0.0017], 1.12243),
        ("entropy_density", "range", [0.7292, 0.6843], 0.68548),
        ("std", "range", [0.6954, 0.7186], 0.56146),
        ("friedman_tukey", "sd", [0.3356, 0.9420], 0.22423),
        ("friedman_tukey", "range", [0.6191, 0.7853], 2.58961),
    ],
)
def test_worked_example_of_each_index(index, radius, weights, value):
    model = ProjectionPursuitRisk(index, "higher", radius=radius).fit(X)
    assert_allclose(model.weights_, weights, atol=6e-4)
    assert indices.named(index, radius)(model.project(X)[None])[0][0] == pytest.approx(value, abs=3e-5)


def test_worked_example_with_labels():
    model = ProjectionPursuitRisk("std_corr", preset="paper").fit(X, Y)
    assert_allclose([*model.weights_, model.a_, model.b_], [0.7295, 0.6839, -0.5416, 1.1654], atol=2e-4)
    assert_allclose(model.predict(X), [0.857, 1.050, 2.307, 2.719, 4], atol=1e-3)


@pytest.mark.parametrize(("shape", "risks"), [("quadratic", [1.2525, 2, 3.5213, 4]), ("sine", [1.3562, 2, 3.4380, 4])])
def test_worked_curves(shape, risks):
    assert_allclose(4 * curve.s_curve((np.array([0, 0.145, 0.5, 0.84]) + 0.55) / 1.39, shape), risks, atol=1e-4)


@given(
    st.integers(0, 2**32 - 1), st.sampled_from(["entropy", "entropy_share", "std", "friedman_tukey", "entropy_density"])
)
def test_values_and_gradients_agree_with_the_slow_forms(seed, name):
    x = np.random.default_rng(seed).uniform(0.05, 2, 12)
    slow = {
        "entropy": lambda x: -x @ np.log(x),
        "entropy_share": lambda x: -(x / x.sum()) @ np.log(x / x.sum()),
        "std": lambda x: x.std(ddof=1),
        "friedman_tukey": lambda x: x.std(ddof=1) * np.maximum(np.ptp(x) / 3 - np.abs(x[:, None] - x), 0).sum(),
        "entropy_density": lambda x: -np.log(gaussian_kde(x, 1.06 * len(x) ** -0.2)(x)).mean(),
    }[name]
    (value,), (slope,) = indices.named(name, "range")(x[None])
    assert value == pytest.approx(slow(x), abs=1e-4)
    assert_allclose(slope, [(slow(x + 1e-7 * unit) - slow(x)) / 1e-7 for unit in np.eye(len(x))], atol=1e-3)


def test_every_kind_of_direction():
    table = pd.DataFrame({"v": [0.0, 2, 5, 7, 10]})
    expected = {
        "higher": [0, 0.2, 0.5, 0.7, 1],
        "lower": [1, 0.8, 0.5, 0.3, 0],
        "near 4": [1 / 3, 2 / 3, 5 / 6, 0.5, 0],
        "near 2..6": [0.5, 1, 1, 0.75, 0],
        "away 2..6": [0.5, 0, 0, 0.25, 1],
    }
    for words, scaled in expected.items():
        assert_allclose(ProjectionPursuitRisk(directions=words).fit(table).project(table), scaled, atol=1e-12)


def test_without_labels_directions_are_required():
    with pytest.raises(InputError, match=r"cannot show which way risk runs.*'area_km2'"):
        run("projection-pursuit", examples.floods(), directions={"warning_hours": "lower"})


@pytest.mark.parametrize(("output", "low", "high"), [("risk", 0, 1), ("grades", 1, 5)])
def test_rows_get_risk_rank_grade_and_contributions(output, low, high):
    rows = sheet(run("projection-pursuit", examples.floods(), params={"output": output}, **examples.JOB), "rows")
    assert rows["rank"].tolist() == list(range(1, 49))
    assert rows["prediction"].is_monotonic_decreasing
    assert rows["prediction"].between(low, high).all()
    assert (rows["grade"].iloc[0], rows["grade"].iloc[-1]) == ("V", "I")
    assert_allclose(rows.filter(like="contribution").sum(axis=1), rows["projection"])


def test_with_labels_the_weights_and_directions_are_recovered():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((400, 3)), columns=list("abc"))
    table["y"] = curve.s_curve(0.8 * table["a"] + 0.6 * (1 - table["b"]) - 0.2, "quadratic") + rng.normal(0, 0.003, 400)
    outcome = run("projection-pursuit", table, target="y", folds=5)
    assert_allclose(sheet(outcome, "weights")["weight"], [0.8, 0.6, 0], atol=0.01)
    assert sheet(outcome, "weights")["riskiest when"][:2].tolist() == ["higher", "lower"]
    own, equal, logistic = sheet(outcome, "models")["training MAE"]
    assert 5 * own < min(equal, logistic)
