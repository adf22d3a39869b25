"""Experts' rules that leave indicators out."""

from functools import partial
from itertools import product

import jobs
import numpy as np
import pandas as pd
import pytest
import slow_brb
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from riskmill.core import InputError, Model, RuleBase

RULES = """rule,gas,depth,belief in low,belief in high
1,high = 4,,0.1,0.9
2,low = 0,shallow = 0,1,
3,low,middle = 5,0.7,0.3
4,low,deep = 10,0.4,0.6
"""
SINGLE = """rule,gas,depth,belief in low,belief in high
1,high = 4,,,1
2,,shallow = 0,1,
3,,deep = 10,0.5,0.5
"""
run = partial(jobs.run, "brb")


def read(text, folder, **options):
    (folder / "typed.csv").write_text(text)
    return RuleBase.from_table(folder / "typed.csv", **options)


@given(st.integers(0, 2**32 - 1), st.sampled_from(["or", "and"]))
def test_inference_agrees_with_the_slow_reading(seed, connective):
    rng = np.random.default_rng(seed)
    references = np.where(rng.random((6, 3)) < 0.4, np.nan, rng.integers(0, 3, (6, 3)))
    references[np.isnan(references).all(axis=1), 0] = 1
    base = RuleBase(
        references=references,
        beliefs=rng.dirichlet([1, 1, 1], 6) * rng.choice([1, 0.6], (6, 1)),
        utilities=[0, 1, 2],
        attribute_weights=rng.choice([1, 0.3], 3),
        other_references={"x1": [3]},
        connective=connective,
    )
    X = np.where(rng.random((10, 3)) < 0.15, np.nan, rng.uniform(-1, 4, (10, 3)).round(1))
    confidence = rng.choice([1, 0.7], X.shape)
    found = base.infer(X, confidence)
    for i, row in enumerate(X):
        beliefs, ignorance = slow_brb.infer(base, row, confidence[i])
        assert_allclose([*found.beliefs[i], found.ignorance[i]], [*beliefs, ignorance], atol=1e-9)


def test_a_rule_fires_as_much_as_its_written_out_copies(tmp_path):
    copies = "1,high = 4,shallow,0.1,0.9\n1,high,middle,0.1,0.9\n1,high,deep,0.1,0.9"
    short, full = read(RULES, tmp_path), read(RULES.replace("1,high = 4,,0.1,0.9", copies), tmp_path)
    short.attribute_weights = full.attribute_weights = [1, 0.5]
    X = np.random.default_rng(0).uniform(0, [4, 10], (50, 2))
    assert_allclose(short.activation(X)[:, 0], full.activation(X)[:, :3].sum(axis=1))
    on_references = list(product([0, 1, 2.5, 4], [0, 5, 10]))
    assert_allclose(short.predict(on_references), full.predict(on_references))


def test_a_rule_does_not_depend_on_what_it_leaves_out(tmp_path):
    assert_allclose(read(RULES, tmp_path).predict([[4, 0], [4, 3], [4, None]]), 1.9)


def test_a_single_reference_value_matches_all_until_another_is_given(tmp_path):
    outcome = run("gas,depth\n0,0\n4,0\n", params={"rule_base": SINGLE, "train": False})
    assert any("'gas' a single reference value" in notice for notice in outcome.result.notices)
    assert_allclose(read(SINGLE, tmp_path).predict([[0, 0], [4, 0]]), 1.5)
    for base in read(SINGLE + "reference,low = 0,,,\n", tmp_path), read(SINGLE, tmp_path, terms={"gas": {"low": 0}}):
        assert_allclose(base.predict([[0, 0], [4, 0]]), [1, 1.5])
        base.to_table(tmp_path / "out.xlsx")
        assert RuleBase.from_table(tmp_path / "out.xlsx") == base


def test_a_rule_on_one_category_does_not_fire_for_the_others():
    rules = SINGLE.replace("high = 4", "damp") + "category 1,dry,,,\ncategory 2,damp,,,\n"
    table = pd.DataFrame({"gas": ["dry", "damp"] * 3, "depth": [0, 0, 1, 2, 3, 4]})
    model = run(table, params={"rule_base": rules, "train": False}).model
    assert_allclose(model.predict(table)["prediction"][:2], [1, 1.5])


@pytest.mark.parametrize("rules", [RULES, SINGLE])
def test_training_keeps_the_blanks_and_the_sheet_comes_back(rules):
    table = pd.DataFrame(np.random.default_rng(0).uniform(0, [4, 10], (80, 2)), columns=["gas", "depth"])
    table["y"] = 1 + table["gas"] / 8 + table["depth"] ** 2 / 250
    outcome = run(table, target="y", params={"rule_base": rules, "effort": "quick"})
    assert outcome.result.metrics["train_mse"] < outcome.result.metrics["train_mse_before"]
    assert jobs.sheet(outcome, "rules_in_words")["says"][0].startswith("IF gas is high (4) THEN")
    sheet = jobs.sheet(outcome, "rules").to_csv(index=False)
    again = run(table, target="y", params={"rule_base": sheet, "train": False}).model
    for model in again, Model.parse(outcome.model.model_dump_json().encode()):
        assert_allclose(model.predict(table)["prediction"], outcome.model.predict(table)["prediction"])


def test_a_rule_with_no_condition_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2: the rule has no condition"):
        read(RULES.replace("high = 4", ""), tmp_path)
