"""Short rules as a reader sees them, and sheets as people edit them."""

import numpy as np
import pandas as pd
import pytest
from jobs import run, sheet

from riskmill.core import BRBRegressor, InputError, RuleBase
from riskmill.core.tables.cells import read_cells

ROWS = pd.DataFrame(
    {
        "depth": np.arange(30) * 30,
        "wear": ["low", "medium", "high"] * 10,
        "soil": ["clay and silt", "blank"] * 15,
        "damp": [f"{share}%" for share in range(10, 70, 2)],
        "loss": np.arange(30) * 10_000.5,
        "risk": [1] * 20 + [2] * 10,
    }
)
INDICATORS = ["depth", "wear", "soil", "damp"]


def assess(then=(91_712,), otherwise=None, directions=None, **conditions):
    is_graded = len(then) == 2
    rules = [
        ["rule", *INDICATORS, *(["belief in 1", "belief in 2"] if is_graded else ["effect"])],
        [1, *map(conditions.get, INDICATORS), *then],
        ["otherwise", None, None, None, None, *(otherwise or [0.5] * len(then))],
        ["if blank", 400, "low", "blank", 0.4],
        ["category 1", None, "low", "clay and silt"],
        ["category 2", None, "medium", "blank"],
        ["category 3", None, "high"],
    ]
    target, params = "risk" if is_graded else "loss", {"rule_base": rules, "train": False}
    return run("brb", ROWS, target=target, indicators=INDICATORS, directions=directions or {}, params=params)


def first_rule(outcome):
    return sheet(outcome, "rules_in_words").iloc[0]


@pytest.mark.parametrize(
    ("conditions", "words"),
    [
        ({"depth": "high from 500 to 300"}, "depth is low (under about 400)"),
        ({"depth": "deep From 300 To 500"}, "depth is deep (over about 400)"),
        ({"depth": "not high from 800 to 0"}, "depth is low (the more so from 800 down to 0)"),
        ({"depth": "from 100 to 300 and from 500 to 700"}, "depth is over about 200 and over about 600"),
        ({"soil": "One of blank"}, "soil is 'blank'"),
        ({"wear": "from low to high and from high to low"}, "wear is in part medium"),
    ],
)
def test_edited_conditions_are_said_truly(conditions, words):
    assert first_rule(assess(**conditions))["says"] == f"IF {words} THEN loss rises by 91700"


def test_a_rule_stands_beside_what_its_rows_had():
    rule = first_rule(assess((0.1, 0.9), depth="from 290 to 300"))
    assert rule["says"].endswith("THEN risk is 2 (90%), 1 (10%)")
    assert (rule["rows"], rule["these rows had"]) == (20, "1 (50%), 2 (50%)")
    assert first_rule(assess(depth="from 30 to 0"))["these rows' mean"] == "0"


@pytest.mark.parametrize(
    "edit",
    [
        {"depth": "not from 300 to 500"},
        {"depth": "blank or from 300 to 500"},
        {"depth": "from 300 to 500 and from 700"},
        {"depth": "blank", "then": (0, 0)},
        {"depth": "blank", "then": (0.5, 0.5), "otherwise": (1, 0)},
    ],
)
def test_what_cannot_be_read_as_meant_is_refused_with_its_row(edit):
    with pytest.raises(InputError, match=r"Rules, row \d"):
        assess(**edit)


def test_likely_slips_are_named():
    notices = " ".join(assess((0, 1), damp="from 30 to 50").result.notices)
    assert "A belief of 0" in notices
    assert "write 40% or 0.4" in notices


def test_a_set_of_categories_must_keep_a_stated_direction():
    for categories in ("low", "medium", "low | high"):
        with pytest.raises(InputError, match="against a stated direction"):
            assess(wear=f"one of {categories}", directions={"wear": "higher"})
    kept = assess(wear="one of medium | high", directions={"wear": "higher"})
    assert kept.result.summary[1].endswith(" rises or stays level as wear goes from low to high.")


