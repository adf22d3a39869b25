import dataclasses

import numpy as np
import pandas as pd
import pytest
from jobs import job_for, run
from scipy.signal import lfilter
from sklearn.datasets import make_friedman1

from riskmill.core import methods, plans
from riskmill.core.data.targets import target_of
from riskmill.core.data.time_order import in_time_order
from riskmill.core.data.training import Training
from riskmill.core.evaluation.cross_validation import cross_validate
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.evaluation.kind import UNSEEN, Trial
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import Fit, Predictor, Scores


class Nearest(Predictor):
    x: list[float]
    y: list[float]

    def score(self, X):
        return Scores(np.array(self.y)[np.abs(X - self.x).argmin(axis=1)])


def memorise(training, settings, seed):
    yield from ()
    return Fit(Nearest(x=training.X[:, 0], y=training.y), training.target, None)


def training_of(x, y, grades=None, **split):
    return Training(pd.DataFrame({"x": x}), np.asarray(y, float), target_of("y", grades), {"x": "auto"}, **split)


def friedman(rows, seed):
    X, y = make_friedman1(rows, 6, noise=1, random_state=seed)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def test_answers_are_those_of_leaving_each_row_out():
    x, y = np.random.default_rng(0).random((2, 12))
    method = dataclasses.replace(methods.find("pca-ann"), plan=memorise, seconds=lambda *_: 0)
    held_out = plans.run(cross_validate(method, training_of(x, y, folds=12), None, 0)).default.held_out
    assert held_out.scores.prediction.tolist() == y[(np.abs(x[:, None] - x) + 9 * np.eye(12)).argmin(axis=1)].tolist()
    assert held_out.baselines["baseline"]["prediction"] == pytest.approx((y.sum() - y) / 11)


@pytest.mark.parametrize("ordered", [False, True])
def test_identical_rows_share_a_fold_and_folds_are_even(ordered):
    x = np.random.default_rng(0).permutation(np.repeat(np.arange(50.0), 3))
    folds = assign_folds(training_of(x, x, ordered=ordered), 5, 0)
    assert pd.Series(folds).groupby(x).nunique().max() == 1
    assert np.bincount(folds).tolist() == [30] * 5


def test_groups_time_order_and_rare_grades():
    x = np.arange(6.0)
    assert assign_folds(training_of(x, x, ordered=True), 3, 0).tolist() == [0, 0, 1, 1, 2, 2]
    assert assign_folds(training_of(x, x, groups=np.array([0, 1] * 3)), 5, 0).tolist() in ([0, 1] * 3, [1, 0] * 3)
    for seed in range(20):
        assert len(set(assign_folds(training_of(np.arange(20.0), [1] * 18 + [2] * 2, ["a", "b"]), 5, seed)[-2:])) == 2


def test_blocks_are_for_series_and_not_for_sorted_tables(shared):
    table = friedman(300, 0)
    wandering = table.assign(y=table["y"] + np.random.default_rng(0).normal(0, 0.7, 300).cumsum())
    by_target = table.sort_values("y")
    nearly = pd.concat([by_target[5:], by_target[:5]]).assign(x3=0.5, x0=0.5, x1=0.5)

    def ordered(rows, target="y"):
        return job_for("brb", rows, target=target, folds=5).training.ordered

    assert [ordered(each) for each in (wandering, table, by_target, nearly, table.sort_values("x2"))] == [True] + [
        False
    ] * 4
    assert ordered(shared / "data/pipeline_leak.csv", "LeakSize")
    assert not ordered(shared / "data/wheat_seeds.csv", "variety")
    assert any(
        "blocks of rows" in notice for notice in run("rs-lssvm", wandering[:120], target="y", folds=3).result.notices
    )


def is_series(X, y, order=slice(None)):
    frame = pd.DataFrame(X[order]).add_prefix("x")
    return in_time_order(Training(frame, y[order].astype(float), None, dict.fromkeys(frame, "auto")))


@pytest.mark.parametrize("sign", [1, -1])
def test_no_kind_of_sorting_by_the_target_makes_a_series(sign):
    rng = np.random.default_rng(0)
    X, batch, noise = rng.normal(size=(600, 3)), rng.integers(0, 5, 600), rng.normal(size=600)
    y = X @ [1, 0.7, 0.4] + rng.normal(0, 1.3, 600)
    grade, misplaced = np.digitize(y, [-1, 1]), rng.random(600) < 0.02
    kinds = {
        "a few out of place": (X, grade, np.lexsort((X[:, 0], np.where(misplaced, 1, grade)))),
        "batches that differ": (X + rng.normal(0, 0.5, (5, 3))[batch], grade, np.lexsort((grade, batch))),
        "within groups": (np.column_stack([X, batch]), y + 3 * batch, np.lexsort((y, batch))),
        "skewed, with noise": (X, np.exp(y), np.argsort(y + 0.3 * noise)),
        "rare events last": (X, y > 3, np.lexsort((X[:, 0], (y > 3) ^ (np.arange(600) < 3)))),
    }
    assert [kind for kind, (rows, target, order) in kinds.items() if is_series(rows, target, order[::sign])] == []


