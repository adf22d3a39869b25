"""Experts' rule bases in layers."""

import json
from functools import cache, partial

import jobs
import numpy as np
import pandas as pd
import pytest
import slow_brb
from numpy.testing import assert_allclose

from riskmill.core import BRBRegressor, InputError, Model, RuleBase
from riskmill.core.brb.refine import Goal, Refiner
from riskmill.core.report.workbook import workbook
from riskmill.core.tables.cells import read_cells

RULES = """base,rule,depth,fault,inflow,rock,ground,belief in good,belief in poor,belief in 0,belief in 5,belief in 10
risk,1,,,dry = 0,,good,,,1,,
,2,,,wet = 10,,good,,,0.3,0.6,
,3,,,,,poor,,,,0.2,0.8
ground,4,shallow = 0,,,good,,1,,,,
,5,middle = 4,,,good,,0.8,0.2,,,
,6,deep = 10,,,good,,0.5,0.4,,,
,7,,,,poor,,0.1,0.9,,,
rock,8,,near = 0,,,,,1,,,
,9,,far = 10,,,,0.9,,,,
"""
BLOCKS = """准则,规则,fault,置信度 good,置信度 poor
rock,1,near = 0,,1
rock,2,far = 10,0.9,

准则,规则,depth,rock,置信度 good,置信度 poor
ground,1,shallow = 0,good,1,
ground,2,middle = 4,good,0.8,0.2
ground,3,deep = 10,good,0.5,0.4
ground,4,,poor,0.1,0.9

准则,规则,inflow,ground,置信度 0,置信度 5,置信度 10
risk,1,dry = 0,good,1,,
risk,2,wet = 10,good,0.3,0.6,
risk,3,,poor,,0.2,0.8
"""
ROWS = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (120, 3)).round(2), columns=["depth", "fault", "inflow"])
TABLE = ROWS.assign(loss=4 + ROWS["depth"] ** 2 / 40 - ROWS["fault"] / 3 + ROWS["inflow"] / 5)
run = partial(jobs.run, "brb")


def read(text, folder):
    (folder / "typed.csv").write_text(text)
    return RuleBase.from_table(folder / "typed.csv")


@cache
def assessed():
    return run(ROWS, params={"rule_base": RULES, "train": False})


@pytest.mark.parametrize("text", [RULES, BLOCKS])
def test_layers_agree_with_the_slow_reading(text, tmp_path):
    rows = ROWS.head(30).mask(np.random.default_rng(1).random((30, 3)) < 0.15)
    base = read(text, tmp_path)
    for name, found in base.infer_all(rows).items():
        for i, row in enumerate(rows.to_dict("records")):
            beliefs, ignorance = slow_brb.infer_layer(base, name, row)
            assert_allclose([*found.beliefs[i], found.ignorance[i]], [*beliefs, ignorance], atol=1e-9)
    assert_allclose(base.predict(ROWS), assessed().model.predict(ROWS)["prediction"])
    base.to_table(tmp_path / "out.csv")
    assert RuleBase.from_table(tmp_path / "out.csv") == base


def test_a_scored_row_shows_its_criteria():
    (row,) = assessed().model.explain(pd.DataFrame([{"depth": {"deep": 1}, "fault": 0, "inflow": 3}]))
    assert row.criteria["rock"]["beliefs"] == pytest.approx({"good": 0, "poor": 1})
    says = "IF rock is poor THEN ground is poor (90%), good (10%)"
    assert row.criteria["ground"]["rules"] == [{"rule": 7, "weight": 1, "says": says}]
    assert [rule["rule"] for rule in row.rules] == [3, 1, 2]
    assert row.model_dump()["drivers"][0]["indicator"] == "fault"
    assert "ground: belief in poor" in assessed().model.predict(ROWS)


