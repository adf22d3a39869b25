"""The default search: a width for each indicator, and the ordinal loss."""

import numpy as np
import pandas as pd
import pytest
from jobs import job_for, run, sheet
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.gaussian_process.kernels import Matern

from riskmill.core import Model, plans
from riskmill.core.methods import Predictor
from riskmill.core.numerics import ordinal
from riskmill.core.rs_lssvm import fixed_size, matern, widths
from riskmill.core.rs_lssvm.evidence import Scales, Solution, Squares
from riskmill.core.rs_lssvm.settings import Settings

INTERCEPTS = np.array([0, 0.5, -0.5])


def wavy(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(-1, 1, (rows, 6))).add_prefix("x")
    return table.assign(y=np.sin(5 * table["x3"]) + table["x1"] + rng.normal(0, 0.1, rows))


def rare(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "c"])
    truth = expit(2 * table["a"] + table["b"].abs() - 5)
    return table.assign(y=np.where(rng.random(rows) < truth, "yes", "no")), truth


def test_the_kernel_is_scikit_learns():
    X = np.random.default_rng(0).normal(size=(9, 3))
    assert_allclose(matern.kernel(X, X[:4]), Matern(3**0.5, nu=1.5)(X, X[:4]))


def solved(Z, y, logs, graded):
    """Return the solution, and its log evidence up to a constant by the literal formula."""
    places, C, values = Z * np.exp(logs[1:]), np.exp(logs[0]), np.zeros(len(y))
    for _ in range(30 if graded else 1):
        squares = Squares.of_grades(y, values, INTERCEPTS) if graded else Squares(y, np.ones(len(y)))
        solution = Solution(places, squares, C)
        values = solution.values
    kernel, alpha = matern.kernel(places, places), solution.alpha
    system = kernel + np.diag(1 / (C * squares.weights))
    volume = np.linalg.slogdet(system)[1] + np.log(np.linalg.inv(system).sum())
    if not graded:
        return solution, -((len(y) - 1) * np.log(alpha @ y) + volume) / 2
    likelihood = np.log(ordinal.probabilities(values, INTERCEPTS)[np.arange(len(y)), y.astype(int) - 1]).sum()
    volume += np.log(squares.weights).sum() + (len(y) - 1) * np.log(C)
    return solution, likelihood - (alpha @ kernel @ alpha / C + volume) / 2


@pytest.mark.parametrize("graded", [False, True])
def test_slopes_are_those_of_the_evidence(graded):
    rng = np.random.default_rng(0)
    Z, logs = rng.normal(size=(25, 2)), np.array([0.7, -0.2, -1])
    y = np.digitize(Z[:, 0] + rng.normal(size=25), [-0.5, 0.5]) + 1.0
    rises = [solved(Z, y, logs + step, graded)[1] - solved(Z, y, logs - step, graded)[1] for step in 1e-4 * np.eye(3)]
    assert_allclose(np.hstack(solved(Z, y, logs, graded)[0].slopes()), np.array(rises) / 2e-4, rtol=1e-4)


def test_with_every_row_a_landmark_the_fit_is_exact():
    X, y = np.split(wavy(40, 0).to_numpy(), [6], axis=1)
    y = y[:, 0] - y.mean()
    fitted, exact = fixed_size.fit(X, y, 0, 30, X), Solution(X, Squares(y, np.ones(40)), 30)
    assert_allclose([fitted["bias"], *fitted["coefficients"]], [exact.bias, *exact.alpha], atol=1e-4)


def test_the_widths_show_what_matters_and_beat_the_grid():
    table, fresh = wavy(150, 0), wavy(500, 1)
    own, grid = (
        run("rs-lssvm", table, target="y", params={"search": each, "reduce": "never"}) for each in ("auto", "grid")
    )
    listed = sheet(own, "widths")
    assert listed["indicator"][:2].tolist() == ["x3", "x1"]
    assert listed["share of the distance"][2:].sum() < 0.05
    errors = [(each.model.predict(fresh, drivers=False)["prediction"] - fresh["y"]).std() for each in (own, grid)]
    assert errors[0] < min(0.15, errors[1] / 2)


def test_a_reduct_that_is_asked_for_gets_its_own_widths():
    result = run("rs-lssvm", wavy(40, 0), target="y", params={"reduce": "always"}).result
    assert result.metrics["n_indicators"] == result.metrics["reduct_size"] < 6


@pytest.mark.parametrize(("gain", "chosen"), [(0.01, "widths"), (0.5, "plain")])
def test_only_a_clearly_lower_error_overrules_the_widths(gain, chosen):
    losses, scales = np.random.default_rng(0).uniform(1, 2, 50), Scales.usual(1, 0)
    tried = {"plain": losses[::-1] - gain, "widths": losses}
    assert widths.choose({name: widths.Candidate([0], scales, each) for name, each in tried.items()}) == chosen


def test_rows_drawn_evenly_by_grade_still_give_true_probabilities(monkeypatch):
    monkeypatch.setattr(widths, "MOST_ROWS", 500)
    outcome, (fresh, truth) = run("rs-lssvm", rare(3_000, 0)[0], target="y"), rare(2_000, 1)
    model = Model.parse(outcome.files()["model.json"])
    assert model.odds.link is None
    assert np.abs(model.predict(fresh, drivers=False)["probability"] - truth).mean() < 0.025
    assert any("500 landmarks" in notice for notice in outcome.result.notices)


def test_effects_on_grades_are_those_of_scoring_each_row_again():
    table = rare(200, 0)[0]
    job = job_for("rs-lssvm", table, target="y")
    predictor, X, typical = plans.run(job.plan()).model.predictor, job.training.X, job.training.encoder.typical
    assert_allclose(predictor.effects(X, typical), Predictor.effects(predictor, X, typical), atol=1e-10)


@pytest.mark.parametrize("given", [{"search": "grid"}, {"preset": "paper"}, {"Cs": [1]}, {"refine": False}, {"cv": 5}])
def test_a_setting_of_the_grid_asks_for_the_grid(given):
    assert Settings(**given).on_grid
    assert not Settings.model_validate(Settings(landmarks=50).model_dump()).on_grid
