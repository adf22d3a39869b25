"""Predictions, errors and drivers of a graded target share one scale."""

import numpy as np
import pandas as pd
import pytest
from jobs import job_for, run

from riskmill.core import BRBClassifier, InputError

QUICK = {"brb": {"effort": 0.1, "n_rules": 3}}


def graded(names):
    rng = np.random.default_rng(0)
    X = rng.random((90, 2))
    rank = np.digitize(X @ [2, 1] + rng.normal(0, 0.15, 90), [1.1, 1.9])
    return pd.DataFrame({"depth": X[:, 0], "load": X[:, 1], "y": np.array(names)[rank]})


def job_on(method, names, **params):
    options = {"reading": {"grades": {"y": names}}, "params": QUICK.get(method, {}) | params}
    return run(method, graded(names), folds=3, target="y", **options)


@pytest.mark.parametrize("method", ["brb", "rs-lssvm", "pca-ann", "early-warning", "projection-pursuit"])
def test_grades_ten_apart_have_ten_times_the_errors_and_drivers(method):
    ones, tens = job_on(method, [0, 1, 2]), job_on(method, [0, 10, 20])
    for name in ("cv_rmse", "cv_mae", "baseline_cv_rmse", "ridge_cv_rmse"):
        assert tens.result.metrics[name] == pytest.approx(10 * ones.result.metrics[name])
    assert tens.result.metrics["cv_accuracy"] == ones.result.metrics["cv_accuracy"]
    rows = graded([0, 1, 2]).head(20)
    for small, large in zip(ones.model.explain(rows), tens.model.explain(rows), strict=True):
        assert [each.effect for each in large.drivers] == pytest.approx([10 * each.effect for each in small.drivers])


@pytest.mark.parametrize(
    ("names", "params"), [([0, 1, 10], {}), ([30, 20, 0], {}), (["low", "medium", "high"], {"utilities": [0, 1, 10]})]
)
def test_errors_and_drivers_are_those_of_the_predictions_shown(names, params):
    outcome = job_on("brb", names, **params)
    points = next(chart for chart in outcome.result.charts if chart.key == "predicted").series[0]
    assert set(points.x) == set(params.get("utilities", names))
    assert outcome.result.metrics["cv_rmse"] == pytest.approx(np.sqrt(np.mean(np.subtract(points.x, points.y) ** 2)))
    model, rows = outcome.model, graded(names).head(20)
    typical = {each.name: each.typical for each in model.encoder.indicators}
    for position, row in enumerate(model.explain(rows)):
        for driver in row.drivers:
            (without,) = model.explain(rows.iloc[[position]].assign(**{driver.indicator: typical[driver.indicator]}))
            assert driver.effect == pytest.approx(row.prediction - without.prediction)


def test_a_classifiers_utilities_give_its_expected_utility():
    table = graded(["low", "medium", "high"])
    X = table[["depth", "load"]]
    model = BRBClassifier(utilities=[0, 1, 10], random_state=0, **QUICK["brb"]).fit(X, table["y"])
    by_class = [{"low": 0, "medium": 1, "high": 10}[name] for name in model.classes_]
    assert model.rule_base_.utilities == [0, 1, 10]
    assert model.model_.predict(X)["prediction"].to_numpy() == pytest.approx(model.predict_proba(X) @ by_class)
    assert model.score(X, table["y"]) > 0.75
    with pytest.raises(InputError, match="one utility for each"):
        job_for("brb", table, target="y", params={"utilities": [0, 1]})


def test_grades_named_by_rising_numbers_are_the_utilities():
    table = graded([1, 5, 100])
    X = table[["depth", "load"]]
    model = BRBClassifier(random_state=0, **QUICK["brb"]).fit(X, table["y"])
    expected = model.predict_proba(X) @ model.classes_
    assert model.model_.predict(X)["prediction"].to_numpy() == pytest.approx(expected)
    assert model.rule_base_.predict(X.to_numpy()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("names", "params"),
    [([0, 10, 20], {}), ([20, 10, 0], {}), (["low", "medium", "high"], {"utilities": [0, 10, 100]})],
)
def test_exported_rules_give_the_same_predictions_on_the_same_scale(names, params):
    trained = job_on("brb", names, **params)
    sheet = next(sheet for sheet in trained.result.tables if sheet.key == "rules")
    again = job_on("brb", names, rule_base=[sheet.columns, *sheet.rows], train=False)
    before, after = (each.model.predict(graded(names))["prediction"].to_numpy() for each in (trained, again))
    assert after == pytest.approx(before)