def test_an_indicator_with_two_values_is_told_by_its_value():
    table = pd.DataFrame({"lined": [0, 1] * 20, "loss": np.tile([9, 2], 20) + np.linspace(0, 1, 40)})
    outcome = run("brb", table, target="loss", params={"effort": "quick"})
    assert first_rule(outcome)["says"].startswith(("IF lined is 0 THEN", "IF lined is 1 THEN"))


def given_back(base, rows, folder, train=False, **fields):
    base.to_table(folder / "rules.csv")
    cells = read_cells((folder / "rules.csv").read_bytes())
    return run("brb", rows, params={"rule_base": cells, "train": train}, **fields)


def test_grades_that_count_down_keep_their_numbers_without_a_target(tmp_path):
    table = pd.DataFrame({"depth": np.arange(80), "level": np.repeat([4, 3, 2, 1], 20)})
    reading = {"grades": {"level": ["4", "3", "2", "1"]}}
    first = run("brb", table, reading=reading, target="level", params={"effort": "quick"}).model
    again = given_back(first.predictor, table[["depth"]], tmp_path).model.predict(table)
    assert again["prediction"].iloc[[0, -1]].tolist() == pytest.approx([4, 1], abs=0.3)
    for column in ("prediction", "grade", "drivers"):
        assert again[column].tolist() == pytest.approx(first.predict(table)[column].tolist())


def test_a_sheet_written_from_python_keeps_its_band(tmp_path):
    table = pd.DataFrame({"ph": np.linspace(3, 11, 60)})
    fitted = BRBRegressor(directions="away 7", effort="quick", random_state=0).fit(table, abs(table["ph"] - 7))
    again = given_back(fitted.rule_base_, table, tmp_path).model
    assert again.predict(table)["prediction"].to_numpy() == pytest.approx(fitted.predict(table))
    assert (
        again.predictor.readings == RuleBase.from_table(tmp_path / "rules.csv").readings == fitted.rule_base_.readings
    )


@pytest.mark.parametrize("empty", ["depth", "wear"])
def test_a_batch_with_an_empty_column_is_assessed_as_the_sheet_says(empty, tmp_path):
    first = assess(depth="from 300 to 500", wear="one of low", damp="from 0.2 to 0.6").model
    batch = ROWS.assign(**{empty: np.nan})
    again = given_back(first.predictor, batch[INDICATORS], tmp_path).model.predict(batch)
    for column in ("prediction", "drivers"):
        assert again[column].tolist() == pytest.approx(first.predict(batch)[column].tolist())
    assert again["prediction"].max() > 1
    assert not again["drivers"].str.contains(empty).any()


def test_an_empty_column_is_not_trained_on(tmp_path):
    with pytest.raises(InputError, match="'depth' holds no values"):
        given_back(assess(depth="blank").model.predictor, ROWS.assign(depth=np.nan), tmp_path, True, target="loss")


@pytest.mark.parametrize("graded", [False, True])
def test_noise_gets_the_fewest_rules(graded):
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(size=(60, 5))).add_prefix("x")
    table["y"] = rng.choice(["low", "medium", "high"], 60) if graded else rng.normal(size=60)
    assert run("brb", table, target="y").model.predictor.n_rules == 3


def test_a_condition_and_its_opposite_are_one_rule():
    outcome = run("brb", "ok,y\nyes,1\nno,5\nyes,2\nno,6\nyes,1.5\n", target="y")
    (says,) = sheet(outcome, "rules_in_words")["says"]
    assert says.startswith("IF ok is no THEN y rises by ")


def test_beliefs_are_not_passed_off_as_frequencies():
    result = assess((0.01, 0.99), depth="from 290 to 300").result
    (rules,) = (each for each in result.tables if each.leading)
    assert "weights of evidence, not how often" in rules.note
    assert "weights of evidence, not frequencies" in " ".join(result.summary)
    assert "evidence" not in " ".join(assess(depth="blank").result.summary)
