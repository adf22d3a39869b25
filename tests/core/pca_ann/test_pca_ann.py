import numpy as np
import pytest
from jobs import run, sheet
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

from riskmill.core import PCANetworkRegressor, read_table
from riskmill.core.pca_ann import examples, network
from riskmill.core.pca_ann.components import Components
from riskmill.core.pca_ann.search import overall_accuracy


def test_worked_overall_accuracy():
    assert overall_accuracy(np.array([110, 190, 400]), np.array([100, 200, 400])) == pytest.approx(0.95)
    assert overall_accuracy(np.array([1, 2]), np.array([0, 2])) is None


def test_components_agree_with_scikit_learn_and_ignore_constants():
    Z = scale(examples.bids().iloc[:, 1:-1])
    ours, theirs = Components.of(np.column_stack([Z, np.ones(len(Z))])), PCA(0.85).fit(Z)
    assert ours.count(0.85) == theirs.n_components_
    assert_allclose(ours.axes[:-1, : theirs.n_components_].T, theirs.components_, atol=1e-9)


@pytest.mark.parametrize("rows", [12, 60])
def test_training_ends_near_a_minimum_of_the_penalised_error(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 5))
    y = np.tanh(X[:, 0] - X[:, 1]) + rng.normal(0, 0.1, rows)
    trained = network.train(X, y, 3, 0.3, 200, 0, rng)

    def loss(weights):
        predicted = network.respond({"hidden": weights[:18].reshape(6, 3), "output": weights[18:]}, X)
        return ((predicted - y) ** 2).sum() + 0.3 * weights @ weights

    ended = np.append(trained["hidden"], trained["output"])
    assert loss(ended) < 1.01 * minimize(loss, ended).fun


@pytest.mark.parametrize(
    ("name", "target", "drop", "bar"),
    [
        ("nuclear_plant_costs", "cost", [], 0.247),
        ("cocomo81_projects", "actual", ["num"], 0.6 * 1.01),
        ("residential_building", "construction_cost", ["sale_price"], 0.6 * 0.298),
    ],
)
def test_error_of_the_log_target_on_real_tables(shared, name, target, drop, bar):
    rows = read_table(shared / f"data/{name}.csv")
    X, y, folds = rows.drop(columns=[target, *drop]), np.log(rows[target]), KFold(5, shuffle=True, random_state=0)
    assert np.sqrt(np.mean((cross_val_predict(PCANetworkRegressor(random_state=0), X, y, cv=folds) - y) ** 2)) < bar


def test_the_paper_searches_ten_sizes_by_oaa():
    outcome = run("pca-ann", examples.bids(), params={"preset": "paper"}, **examples.JOB)
    tried, first = sheet(outcome, "candidates"), round(np.sqrt(outcome.result.metrics["components"] + 1)) + 1
    assert tried["hidden units"].tolist() == list(range(first, first + 10))
    assert tried["chosen"][tried["inner OAA"].idxmax()] == "yes"


def test_a_skewed_target_is_logged_and_a_thorough_effort_searches_more():
    table = examples.bids()
    outcome = run(
        "pca-ann",
        table.assign(markup_percent=table["markup_percent"] ** 3),
        params={"effort": "thorough"},
        **examples.JOB,
    )
    assert outcome.model.predictor.logarithmic
    assert set(sheet(outcome, "candidates")["hidden units"]) == {2, 3, 5, 8}
    assert not run(
        "pca-ann", table.assign(markup_percent=table["complexity"] + 9), **examples.JOB
    ).model.predictor.logarithmic