def test_grades_that_come_in_episodes_are_a_series():
    rng = np.random.default_rng(0)
    grade = np.repeat(rng.integers(0, 3, 20), 30)
    assert is_series(lfilter([0.6], [1, -0.8], rng.normal(size=(600, 3)), axis=0) + 0.4 * grade[:, None], grade)


def test_a_real_table_that_is_mostly_sorted_gets_shuffled_folds(shared):
    job = job_for("rs-lssvm", shared / "files/south_german_sorted.asc", target="credit_risk", folds=5)
    assert not job.training.ordered


def test_nothing_was_learned_if_r2_is_not_above_zero():
    y = np.arange(100.0)
    answers, naive = {"prediction": y + 30}, {"prediction": np.where(y < 50, 74.5, 24.5)}
    said = kind_of(target_of("y", None)).verdict(Trial(UNSEEN, y, answers, {"baseline": naive}, None))
    assert "Nothing was learned" in said
    assert said.endswith("the mean (28.9).")


@pytest.mark.parametrize("seed", range(8))
def test_on_noise_nothing_was_learned(seed):
    table = pd.DataFrame(np.random.default_rng(seed).normal(size=(30 + 10 * seed, 7))).add_prefix("x")
    assert "Nothing was learned" in run("rs-lssvm", table, target="x6", folds=5).result.verdict


@pytest.mark.parametrize("graded", [False, True])
def test_intervals_and_sets_cover_nine_in_ten_fresh_rows(graded):
    table, fresh = friedman(300, 1), friedman(3_000, 2)
    if graded:
        table["y"], fresh["y"] = (
            np.array(["low", "mid", "high"])[np.digitize(t["y"], [12, 17])] for t in (table, fresh)
        )
    outcome = run("rs-lssvm", table, target="y", folds=5, params={"refine": False, "reduce": "never"})
    assert "The model has learned something" in outcome.result.verdict
    rows = zip(outcome.model.explain(fresh), fresh["y"], strict=True)
    assert 0.85 < np.mean([y in row.plausible if graded else row.low <= y <= row.high for row, y in rows]) < 0.96


def test_grades_get_accuracy_a_confusion_matrix_and_the_share_too_safe():
    table = friedman(60, 3)
    table["y"] = np.array(["低", "中", "高"])[np.digitize(table["y"], [13, table["y"].max()])]  # One row is 高.
    result = run("rs-lssvm", table, target="y", folds=5).result
    counts = np.array([row[1:] for row in next(sheet for sheet in result.tables if sheet.key == "confusion").rows])
    assert counts.sum(axis=1).tolist() == table["y"].value_counts()[["低", "中", "高"]].tolist()
    assert result.metrics["cv_accuracy"] == pytest.approx(counts.trace() / 60)
    assert result.metrics["cv_too_safe"] == pytest.approx(np.tril(counts, -1).sum() / 60)


def test_drivers_flags_and_drift():
    table = friedman(200, 4).assign(soil=["clay", "sand", "rock", "clay"] * 50)
    model = run("rs-lssvm", table.assign(y=10 * table["x3"] - 3 * table["x1"]), target="y").model
    odd = table[:2].assign(x3=[1.2, 0.5], x1=[0.9, None], soil=["clay", "peat"])
    first, second = model.explain(odd)
    assert [(driver.indicator, driver.effect > 0) for driver in first.drivers] == [("x3", True), ("x1", False)]
    assert first.flags == ["x3 is outside the training range"]
    assert second.flags == ["x1 is missing", "soil has a category not seen in training"]
    fresh = friedman(60, 5).assign(soil=["clay", "sand", "rock"] * 20)
    assert model.drift(fresh) == []
    assert "drifted from the training table in 'x2'," in model.drift(fresh.assign(x2=fresh["x2"] + 0.5))[0]


def test_grades_named_by_numbers_keep_their_scale_in_rows_and_charts():
    table = friedman(60, 3).assign(y=lambda rows: 10 * np.digitize(rows["y"], [12, 17]))
    outcome = run("rs-lssvm", table, target="y", reading={"grades": {"y": ["0", "10", "20"]}})
    against, response = (
        next(chart for chart in outcome.result.charts if chart.key.startswith(key)) for key in ("predicted", "response")
    )
    assert against.series[0].x == table["y"].tolist()
    assert against.series[0].y == pytest.approx(outcome.model.predict(table)["prediction"].tolist())
    assert (response.y_label, np.mean(response.series[0].y)) == ("y", pytest.approx(table["y"].mean(), abs=4))