def test_the_gradient_agrees_with_differences(tmp_path):
    rng, base = np.random.default_rng(0), read(RULES, tmp_path)
    for own in base.bases.values():
        own.attribute_weights[0] = 0.7
    refiner = Refiner(base, [])
    goal = Goal(ROWS.to_numpy()[:20], rng.random((1, 20)), np.array([[0, 0.5, 1, 0.5]]))
    vector, pairs = refiner.start + refiner.free * rng.uniform(0, 0.1, len(refiner.start)), rng.random((2, 3, 5))
    loss, gradient = refiner.loss(vector, goal, pairs, 0.1)
    moved = [refiner.loss(vector + 1e-6 * unit, goal, pairs, 0.1)[0] for unit in np.eye(len(vector))[refiner.free]]
    assert_allclose(gradient[refiner.free], (np.array(moved) - loss) / 1e-6, rtol=1e-3, atol=1e-3)


def test_training_keeps_what_is_frozen_and_the_directions_and_says_what_moved():
    params = {"rule_base": RULES, "effort": "quick", "frozen": [8]}
    outcome = run(TABLE, target="loss", params=params, directions={"depth": "higher", "fault": "lower"})
    trained, metrics = outcome.model.predictor, outcome.result.metrics
    assert metrics["train_mse"] < metrics["train_mse_before"] / 4
    assert (trained.bases["rock"].beliefs[0], trained.bases["rock"].weights[0]) == ([0, 1], 1)
    assert (trained.predict(ROWS.assign(depth=ROWS["depth"] + 1)) > trained.predict(ROWS) - 0.1).all()
    assert 8 not in list(jobs.sheet(outcome, "moved")["rule"])
    assert {"middle of depth", "weight of rule 9"} <= set(jobs.sheet(outcome, "moved_settings")["what"])

    cells = read_cells(workbook(outcome.result), "rules")
    again = run(ROWS, params={"rule_base": cells, "train": False}).model
    for model in again, Model.parse(outcome.model.model_dump_json().encode()):
        assert_allclose(model.predict(ROWS)["prediction"], trained.predict(ROWS))


def test_layers_learn_grades_under_validation():
    table = ROWS.assign(level=pd.qcut(TABLE["loss"], 3, ["low", "medium", "high"]))
    rules = RULES.replace("in 0,belief in 5,belief in 10", "in low,belief in medium,belief in high")
    outcome = run(table, target="level", folds=2, params={"rule_base": rules, "effort": 0.1}, directions="free")
    assert (outcome.model.predict(table)["grade"] == table["level"]).mean() > 0.7


def test_an_estimator_takes_layers_for_an_array(tmp_path):
    base = read(RULES, tmp_path)
    X = ROWS[base.indicators].to_numpy()
    assert_allclose(BRBRegressor(rule_base=base, train=False).fit(X, TABLE["loss"]).predict(X), base.predict(ROWS))


def test_an_indicator_may_be_called_base(tmp_path):
    assert read("rule,base,belief in 0,belief in 1\n1,0,1,\n2,5,,1\n", tmp_path).indicators == ["base"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("far = 10,,,", "far = 10,,,poor", r"row \d+: The bases feed one another in a circle: .*rock"),
        ("rock,8", "rocks,8", "row 2: No base reads 'risk', 'rocks'"),
        (",7,,,,poor", ",7,,,,bad", "row 8, column 'rock': 'bad' is not among that base's grades"),
        ("risk,1", ",1", "row 2: the rule names no base"),
        ("0.5,0.4", "0.5,x", "In the base 'ground': Rules, row 7, column 'poor'"),
        ("0.9,,,,\n", ",1,,,\n", "row 9: the base 'rock' needs two grades"),
    ],
)
def test_a_fault_in_the_layers_is_named(old, new, words):
    with pytest.raises(InputError, match=words):
        run(ROWS, params={"rule_base": RULES.replace(old, new), "train": False})


@pytest.mark.parametrize(
    "edit",
    [
        lambda own: own["layers"].pop(),
        lambda own: own["layers"].append(own["layers"][0]),
        lambda own: own["indicators"].pop(),
        lambda own: own["layers"][2]["rules"].update(indicators=["risk"]),
        lambda own: own["layers"][0]["rules"]["references"].__setitem__(0, [0, 7]),
    ],
)
def test_an_edited_model_is_refused(edit):
    model = json.loads(assessed().model.model_dump_json())
    edit(model["predictor"])
    with pytest.raises(InputError, match=r"not a model\.json"):
        Model.parse(json.dumps(model).encode())
