"""The default search, and the short rules that it finds."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
import slow_short_rules
from hypothesis import given
from hypothesis import strategies as st
from jobs import job_for, run, sheet
from scipy.optimize import isotonic_regression
from sklearn.datasets import make_friedman1

from riskmill.core import BRBRegressor, InputError, RuleBase, read_table
from riskmill.core.brb.short import holding, scan
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.brb.short.references import roundest
from riskmill.core.report.spreadsheets import sheet_csv
from riskmill.core.tables.cells import read_cells

INDICATORS = ["depth", "inflow", "wear", "soil"]


def tunnels(rows, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"depth": rng.uniform(50, 900, rows).round(), "inflow": rng.lognormal(1, 0.6, rows).round(2)})
    table["wear"], table["soil"] = (
        rng.choice(["低", "中", "高"], rows),
        rng.choice(["clay", "peat", "rock", "sand"], rows),
    )
    is_blank = rng.random(rows) < 0.1
    loss = 4 * (table["depth"] > 400) * table["soil"].isin(["clay", "peat"]) + np.sqrt(table["inflow"]) + 2 * is_blank
    loss += table["wear"].map({"低": 0, "中": 1, "高": 2}) + rng.normal(0, 0.4, rows)
    risk = pd.cut(loss, [-99, 3, 5.5, 99], labels=["low", "medium", "high"])
    return table.assign(inflow=table["inflow"].mask(is_blank), loss=loss, risk=risk)


@cache
def trained(target):
    directions = {"depth": "higher", "inflow": "higher"}
    return run(
        "brb", tunnels(600, 0), target=target, indicators=INDICATORS, directions=directions, params={"effort": "quick"}
    )


def rules_of(outcome):
    return next(each for each in outcome.result.tables if each.key == "rules")


@given(st.integers(0, 999))
def test_the_scan_finds_the_ramp_that_least_squares_does(seed):
    rng = np.random.default_rng(seed)
    knots, places, match, pull, weight = np.linspace(0, 1, 6), *rng.random((2, 40)), rng.normal(size=40), rng.random(40)
    bins = np.minimum(places * 5, 4).astype(np.uint16)
    sums = scan.tally(bins[None], places[None], match, pull, weight, 6, np.array([0]))
    found = scan.best_ramps(sums, knots[None], np.array([[0, 5]]), np.zeros(1), 0.0)[0, scan.BESIDE, 0]

    def explained(*columns):
        design = np.column_stack(columns)
        return pull @ design @ np.linalg.pinv(design.T * weight @ design) @ design.T @ pull

    ramps = [np.clip((places - a) / (b - a), 0, 1) for a in knots for b in knots if a < b]
    assert found == pytest.approx(max(explained(match, match * ramp) for ramp in ramps) - explained(match))


@given(st.integers(0, 999))
def test_evening_out_is_isotonic_regression(seed):
    profile, weights = np.random.default_rng(seed).random((2, 9))
    assert holding._rising(profile[:, None], weights)[:, 0] == pytest.approx(
        isotonic_regression(profile, weights=weights).x
    )


def test_reference_values_are_round():
    assert [roundest(*ends) for ends in [(372, 431), (0.0312, 0.0338), (-3, 4), (1e12 + 4.2, 1e12 + 5.3)]] == [
        400,
        0.032,
        0,
        1e12 + 5,
    ]


def test_rules_read_in_the_tables_terms():
    first = next(rule for _, rule in sheet(trained("loss"), "rules_in_words").iterrows() if "depth" in rule["says"])
    assert re.fullmatch(
        r"IF depth is .* \(over about 4\d\d\) AND soil is (clay or peat|peat or clay) THEN loss rises by .*",
        first["says"],
    )
    table = tunnels(600, 0)
    assert first["rows"] == pytest.approx(((table["depth"] > 400) & table["soil"].isin(["clay", "peat"])).sum(), abs=10)
    assert any("inflow is blank" in each for each in sheet(trained("risk"), "rules_in_words")["says"])


@pytest.mark.parametrize("target", ["loss", "risk"])
def test_a_literal_reading_of_the_sheet_gives_every_variants_predictions(target):
    fresh = tunnels(40, 1)[INDICATORS]
    cases = fresh.astype(object).where(fresh.notna(), None).to_dict("records")
    for model in trained(target).models.values():
        _, rules = model.predictor.tables(model.encoder, model.target)
        slow = [slow_short_rules.predict(rules.columns, rules.rows, case) for case in cases]
        assert model.predict(fresh)["prediction"].tolist() == pytest.approx(slow, rel=1e-9)


@pytest.mark.parametrize("target", ["loss", "risk"])
def test_effects_add_up_and_drivers_are_those_of_scoring_again(target):
    model, fresh = trained(target).model, tunnels(40, 1)
    for row in model.explain(fresh):
        assert row.otherwise + sum(rule["effect"] for rule in row.rules) + row.other_rules == pytest.approx(
            row.prediction
        )
    X, typical, base = (
        model.encoder.encode(fresh),
        model.encoder.typical,
        model.predictor.model_copy(update={"bounds": None}),
    )
    again = [base.predict(X) - base.predict(np.where(np.arange(4) == column, typical, X)) for column in range(4)]
    assert base.effects(X, typical) == pytest.approx(np.transpose(again), abs=1e-9)


@pytest.mark.parametrize("target", ["loss", "risk"])
def test_directions_hold_exactly_in_rows_with_gaps(target):
    rng, fresh = np.random.default_rng(0), tunnels(3_000, 1)[INDICATORS]
    fresh = fresh.mask(rng.random(fresh.shape) < 0.2)
    for model in trained(target).models.values():
        for name, step in (("depth", 90), ("inflow", 2)):
            worse = fresh.assign(**{name: fresh[name] + step * rng.random(3_000)})
            before, after = (model.predict(each, drivers=False)["prediction"] for each in (fresh, worse))
            assert (after - before).min() > -1e-12


@pytest.mark.parametrize("target", ["loss", "risk"])
def test_the_sheet_can_be_given_back_edited_and_trained(target, tmp_path):
    outcome, fresh = trained(target), tunnels(300, 1)
    cells = read_cells(sheet_csv(rules_of(outcome)))
    as_given = run("brb", fresh[INDICATORS][::-1], params={"rule_base": cells, "train": False}).model
    expected = outcome.model.predict(fresh)["prediction"].to_numpy()
    assert as_given.predict(fresh)["prediction"].to_numpy() == pytest.approx(expected)
    outcome.model.predictor.to_table(tmp_path / "rules.xlsx")
    assert RuleBase.from_table(tmp_path / "rules.xlsx").predict(fresh) == pytest.approx(expected)

    cells[1][-1] = "0.01"
    again = run("brb", fresh, target=target, params={"rule_base": cells, "frozen": [2]})
    assert again.result.metrics["train_mse"] < 0.9 * again.result.metrics["train_mse_before"]
    moved = sheet(again, "moved")["rule"].tolist()
    assert (1 in moved, 2 in moved) == (True, False)


def test_a_bad_cell_or_a_contrary_rule_is_named():
    cells = read_cells(sheet_csv(rules_of(trained("loss"))))
    with pytest.raises(InputError, match="runs against a stated direction"):
        job_for("brb", tunnels(30, 1), target="loss", directions={"depth": "lower"}, params={"rule_base": cells})
    cells[1][2] = "deep"
    with pytest.raises(InputError, match="row 2, column 'depth': 'deep' is not a condition"):
        job_for("brb", tunnels(30, 1), target="loss", params={"rule_base": cells})


def test_an_uncertain_reading_mixes_its_values_matches():
    rule = {"conditions": [{"indicator": 0, "ramps": [(0, 10)]}], "then": [4]}
    base = ShortBase(readings=[{"name": "x", "typical": 5}], rules=[rule], otherwise=[1])
    readings = np.array([[{"value": 10, "confidence": 0.5}], [{"0": 0.75, "20": 0.25}]])
    assert base.predict(readings).tolist() == [1 + 4 * 0.75, 1 + 4 * 0.25]


def test_a_noisy_u_shape_and_a_line_are_fitted_closely():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (2_000, 2))
    y = 4 * X[:, 0] ** 2 + X[:, 1]
    model = BRBRegressor(effort="quick", random_state=0).fit(X[:400], y[:400] + rng.normal(0, 0.2, 400))
    assert model.score(X[400:], y[400:]) > 0.99


def test_a_trend_is_dropped_where_it_costs_accuracy():
    rng = np.random.default_rng(0)
    X = rng.random((1_500, 4))
    y = X[:, 0] * np.where(X[:, 1] > 0.25, 3, -3) + X[:, 2] + rng.normal(0, 0.2, 1_500)
    model = BRBRegressor(effort="quick", random_state=0).fit(X, y)
    directions = next(each for each in model.result_.tables if each.key == "directions").rows
    assert (directions[0][1:], directions[2][1]) == (
        ["free", "holding its trend would cost accuracy"],
        "riskiest when higher",
    )


def test_one_odd_episode_does_not_make_the_largest_leak_no_leak(shared):
    rows = read_table(shared / "data/pipeline_leak.csv")
    model = BRBRegressor(random_state=0).fit(rows.iloc[:, :2], rows["LeakSize"])
    assert model.result_.metrics["train_mse"] <= 0.38
    assert model.predict(pd.DataFrame({"FlowDiff": -9, "PressureDiff": np.linspace(-0.03, 0.06, 91)})).min() > 5


def test_the_front_is_of_held_out_error_and_the_stated_one_holds():
    tables = [
        pd.DataFrame(X).add_prefix("x").assign(y=y)
        for X, y in (make_friedman1(n, noise=1, random_state=n) for n in (400, 4_000))
    ]
    outcome = run("brb", tables[0], target="y", folds=3, params={"effort": "quick"})
    front = outcome.result.charts[0]
    assert front.series[0].y[0] == outcome.result.front[0]["cv_rmse"]
    true = np.sqrt(np.mean((outcome.model.predict(tables[1], drivers=False)["prediction"] - tables[1]["y"]) ** 2))
    assert outcome.result.metrics["cv_rmse"] == pytest.approx(true, rel=0.15)
    assert outcome.result.metrics["cv_rmse"] < 0.85 * outcome.result.metrics["ridge_cv_rmse"]


def test_or_rules_take_the_place_of_short_ones_that_they_clearly_beat():
    source = RuleBase(
        references=[[0, 6], [4, 0], [10, 10]],
        beliefs=[[1, 0], [0, 1], [0.4, 0.6]],
        utilities=[0, 9],
        weights=[1, 0.05, 1],
    )
    X = np.random.default_rng(0).uniform(0, 10, (500, 2))
    model = BRBRegressor(3, directions="free", effort=1, random_state=0).fit(X, source.predict(X))
    assert isinstance(model.rule_base_, RuleBase)
    assert model.score(X, source.predict(X)) > 0.98
