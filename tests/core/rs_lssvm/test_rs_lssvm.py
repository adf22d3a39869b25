import numpy as np
import pandas as pd
import pytest
import slow_reduct
from hypothesis import given, settings
from hypothesis import strategies as st
from jobs import job_for, run, sheet
from numpy.testing import assert_allclose
from sklearn.datasets import make_friedman1
from sklearn.model_selection import KFold, LeaveOneOut, PredefinedSplit, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from riskmill.core import InputError, LSSVMRegressor, LSSVMRegressorCV, RoughSetReducer, SPAGrader, plans, read_table
from riskmill.core.assessment import examples
from riskmill.core.rs_lssvm import discretise, exact, nystrom
from riskmill.core.rs_lssvm.reduct import reduce

seeds = st.integers(0, 2**32 - 1)
X6, Y6 = np.arange(6.0)[:, None], np.array([1.0, 2, 2, 4, 5, 4])


def test_worked_reduction():
    table = [[1, 2, 2, 1], [1, 2, 0, 0], [1, 0, 1, 2], [0, 2, 2, 1], [1, 1, 1, 2], [1, 0, 2, 0], [1, 0, 2, 0]]
    reducer = RoughSetReducer(bins=None).fit(table, [1, 2, 2, 1, 1, 1, 2])
    assert (reducer.core_.tolist(), reducer.get_support(indices=True).tolist()) == ([1], [1, 3])
    assert (reducer.reduct_.steps, reducer.reduct_.consistent) == ([(3, [1, 0, 4, 4])], 5)


@settings(max_examples=200)
@given(seeds)
def test_block_counting_equals_the_literal_matrix(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(rng.integers(1, 5), size=(rng.integers(2, 40), rng.integers(1, 9)))
    decisions = rng.integers(rng.integers(1, 4), size=len(table))
    found = reduce(list(table.T), decisions)
    assert (found.core, found.steps) == slow_reduct.reduce(table, decisions)
    if found.kept:  # After pruning, every attribute is needed and together they suffice.
        again = reduce(list(table[:, found.kept].T), decisions)
        assert (len(again.core), again.consistent) == (len(found.kept), found.consistent)


@pytest.mark.parametrize(("name", "core", "size"), [("mushroom", 0, 4), ("vote", 7, 9), ("maternal_risk", 6, 6)])
def test_reducts_of_real_tables(shared, name, core, size):
    rows = read_table(shared / f"data/{name}.csv")
    reducer = RoughSetReducer(bins=None).fit(rows.iloc[:, :-1], rows.iloc[:, -1])
    assert (len(reducer.core_), reducer.transform(rows.iloc[:, :-1]).shape[1]) == (core, size)


def test_worked_cuts():
    x = np.arange(1.0, 9)
    assert discretise.mdlp(x, np.array([0, 0, 0, 0, 1, 1, 1, 1])).tolist() == [4.5]
    assert discretise.mdlp(x, np.array([0, 0, 0, 1, 0, 1, 1, 1])).tolist() == []
    assert discretise.discretise(np.array([0, 2, 2.1, 4, np.nan]), 2, None).tolist() == [0, 0, 1, 1, 2]


def test_worked_lssvm():
    model = LSSVMRegressor(C=10, sig2=2).fit(X6, Y6)
    assert_allclose(model.dual_coef_, [-2.238072, 1.548028, -2.2277, 1.335379, 1.431121, 0.151245], atol=1e-6)
    assert_allclose([model.intercept_, *model.predict([[2.5]])], [2.809124, 2.897153], atol=1e-6)
    for cv, mse in ((LeaveOneOut(), 0.940291), (PredefinedSplit([0, 1, 2] * 2), 0.900945)):
        assert LSSVMRegressorCV([10], [2], cv).fit(X6, Y6).cv_mse_ == pytest.approx(mse, abs=1e-6)
    with pytest.raises(InputError, match="exactly once"):
        LSSVMRegressorCV(cv=ShuffleSplit(2)).fit(X6, Y6)


def refitted(X, y, folds, C, sig2):
    kernel, residuals = np.exp(-((X[:, None] - X) ** 2).sum(axis=2) / sig2), np.empty(len(y))
    for fold in set(folds):
        seen = folds != fold
        ones = np.ones((seen.sum(), 1))
        system = np.block([[0, ones.T], [ones, kernel[seen][:, seen] + np.eye(seen.sum()) / C]])
        bias, *alpha = np.linalg.solve(system, [0, *y[seen]])
        residuals[~seen] = y[~seen] - kernel[~seen][:, seen] @ alpha - bias
    return residuals


@given(seeds)
def test_closed_form_validation_equals_explicit_refits(seed):
    rng = np.random.default_rng(seed)
    rows, sig2, Cs = rng.integers(2, 80), 10 ** rng.uniform(-2, 3), np.array([0.1, 30, 1e4])
    X, y = rng.normal(size=(rows, 3)).round(rng.integers(3)), rng.normal(5, size=rows)
    folds = rng.permutation(rows) % rng.integers(2, rows + 1)
    expected = np.array([refitted(X, y, folds, C, sig2) for C in Cs])
    assert_allclose(exact.held_out_residuals(X, y, folds, Cs, sig2), expected, atol=1e-8)
    assert_allclose(nystrom.held_out_errors(X, y, folds, Cs, sig2, X), (expected**2).mean(axis=1), rtol=1e-4)


def test_with_every_row_a_landmark_nystrom_is_exact():
    X, y = make_friedman1(80, random_state=0)
    approximate = LSSVMRegressor(100, 3, landmarks=80).fit(X, y)
    assert_allclose(approximate.predict(X + 0.1), LSSVMRegressor(100, 3).fit(X, y).predict(X + 0.1), rtol=1e-7)


def test_within_three_percent_of_a_tuned_svr_on_concrete(shared):
    rows = read_table(shared / "data/concrete.csv")
    model = make_pipeline(StandardScaler(), LSSVMRegressorCV(sig2s=[3, 10, 30], refine=False))
    folds = KFold(5, shuffle=True, random_state=0)
    predicted = cross_val_predict(model, rows.iloc[:, :-1], rows["strength"], cv=folds)
    assert np.sqrt(np.mean((predicted - rows["strength"]) ** 2)) < 1.03 * 5.873


def test_the_papers_pipeline_from_scores_alone():
    outcome = run(
        "rs-lssvm", examples.equipment(), folds=5, params=examples.EQUIPMENT.job["params"] | {"preset": "paper"}
    )
    assert sheet(outcome, "models")["used"].tolist() == ["", "yes"]
    assert outcome.result.metrics["cv_accuracy"] > 2 * outcome.result.metrics["baseline_cv_accuracy"]
    assert set(sheet(outcome, "rows")["grade"]) <= {"I", "II", "III", "IV", "V"}
    assert len(sheet(outcome, "grid")) == 400
    assert sheet(outcome, "weights")["weight"].sum() == pytest.approx(1)


@pytest.mark.parametrize("search", ["auto", "grid"])
def test_by_default_only_a_reduct_that_helps_is_used(search):
    def used(rows):
        return run("rs-lssvm", rows, target="y", params={"search": search}).result.metrics["n_indicators"]

    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(4, size=(150, 8))).add_prefix("x")
    assert used(table.assign(y=table["x1"] * table["x4"] % 3)) == 2
    assert used(table.assign(y=table.sum(axis=1))[:30]) == 8


