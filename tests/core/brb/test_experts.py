from functools import partial

import jobs
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from riskmill.core import BRBRegressor, InputError, RuleBase, read_table
from riskmill.core.brb.refine import Goal, Refiner
from riskmill.core.report.workbook import workbook
from riskmill.core.tables import read
from riskmill.core.tables.cells import read_cells

XU_TERMS = {
    "FlowDiff": dict(zip(["NL", "NM", "NS", "NVS", "Z", "PS", "PM", "PL"], [-10, -5, -3, -1, 0, 1, 2, 3], strict=True)),
    "PressureDiff": dict(
        zip(["NL", "NM", "NS", "Z", "PS", "PM", "PL"], [-0.01, -0.005, -0.002, 0, 0.002, 0.005, 0.01], strict=True)
    ),
}
RULES = """Site rules
rule,weight,depth,load,belief in 低,belief in 高
1,1,shallow = 0,light = 10,1,
2,1,shallow,heavy = 30,0.5,0.3
3,0.5,deep = 8,light,0.4,0.6
4,1,deep,heavy,0,100%
"""


run = partial(jobs.run, "brb")


@pytest.fixture(scope="module")
def xu(shared):
    rows = read_table(shared / "data/pipeline_leak.csv")
    return RuleBase.from_table(shared / "data/xu2007_expert_rules.csv", XU_TERMS), rows.iloc[:, :2], rows["LeakSize"]


def test_xu_et_al_2007_expert_rules(xu):
    base, X, y = xu
    assert (base.connective, base.n_rules) == ("and", 56)
    untrained = BRBRegressor(rule_base=base, train=False).fit(X.iloc[:, ::-1], y)
    assert untrained.front_["mse"][0] == pytest.approx(3.524366, abs=1e-6)


def test_training_from_expert_rules_keeps_what_is_frozen(xu):
    base, X, y = xu
    model = BRBRegressor(rule_base=base, frozen=["references", "attribute_weights", 1], effort="quick", random_state=0)
    trained = model.fit(X, y).rule_base_
    assert model.front_["mse"][0] < 0.5
    assert (trained.references, trained.attribute_weights) == (base.references, base.attribute_weights)
    assert (trained.beliefs[0], trained.weights[0]) == (base.beliefs[0], base.weights[0])


@given(st.integers(0, 2**32 - 1), st.sampled_from(["or", "and"]))
def test_the_general_gradient_agrees_with_differences(seed, connective):
    rng = np.random.default_rng(seed)
    base = RuleBase(
        references=[[a, b] for a in (0, 1, 3) for b in (0, 2)],
        beliefs=rng.dirichlet([3, 3, 3], 6) * rng.choice([1, 0.7], (6, 1)),
        utilities=[0, 1, 4],
        connective=connective,
    )
    refiner = Refiner(base, ["attribute_weights"])
    goal = Goal(rng.uniform(0, 3, (20, 2)), rng.random((1, 20)), np.array([[0, 1, 4, 2]]))
    vector, pairs = refiner.start + refiner.free * rng.uniform(0, 0.1, len(refiner.start)), rng.random((2, 2, 5))
    loss, gradient = refiner.loss(vector, goal, pairs, 0.1)
    moved = [refiner.loss(vector + 1e-6 * unit, goal, pairs, 0.1)[0] for unit in np.eye(len(vector))[refiner.free]]
    assert_allclose(gradient[refiner.free], (np.array(moved) - loss) / 1e-6, rtol=1e-3, atol=1e-3)
    plain = ((refiner.rule_base(refiner.start).predict(goal.X) - goal.outputs) ** 2).sum()
    assert refiner.loss(refiner.start, goal, pairs, 0)[0] == pytest.approx(plain)


@pytest.mark.parametrize("name", ["rules.csv", "rules.xlsx"])
def test_rules_go_out_and_come_back(name, tmp_path):
    (tmp_path / "typed.csv").write_text(RULES)
    base = RuleBase.from_table(tmp_path / "typed.csv")
    assert (base.connective, base.grades, base.references[2], base.beliefs[3]) == ("and", ["低", "高"], [8, 10], [0, 1])
    base.attribute_weights = [1, 0.25]
    base.to_table(tmp_path / name)
    assert RuleBase.from_table(tmp_path / name) == base


def test_given_rules_assess_rows_and_explain_them():
    outcome = run("site,load,depth\nA,30,0\nB,20,99\n", params={"rule_base": RULES, "train": False})
    first, second = outcome.model.explain(read(b"load,depth\n30,0\n20,99\n").frame)
    assert (first.grade, first.beliefs, first.ignorance) == (
        "低",
        pytest.approx({"低": 0.5, "高": 0.3}),
        pytest.approx(0.2),
    )
    assert (first.low, first.high) == pytest.approx((1.3, 1.5))
    says = "IF depth is shallow (0) AND load is heavy (30) THEN risk is 低 (50%), 高 (30%), unknown (20%)"
    assert first.rules == [{"rule": 2, "weight": 1, "says": says}]
    assert second.flags == ["depth is beyond the model's range"]
    (doubtful,) = outcome.model.explain(pd.DataFrame([{"load": 30, "depth": {"shallow": 0.5, "8": 0.3}}]))
    assert doubtful.flags == ["depth is uncertain"]
    assert doubtful.low < doubtful.high


def test_a_results_workbook_can_be_given_back_as_the_rules():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"soil": rng.choice(["clay", "sand", "rock"], 90), "depth": rng.random(90)})
    table["y"] = table["depth"] + table["soil"].map({"clay": 1, "sand": 0, "rock": 3})
    trained = run(table.to_csv(index=False), target="y", params={"effort": 0.2})
    cells = read_cells(workbook(trained.result), "rules")
    again = run(table.to_csv(index=False), target="y", params={"rule_base": cells, "train": False})
    assert_allclose(again.model.predict(table)["prediction"], trained.model.predict(table)["prediction"], atol=1e-7)
    assert {"response_1", "response_2", "predicted"} <= {chart.key for chart in trained.result.charts}


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("deep = 8", "deep", "row 5, column 'depth': 'deep' is not a number"),
        ("2,1,shallow,", "2,1,shallow = 1,", "'shallow' of depth has two values"),
        ("0.4,0.6", "0.5,0.6", "rule 3 sum to 1.1"),
        ("belief in", "p", "need a header"),
        ("depth", "width", "no column 'width'"),
    ],
)
def test_a_fault_in_the_rules_is_named(old, new, words):
    with pytest.raises(InputError, match=words):
        run("load,depth\n1,2\n3,4\n", params={"rule_base": RULES.replace(old, new), "train": False})


def test_untrained_rules_that_break_a_stated_direction_are_refused():
    with pytest.raises(InputError, match="reverse the direction stated for 'depth'"):
        run("load,depth\n1,2\n3,4\n", params={"rule_base": RULES, "train": False}, directions={"depth": "lower"})
