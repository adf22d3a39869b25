from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jobs import run, sheet
from numpy.testing import assert_allclose
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

from riskmill.core import DiscriminantEntropySelector, InputError, MaxEntropyClustering, read_table
from riskmill.core.early_warning import annealing, examples


def test_the_papers_score_depends_on_units():
    X, y, paper = (
        np.array([[1, 2, 2], [2, 1, 2], [4, 0, 3], [4, 3, 0]]),
        [0, 0, 1, 1],
        DiscriminantEntropySelector(preset="paper"),
    )
    assert_allclose(paper.fit(X, y).scores_, [0.1312, 0.0096, 0.0699], atol=1e-4)
    assert_allclose(paper.fit(X * [1, 1, 10], y).scores_, [0.1040, 0.0302, 0.2464], atol=1e-4)


def test_the_default_score_is_the_pairwise_divergence_and_never_prefers_noise():
    rng, y = np.random.default_rng(0), np.repeat([0, 1, 2], 12)
    for _ in range(30):
        X = rng.normal(70, 5, (36, 10)) + np.outer(y, [8] * 8 + [0, 0])
        selector = DiscriminantEntropySelector(4).fit(X, y)
        assert not selector.get_support()[8:].any()
    bins = np.digitize(X[:, 0], np.quantile(X[:, 0], [0.2, 0.4, 0.6, 0.8]), right=True)
    p = [(np.bincount(bins[y == each], minlength=5) + 0.5) / 14.5 for each in range(3)]
    assert selector.scores_[0] == pytest.approx(
        sum((p[i] - p[j]) @ np.log(p[i] / p[j]) for i, j in ((0, 1), (0, 2), (1, 2)))
    )


@pytest.mark.parametrize(
    ("temperature", "centre", "membership"), [(6, 0, 0.5), (4, 0.9805, 0.7272), (2, 1.4406, 0.9469), (0.5, 1.5, 1)]
)
def test_worked_annealing(temperature, centre, membership):
    X, centres = np.array([[-2.0], [-1], [1], [2]]), np.array([[-1.0], [1]])
    for _ in range(200):
        centres, shares = annealing.settle(X, centres, temperature, 1)
    assert_allclose([*centres[:, 0], shares[1, 2]], [-centre, centre, membership], atol=1e-4)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_wheat_seeds(shared, preset):
    rows = read_table(shared / "data/wheat_seeds.csv")
    model = MaxEntropyClustering(3, preset=preset).fit(scale(rows.iloc[:, :-1]))
    assert model.path_[0, 0] == pytest.approx(10.0624 * (1.05 if preset == "paper" else 1), abs=1e-3)
    assert model.inertia_ == pytest.approx(430.659, abs=0.5 if preset == "paper" else 1e-3)
    if preset == "default":
        assert sorted(np.bincount(model.labels_)) == [67, 71, 72]
        assert adjusted_rand_score(rows["variety"], model.labels_) == pytest.approx(0.7733, abs=1e-4)


@given(st.integers(0, 2**32 - 1), st.integers(1, 3))
def test_tiny_tables_reach_the_optimum_of_all_labellings(seed, count):
    X = np.random.default_rng(seed).normal(size=(7, 2))
    member = np.eye(count)[list(product(range(count), repeat=7))]
    explained = ((member.mT @ X) ** 2).sum(axis=2) / np.maximum(member.sum(axis=1), 1)
    assert MaxEntropyClustering(count).fit(X).inertia_ == pytest.approx((X**2).sum() - explained.sum(axis=1).max())


def test_a_large_table_is_finished_on_all_rows():
    X, _ = make_blobs([20_000, 5_000, 800, 300, 100], 4, random_state=3)
    model = MaxEntropyClustering(5).fit(X)
    assert model.inertia_ <= KMeans(5, n_init=10, random_state=0).fit(X).inertia_ * (1 + 1e-9)
    assert_allclose(model.predict_proba(X[:9]).sum(axis=1), 1)
    with pytest.raises(InputError, match="distinct rows"):
        MaxEntropyClustering(3).fit([[0], [1], [1], [0]])


def test_with_labels_noise_is_dropped_and_levels_follow_the_grades():
    outcome = run("early-warning", examples.road_works(), folds=5, **examples.JOB)
    assert sheet(outcome, "scores")["used"].tolist() == ["yes"] * 4 + [""] * 2
    assert sheet(outcome, "levels")["compaction"].is_monotonic_decreasing
    rows = sheet(outcome, "rows")
    assert outcome.result.metrics["adjusted_rand_index"] == pytest.approx(
        adjusted_rand_score(rows["quality_risk"], rows["level"])
    )
    assert outcome.result.metrics["cv_accuracy"] > 0.9


@pytest.mark.parametrize(("direction", "rising"), [("lower", False), ("higher", True)])
def test_without_labels_directions_order_the_levels(direction, rising):
    table = examples.road_works().iloc[:, :5]
    with pytest.raises(InputError, match="which way risk runs"):
        run("early-warning", table)
    outcome = run("early-warning", table, directions=direction)
    assert sheet(outcome, "levels")["materials"].is_monotonic_increasing == rising
    scored = outcome.model.predict(table)
    assert_allclose(scored.filter(like="membership").sum(axis=1), 1)
    assert sheet(outcome, "counts")["silhouette"].max() == pytest.approx(
        silhouette_score(scale(table.iloc[:, 1:]), scored["level"])
    )


def bent(rows, seed):
    """Risk rises at both ends of `heat` and with `load`. The two tight clusters of `shift` say nothing."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["heat", "load"])
    table["shift"] = 10 * rng.integers(2, size=rows) + rng.normal(size=rows)
    return table.assign(y=2 * table["heat"].abs() + 0.5 * table["load"] + rng.normal(0, 0.3, rows))


def test_with_a_target_the_levels_follow_a_bent_risk():
    outcome, fresh = run("early-warning", bent(600, 0), target="y"), bent(2_000, 1)
    scored = outcome.model.predict(fresh, drivers=False)
    means = fresh["y"].groupby(scored["level"]).mean()
    assert len(means) == 5
    assert means.is_monotonic_increasing
    assert (scored["prediction"] - fresh["y"]).std() < 0.35 * fresh["y"].std()
    curves = sheet(outcome, "index").groupby("indicator")
    assert set(curves.groups) == {"heat", "load"}
    heat = curves.get_group("heat").set_index("value")["adds to the index"]
    assert abs(heat.idxmin()) < 0.5


def test_the_paper_clusters_the_indicators_themselves():
    model = run("early-warning", bent(100, 0), target="y", params={"preset": "paper", "k": 3}).model.predictor
    assert (model.curves, len(model.centres[0])) == (None, 3)


def test_there_are_no_more_levels_than_the_index_has_values():
    table = pd.DataFrame({"wet": [0, 1] * 3_000, "y": np.resize([1.0, 5, 2, 7, 3, 6.5], 6_000)})
    assert run("early-warning", table, target="y").result.metrics["levels"] == 2


@pytest.mark.parametrize("name", ["seismic", "ai4i"])
def test_real_rare_events_are_caught(shared, name):
    rows = pd.read_csv(shared / f"suite/{name}.csv").drop(columns="fold")
    metrics = run("early-warning", rows, target="target", folds=5).result.metrics
    assert metrics["cv_recall"] >= 0.55
    assert metrics["cv_false_alarms"] <= 0.3
