import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1

from riskmill.core import BRBClassifier, BRBRegressor, InputError, read_table
from riskmill.core.brb import kernel, polish
from riskmill.core.data.trends import clear_trends


def worst_reversal(base, column, sign, pairs=100_000):
    """Probe at random, half of the time with the other indicators on reference values and half in small steps."""
    rng, references = np.random.default_rng(99), np.array(base.references)
    X = rng.uniform(references.min(axis=0), references.max(axis=0), (pairs, references.shape[1]))
    X[::2] = np.take_along_axis(references, rng.integers(len(references), size=X[::2].shape), axis=0)
    moved = X.copy()
    moved[:, column] += sign * np.ptp(references[:, column]) * rng.random(pairs) ** 3
    return (base.predict(X) - base.predict(moved)).max()


@pytest.fixture(scope="module")
def pipeline(shared):
    rows = read_table(shared / "data/pipeline_leak.csv")
    return rows.iloc[:, :2], rows["LeakSize"]


@given(st.integers(0, 2**32 - 1), st.booleans())
def test_the_jacobian_gives_the_gradient_of_the_loss(seed, graded):
    rng = np.random.default_rng(seed)
    rules, width, grades = rng.integers(3, 7), rng.integers(1, 4), rng.integers(2, 5)
    genes, utilities = rng.uniform(0.05, 0.95, (rules, width + 1 + grades)), np.linspace(0, 1, grades)
    readout = np.eye(grades) if graded else utilities[None]
    rows = kernel.merge_rows(rng.random((300, width)), rng.random((300, len(readout))), readout)
    probes = polish.Probes(*rng.random((2, width, 9)), utilities, 0.001, 0.5)
    low, high = polish.settle(genes, width)
    jacobian, residuals = polish.linearise(genes, rows, probes, 4.0)
    for gene in np.flatnonzero(low < high):
        step = 1e-8 * np.eye(genes.size)[gene].reshape(genes.shape)
        ahead, behind = (polish.loss(genes + s, rows, probes, 4.0, 0.0) for s in (step, -step))
        assert 2 * jacobian[gene] @ residuals == pytest.approx((ahead - behind) / 2e-8, rel=1e-3, abs=1e-5)


def test_the_free_search_passes_the_published_records(pipeline):
    front = (
        BRBRegressor(connective="or", directions="free", effort=2, random_state=0)
        .fit(*pipeline)
        .front_.set_index("n_rules")["mse"]
    )
    assert front.index.tolist() == [3, 4, 5, 6, 7, 8]
    assert front[5] < 0.2921
    assert front.min() < 0.2679


def test_with_its_trend_held_the_largest_leak_is_a_leak(pipeline):
    model = BRBRegressor(connective="or", effort=3, random_state=0, n_jobs=2).fit(*pipeline)
    assert np.mean((model.predict(pipeline[0]) - pipeline[1]) ** 2) <= 0.38
    assert model.predict(pd.DataFrame({"FlowDiff": -9, "PressureDiff": np.linspace(-0.015, 0.03, 10)})).min() > 5
    for base in model.rule_bases_.values():
        assert worst_reversal(base, 0, -1) < 0.01 * np.ptp(pipeline[1])
    sheets = {sheet.key: sheet for sheet in model.result_.tables}
    assert sheets["directions"].rows[0] == ["FlowDiff", "riskiest when lower", "a clear trend"]
    assert set(range(933, 951)) <= {row[0] for row in sheets["contradictions"].rows}


@pytest.mark.parametrize(("connective", "third", "explained"), [("or", -1, 0.15), ("and", 1, 0.4)])
def test_stated_directions_hold_even_against_the_rows(connective, third, explained):
    X, y = make_friedman1(200, 5, noise=1, random_state=1)
    X, signs = X[:, 1:], [1, -1, third, 0]
    directions = [{1: "higher", -1: "lower", 0: "free"}[sign] for sign in signs]
    model = BRBRegressor(directions=directions, connective=connective, effort=1, random_state=0).fit(X, y)
    for base in model.rule_bases_.values():
        for column in np.flatnonzero(signs):
            assert worst_reversal(base, column, signs[column]) < 0.01 * np.ptp(y)
    assert model.score(X, y) > explained


def test_risk_may_lie_away_from_a_band():
    ph = pd.DataFrame({"pH": np.linspace(3, 11, 80)})
    model = BRBRegressor(directions="away 6.5..8.5", effort=0.2, random_state=0).fit(ph, abs(ph["pH"] - 7.5))
    assert len(set(model.predict(pd.DataFrame({"pH": [6.5, 7, 8.5]})))) == 1
    assert model.rule_base_.indicators == ["distance of pH from 6.5..8.5"]


@pytest.mark.parametrize("rows", [150, 5_000])
def test_only_clear_one_way_trends_are_found(rows):
    rng = np.random.default_rng(rows)
    X = rng.random((rows, 6))
    y = 2 * X[:, 0] - 2 * (X[:, 1] > 0.7) + 6 * (X[:, 2] - 0.35) ** 2 + X[:, 3] + np.sin(12 * X[:, 3])
    y += rng.normal(0, 0.2, rows)
    y[np.argsort(-X[:, 0])[: rows // 100]] = y.min()  # A few rows say the opposite, at the far end.
    assert clear_trends(X, y).tolist() == [1, -1, 0, 0, 0, 0]


def test_the_search_beats_the_papers_with_less_work():
    X, y = make_friedman1(400, 8, noise=1, random_state=2)
    ours = BRBRegressor((3, 8), connective="or", directions="free", effort=0.5, random_state=0).fit(X, y)
    paper = BRBRegressor(preset="paper", runs=2, random_state=0).fit(X, y)
    assert (ours.front_["mse"] < paper.front_["mse"]).all()


def test_a_large_table_is_sampled_but_measured_whole():
    X, y = make_friedman1(60_000, 5, noise=1, random_state=0)
    model = BRBRegressor(4, connective="or", effort=0.3, random_state=0).fit(X, y)
    assert model.front_["mse"][0] == pytest.approx(np.mean((model.predict(X) - y) ** 2))
    assert model.score(X, y) > 0.7


def test_beliefs_are_the_grades_probabilities():
    rng = np.random.default_rng(0)
    x = rng.random((3_000, 1))
    truth = np.hstack([(1 - x) ** 2, 2 * x * (1 - x), x**2])
    y = np.array(["low", "medium", "high"])[(rng.random((3_000, 1)) > truth.cumsum(axis=1)).sum(axis=1)]
    model = BRBClassifier(effort=0.5, random_state=0).fit(x, y)
    assert (model.classes_.tolist(), model.rule_base_.grades) == (["high", "low", "medium"], ["low", "medium", "high"])
    assert np.abs(model.predict_proba(x) - truth[:, [2, 0, 1]]).mean() < 0.03
    assert_allclose(model.predict_proba(x).sum(axis=1), 1)


def test_settings_of_the_other_search_are_refused_not_ignored(leaks):
    rows = read_table(leaks)
    with pytest.raises(InputError, match="belongs to preset=paper"):
        BRBRegressor(generations=5).fit(rows.iloc[:, :2], rows["leak_size"])
    with pytest.raises(InputError, match="holds no direction"):
        BRBRegressor(preset="paper", directions="lower").fit(rows.iloc[:, :2], rows["leak_size"])
