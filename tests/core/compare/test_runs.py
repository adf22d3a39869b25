import numpy as np
import pytest
from jobs import job_for, run, sheet

from riskmill.core import InputError
from riskmill.core.assessment.examples import TUNNELS, tunnels
from riskmill.core.pca_ann import examples

SWEEP = {"methods": "pca-ann", "vary": "preset: default, paper", "seeds": 3}


def test_settings_and_seeds_give_a_run_each_and_their_best_mean_and_spread():
    outcome = run("compare", examples.bids(), folds=3, seed=5, params=SWEEP, **examples.JOB)
    children = {child.name: child for child in outcome.result.children}
    assert {f"pca-ann_{number}" for number in range(1, 7)} < set(outcome.models)
    alone = run("pca-ann", examples.bids(), folds=3, seed=5, params={"preset": "paper"}, **examples.JOB).result
    assert children["pca-ann, preset=paper, run 1"].metrics["cv_rmse"] == pytest.approx(alone.metrics["cv_rmse"])

    errors = [children[f"pca-ann, preset=paper, run {number}"].metrics["cv_rmse"] for number in (1, 2, 3)]
    assert len(set(errors)) == 3
    expected = [min(errors), np.mean(errors), np.std(errors, ddof=1), max(errors)]
    assert sheet(outcome, "seeds").set_index("settings").loc["pca-ann, preset=paper"].tolist() == pytest.approx(
        [3, *expected]
    )
    assert children["pca-ann, preset=paper, over 3 seeds"].metrics["cv_rmse_mean"] == pytest.approx(expected[1])
    folds = [outcome.unseen[f"pca-ann_{number}"]["fold"].tolist() for number in (1, 6)]
    assert folds[0] == folds[1]


def test_a_list_of_settings_runs_a_method_several_times_without_a_target_too():
    params = TUNNELS.job["params"] | {"methods": "spa", "settings": {"spa": [{}, {"rule": "worst"}, {"rule": "worst"}]}}
    result = run("compare", tunnels(), params=params).result
    assert [(each.id, each.label) for each in result.variants] == [
        ("spa_1", "spa, rule=auto"),
        ("spa_2", "spa, rule=worst"),
    ]


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ({"vary": "efort: 1, 2"}, "Did you mean 'effort'"),
        ({"methods": "pca-ann", "vary": "preset: paper, best"}, "params.vary.preset"),
        ({"seeds": 100}, "500 runs"),
    ],
)
def test_a_sweep_that_cannot_run_is_refused(params, words):
    with pytest.raises(InputError, match=words):
        job_for("compare", examples.bids(), folds=2, params=params, **examples.JOB)