def test_one_width_is_one_unit_and_a_small_job_is_one_unit():
    def widths(rows):
        X, y = make_friedman1(rows, random_state=0)
        plan = job_for(
            "rs-lssvm",
            pd.DataFrame(X).add_prefix("x").assign(y=y),
            target="y",
            params={"reduce": "never", "search": "grid"},
        ).plan()
        first = next(plan)
        return len(first.units) if rows < 100 else len(next(plan.send([unit() for unit in first.units]).plans[0]).units)

    assert (widths(30), widths(2_000)) == (1, 10)


@pytest.mark.parametrize("search", ["auto", "grid"])
def test_a_large_table_moves_to_nystrom_and_says_so(search):
    X, y = make_friedman1(3_000, 5, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    outcome = plans.run(job_for("rs-lssvm", table, target="y", params={"landmarks": 100, "search": search}).plan())
    assert any("Nystrom model on 100" in notice for notice in outcome.result.notices)
    assert np.std(outcome.model.predict(table)["prediction"] - y) < 1.2


def test_directions_and_unused_boundaries_are_refused(leaks):
    with pytest.raises(InputError, match="cannot honour a direction"):
        job_for("rs-lssvm", leaks, target="leak_size", directions="higher")
    with pytest.raises(InputError, match="Leave out either"):
        job_for("rs-lssvm", leaks, target="leak_size", params={"boundaries": [0, 1, 2]})


def test_a_column_named_like_the_supplied_target_is_the_users_own():
    table = examples.equipment()
    table["SPA grade"] = np.where(table["E1"] > 65, "high", "low")
    result = run("rs-lssvm", table, target="SPA grade").result
    assert "weights" not in [each.key for each in (*result.tables, *result.charts)]
    with pytest.raises(InputError, match="Leave out either"):
        job_for("rs-lssvm", table, target="SPA grade", params={"weights": "entropy"})


def test_labels_are_the_grades_that_spa_gives():
    table = examples.equipment().iloc[:, 1:4]
    params = {"boundaries": [0, 55, 70, 100], "judgements": "1 3 5\n1/3 1 2\n1/5 1/2 1", "rule": "confidence"}
    expected = SPAGrader(**params).fit(table).predict(table)
    assert job_for("rs-lssvm", table, params=params).training.y.tolist() == expected.tolist()


@pytest.mark.parametrize(("grades", "measure"), [(["0", "10", "20"], "RMSE in ranks"), (["1", "2", "3"], "RMSE")])
def test_search_errors_say_when_they_are_not_on_the_targets_scale(grades, measure):
    table = examples.equipment().iloc[:, 1:4]
    outcome = run("rs-lssvm", table, params={"boundaries": [0, 55, 70, 100], "grade_names": grades, "refine": False})
    assert {f"search {measure}", f"validated {measure}"} <= set(sheet(outcome, "models"))
    assert measure in sheet(outcome, "grid")
    assert {chart.z_label for chart in outcome.result.charts if chart.key.startswith("surface")} == {measure}
