"""Columns in extreme units, and results that are not finite."""

import numpy as np
import pandas as pd
import pytest
from jobs import job_for, run

from riskmill.core import InputError, Model, RiskmillError, methods
from riskmill.core.result import Result

QUICK = {"brb": {"effort": 0.05}, "compare": {"methods": "spa"}}


def predictions(name, indicator_unit=1.0, target_unit=1.0):
    x, other, noise = np.random.default_rng(0).uniform(0.1, 0.9, (3, 40))
    y = np.where(x > 0.5, 0.8, 0.2) + 0.1 * x + 0.01 * noise
    table = pd.DataFrame({"x": x * indicator_unit, "other": other, "y": y * target_unit})
    fields = {"indicators": ["x", "other"]} if name == "spa" else {"target": "y", "folds": 2}
    outcome = run(name, table, params=QUICK.get(name, {}), **fields)
    files = outcome.files()
    assert Result.model_validate_json(files["result.json"]).metrics == outcome.result.metrics
    return Model.parse(files["model.json"]).predict(table)["prediction"].to_numpy() / target_unit


@pytest.mark.parametrize("name", methods.REGISTRY)
@pytest.mark.parametrize("unit", [1e-300, 1e50])
def test_an_indicators_unit_does_not_matter(name, unit):
    assert np.abs(predictions(name, indicator_unit=unit) - predictions(name)).mean() < 0.02


@pytest.mark.parametrize("name", [name for name in methods.REGISTRY if name != "spa"])
@pytest.mark.parametrize("unit", [1e-49, 1e50])
def test_the_targets_unit_does_not_matter(name, unit):
    assert np.abs(predictions(name, target_unit=unit) - predictions(name)).mean() < 0.02


def test_a_target_whose_errors_would_underflow_is_refused():
    with pytest.raises(InputError, match="'y' varies by less than 1e-50"):
        job_for("rs-lssvm", pd.DataFrame({"x": np.sin(range(9)), "y": 1e-300 * np.cos(range(9))}), target="y")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_result_that_is_not_finite_gives_no_files(value):
    outcome = run("spa", methods.find("spa").example.make())
    outcome.result.metrics["mean_grade"] = value
    with pytest.raises(RiskmillError, match=r"metrics\.mean_grade is not a finite number"):
        outcome.files()
