"""Short rules as a reader sees them, and sheets as people edit them."""

import numpy as np
import pandas as pd
import pytest
from jobs import run, sheet

from riskmill.core import InputError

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
    assert "The prediction never falls as wear goes from low to high." in kept.result.summary


def test_an_indicator_with_two_values_is_told_by_its_value():
    table = pd.DataFrame({"lined": [0, 1] * 20, "loss": np.tile([9, 2], 20) + np.linspace(0, 1, 40)})
    outcome = run("brb", table, target="loss", params={"effort": "quick"})
    assert first_rule(outcome)["says"].startswith(("IF lined is 0 THEN", "IF lined is 1 THEN"))
