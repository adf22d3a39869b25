import numpy as np
import pandas as pd
import pytest
import slow_brb
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from riskmill.core import InputError, RuleBase
from riskmill.core.brb import kernel

seeds = st.integers(0, 2**32 - 1)
THREE_RULES = {
    "references": [[0, 10], [4, 30], [10, 20]],
    "weights": [1, 0.5, 0.8],
    "beliefs": [[0.9, 0.1, 0], [0.2, 0.5, 0.1], [0, 0.3, 0.7]],
    "utilities": [0, 5, 10],
}


@pytest.mark.parametrize(
    ("connective", "row", "beliefs", "ignorance", "midpoint"),
    [
        ("or", [1, 24], [0.540644, 0.229521, 0.200681], 0.029154, 3.300185),
        ("and", [1, 24], [0.2, 0.5, 0.1], 0.2, 4.5),
        ("or", [1, None], [0.438723, 0.072488, 0.004746], 0.484043, 2.830110),
        ("or", [None, None], [0, 0, 0], 1, 5),
        ("and", [0, 30], [0, 0, 0], 1, 5),
    ],
)
def test_worked_example_with_an_incomplete_rule(connective, row, beliefs, ignorance, midpoint):
    found = RuleBase(**THREE_RULES, connective=connective).infer([row])
    assert_allclose(found.beliefs[0], beliefs, atol=1e-6)
    assert_allclose([found.ignorance[0], found.prediction[0]], [ignorance, midpoint], atol=1e-6)
    assert_allclose(found.high - found.low, 10 * ignorance, atol=1e-5)


def test_worked_example_of_an_and_grid_with_attribute_weights():
    base = RuleBase(
        references=[[0, 0], [0, 1], [1, 0], [1, 1]],
        beliefs=[[1, 0, 0], [0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]],
        utilities=[0, 5, 10],
        attribute_weights=[1, 0.5],
        connective="and",
    )
    assert_allclose(base.activation([[0.25, 0.7]])[0], [0.296733, 0.453267, 0.098911, 0.151089], atol=1e-6)
    assert_allclose(base.predict([[0.25, 0.7]]), 2.798793, atol=1e-6)


def test_yang_and_xu_2002_motorcycle_brakes():
    beliefs = [[0, 0, 0.3, 0.6, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0.5, 0.5]]
    found = RuleBase(references=[[0]] * 3, beliefs=beliefs, utilities=[1, 2, 3, 4, 5]).infer([[0]])
    assert found.beliefs[0].round(4).tolist() == [0, 0, 0.0772, 0.7621, 0.1350]
    assert found.ignorance[0].round(4) == 0.0257


def test_chang_et_al_2018_five_rules_for_the_pipeline(shared):
    base = RuleBase(
        indicators=["FlowDiff", "PressureDiff"],
        references=[[-10, -0.02], [-0.5768, -0.0115], [-7.1136, -0.013], [-9.8702, -0.0143], [2, 0.04]],
        weights=[0.9627, 3.9886e-4, 4.1172e-3, 0.8387, 2.0793e-8],
        beliefs=[
            [0, 0.9998, 0, 0.0001, 0.0001],
            [0.9919, 0.0004, 0, 0.003, 0.0047],
            [0.0493, 0.0908, 0.0423, 0.4389, 0.3787],
            [0.9997, 0, 0, 0.0002, 0.0001],
            [0.142, 0.0238, 0.5193, 0.1604, 0.1545],
        ],
        utilities=[0, 2, 4, 6, 8],
    )
    rows = pd.read_csv(shared / "data/pipeline_leak.csv")
    assert np.mean((base.predict(rows) - rows["LeakSize"]) ** 2) == pytest.approx(0.291827, abs=1e-6)


@given(seeds, st.sampled_from(["or", "and"]))
def test_general_inference_agrees_with_the_recursive_form(seed, connective):
    rng = np.random.default_rng(seed)
    rules, width, grades = rng.integers(1, 9), rng.integers(1, 4), rng.integers(2, 6)
    base = RuleBase(
        references=rng.integers(0, 4, (rules, width)),
        weights=10 ** rng.uniform(-8, 0, rules),
        beliefs=rng.dirichlet(np.ones(grades), rules) * rng.choice([1, 1, 0.6], (rules, 1)),
        utilities=np.arange(grades),
        attribute_weights=rng.choice([1, 1, 0.3], width),
        connective=connective,
    )
    X = np.where(rng.random((12, width)) < 0.15, np.nan, rng.uniform(-1, 4, (12, width)).round(1))
    confidence = rng.choice([1, 1, 0.7], X.shape)
    found = base.infer(X, confidence)
    for i, row in enumerate(X):
        beliefs, ignorance = slow_brb.infer(base, row, confidence[i])
        assert_allclose([*found.beliefs[i], found.ignorance[i]], [*beliefs, ignorance], atol=1e-9)


@given(seeds, st.sampled_from([0.0, 14.0]))
def test_the_training_kernel_agrees_with_general_inference(seed, weight_span):
    rng = np.random.default_rng(seed)
    rules, width, grades, count = rng.integers(2, 9), rng.integers(1, 5), rng.integers(2, 6), rng.integers(1, 700)
    genes = rng.uniform(-0.2, 1.2, (rules, width + 1 + grades)).clip(0, 1)  # Clipping makes ties.
    x, y, utilities = rng.random((count, width)).round(rng.integers(1, 4)), rng.random(count), rng.random(grades)
    references, weights, beliefs = kernel.decode(genes, width, weight_span)
    assert_array_equal([references.min(axis=0), references.max(axis=0)], [[0] * width, [1] * width])
    base = RuleBase(references=references, weights=weights, beliefs=beliefs, utilities=utilities)
    error = kernel.error(genes, kernel.merge_rows(x, y[:, None], utilities[None]), weight_span)
    assert error == pytest.approx(np.mean((base.predict(x) - y) ** 2), rel=1e-4)


def test_a_row_scores_the_same_alone_as_in_a_batch():
    base, X = RuleBase(**THREE_RULES), np.random.default_rng(0).uniform(0, 30, (1_100, 2))
    assert base.predict(X).tolist() == [base.predict([row])[0] for row in X]


def test_a_distribution_stands_for_the_reading_that_it_matches():
    base = RuleBase(**THREE_RULES)
    assert_allclose(base.predict([[{0: 0.75, 4: 0.25}, 24]]), 3.300185, atol=1e-6)
    assert_allclose(base.predict([[{0: 0.375, 4: 0.125}, 24]]), base.infer([[1, 24]], [0.5, 1]).prediction)
    assert_allclose(base.predict([[{"value": 1, "confidence": 0.5}, 24]]), base.infer([[1, 24]], [0.5, 1]).prediction)
    with pytest.raises(InputError, match="reference values"):
        base.predict([[{1: 1}, 24]])


def test_rounded_beliefs_are_rescaled_and_larger_excesses_refused():
    assert sum(RuleBase(references=[[0]], beliefs=[[0.5, 0.5001]], utilities=[0, 1]).beliefs[0]) == pytest.approx(1)
    with pytest.raises(ValueError, match=r"rule 1 sum to 1\.1"):
        RuleBase(references=[[0]], beliefs=[[0.5, 0.6]], utilities=[0, 1])


def test_infinite_readings_are_refused():
    with pytest.raises(InputError, match="infinite"):
        RuleBase(**THREE_RULES).predict([[np.inf, 1]])
