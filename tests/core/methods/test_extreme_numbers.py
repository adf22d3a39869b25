"""Columns in extreme units, and results that are not finite."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from jobs import ASSESSING, job_for, run

from riskmill.core import InputError, Model, RiskmillError, RuleBase, methods, plans
from riskmill.core.compare import forest
from riskmill.core.data.features import Features
from riskmill.core.result import Result

QUICK = {"brb": {"effort": 0.05}, "compare": {"methods": "spa"}}


@cache
def predictions(name, indicator_unit=1.0, target_unit=1.0):
    x, other, noise = np.random.default_rng(0).uniform(0.1, 0.9, (3, 40))
    y = np.where(x > 0.5, 0.8, 0.2) + 0.1 * x + 0.01 * noise
    table = pd.DataFrame({"x": x * indicator_unit, "other": other, "y": y * target_unit})
    fields = {"indicators": ["x", "other"]} if name in ASSESSING else {"target": "y", "folds": 2}
    outcome = run(name, table, params=QUICK.get(name, {}), **fields)
    files = outcome.files()
    assert Result.model_validate_json(files["result.json"]).metrics == outcome.result.metrics
    return Model.parse(files["model.json"]).predict(table)["prediction"].to_numpy() / target_unit


@pytest.mark.parametrize("name", methods.REGISTRY)
@pytest.mark.parametrize("unit", [1e-300, 1e50])
def test_an_indicators_unit_does_not_matter(name, unit):
    assert np.abs(predictions(name, indicator_unit=unit) - predictions(name)).mean() < 0.02


@pytest.mark.parametrize("name", [name for name in methods.REGISTRY if name not in ASSESSING])
@pytest.mark.parametrize("unit", [1e-49, 1e50])
def test_the_targets_unit_does_not_matter(name, unit):
    assert np.abs(predictions(name, target_unit=unit) - predictions(name)).mean() < 0.02


MOVES = {"shifted": lambda v: v + 1e12, "enlarged": lambda v: v * 1e12, "shrunk": lambda v: v * 1e-12}
DIRECTIONS = {"plain": "higher", "skewed": "higher", "whole": "lower"}


@cache
def conclusions(name, labelled, move=None):
    """Return the result, and each row's risk and drivers, with all columns moved."""
    rng = np.random.default_rng(0)
    plain, skewed, whole = rng.normal(size=60), rng.lognormal(size=60), rng.integers(0, 6, 60)
    y = np.exp(0.4 * (plain + np.log(skewed) - whole / 2 + rng.normal(0, 0.4, 60)) + 1)
    # In steps of 1/1024, so that the shift loses no digit.
    table = (1024 * pd.DataFrame({"plain": plain, "skewed": skewed, "whole": whole, "y": y})).round() / 1024
    table = table.apply(MOVES[move]) if move else table
    if labelled:
        outcome = run(name, table, target="y", folds=2, params=QUICK.get(name, {}))
    else:
        outcome = run(name, table.drop(columns="y"), directions=DIRECTIONS)
    rows = Model.parse(outcome.files()["model.json"]).predict(table)
    return outcome.result, rows.get("score", rows["prediction"]), rows["drivers"].tolist()


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    ("name", "labelled"),
    [(name, True) for name in methods.REGISTRY if name not in ASSESSING]
    + [(name, False) for name in (*ASSESSING, "projection-pursuit", "early-warning")],
)
def test_moving_columns_by_1e12_changes_no_conclusion(name, labelled, move):
    (result, risk, drivers), (moved, moved_risk, moved_drivers) = (
        conclusions(name, labelled, each) for each in (None, move)
    )
    assert moved_drivers == drivers
    uncut = risk != 0  # The predictions of a target that is never negative stop at 0.
    assert np.corrcoef(risk[uncut], (moved_risk - moved_risk[0])[uncut])[0, 1] > 0.9999
    if labelled:
        assert moved.metrics["cv_r2"] == pytest.approx(result.metrics["cv_r2"], abs=0.02)
        assert ("Nothing was learned" in moved.verdict) == ("Nothing was learned" in result.verdict)


@pytest.mark.parametrize("move", MOVES)
def test_a_forest_keeps_its_drivers(move):
    def drivers(table):
        training = job_for("rs-lssvm", table, target="y").training
        fit = plans.run(forest.plan(training, forest.NoSettings(), 0))
        model = Model(method="forest", target=fit.target, encoder=training.encoder, predictor=fit.predictor)
        return model.predict(table)["drivers"].tolist()

    table = pd.DataFrame(np.random.default_rng(0).integers(0, 1024, (40, 3)) / 1024, columns=["a", "b", "y"])
    assert drivers(table.apply(MOVES[move])) == drivers(table)


def test_an_indicator_that_was_constant_in_a_fold_moves_nothing():
    training = job_for(
        "rs-lssvm", pd.DataFrame({"x": [0, 0, 0, 0, 0, 1e12], "y": np.sin(range(6))}), target="y"
    ).training
    features = Features.learn(training.encoder, training.X[:5])
    assert features.transform(training.X) == pytest.approx(0)


def test_reference_values_and_grades_far_from_zero_are_told_apart():
    base = RuleBase(references=[[1e12], [1e12 + 1]], beliefs=[[1, 0], [0, 1]], utilities=[1e12, 1e12 + 2.5])
    assert base.grade_names() == ["1000000000000", "1000000000002.5"]
    assert base.predict([[{1e12 + 1: 1.0}]]).tolist() == [1e12 + 2.5]


def test_a_target_whose_errors_would_underflow_is_refused():
    with pytest.raises(InputError, match="'y' varies by less than 1e-50"):
        job_for("rs-lssvm", pd.DataFrame({"x": np.sin(range(9)), "y": 1e-300 * np.cos(range(9))}), target="y")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_result_that_is_not_finite_gives_no_files(value):
    outcome = run("spa", methods.find("spa").example.make())
    outcome.result.metrics["mean_grade"] = value
    with pytest.raises(RiskmillError, match=r"metrics\.mean_grade is not a finite number"):
        outcome.files()
