import numpy as np
import pandas as pd
import pytest
from jobs import run, sheet
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestRegressor

from riskmill.core import InputError, Model
from riskmill.core.compare import forest
from riskmill.core.pca_ann import examples

QUICK = {"settings": {"brb": {"effort": 0.1}}}


def test_every_method_has_the_error_of_its_own_job():
    outcome = run("compare", examples.bids(), folds=4, seed=3, params=QUICK, **examples.JOB)
    board = sheet(outcome, "leaderboard").set_index("method")
    ran = board.dropna(subset="RMSE")
    assert set(ran.index) == {
        "brb",
        "rs-lssvm",
        "projection-pursuit",
        "pca-ann",
        "ridge",
        "forest",
        "boosting",
        "blend",
    }
    assert board.loc["early-warning", "remark"].startswith("not run")
    alone = run("pca-ann", examples.bids(), folds=4, seed=3, **examples.JOB).result.metrics
    assert (board.loc["pca-ann", "RMSE"], board.loc["ridge", "RMSE"]) == pytest.approx(
        (alone["cv_rmse"], alone["ridge_cv_rmse"])
    )
    close = ran[ran["RMSE"] <= ran["RMSE"].iloc[0] + ran["standard error"].iloc[0]]
    assert outcome.model.method == close["numbers in the model"].idxmin()
    assert outcome.result.metrics["cv_rmse"] == board.loc[outcome.model.method, "RMSE"]
    assert (ran["CPU s"] > 0).all()


def test_a_failure_sinks_nothing_else_and_a_winning_reference_is_named(monkeypatch):
    monkeypatch.setattr("riskmill.core.pca_ann.network.train", lambda *_: 1 / 0)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4))).add_prefix("x")
    params = {"methods": "pca-ann, projection-pursuit"}
    result = run("compare", table.assign(y=table.sum(axis=1)), target="y", folds=3, params=params).result
    assert "pca-ann failed: ZeroDivisionError: division by zero" in result.notices
    assert "A reference wins: ridge beats 'projection-pursuit' on this table." in result.summary
    assert "This says nothing of pca-ann (failed)." in result.summary
    assert [child.name for child in result.children if child.error] == ["pca-ann"]


def test_a_reference_does_not_win_where_no_risk_method_finished(monkeypatch):
    monkeypatch.setattr("riskmill.core.pca_ann.network.train", lambda *_: 1 / 0)
    result = run("compare", examples.bids(), folds=2, params={"methods": "pca-ann, spa"}, **examples.JOB).result
    assert "of the methods that finished" in result.summary[0]
    assert result.summary[1:] == [
        "No risk method finished, so only the references were compared.",
        "This says nothing of pca-ann (failed), spa (not run).",
    ]


@pytest.mark.parametrize("target", ["y", "grade", "failed"])
def test_the_blend_is_its_members_weighted_mean_and_boosting_learns(target):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(240, 3))).add_prefix("x")
    y = table["x0"] + np.abs(table["x1"]) + rng.normal(0, 0.5, 240)
    table.loc[y.nlargest(30).index[::2], "x2"] = None
    outcomes = {"y": y - 9, "grade": 10 * np.digitize(y, [0.3, 1.3]), "failed": (y > 1.5).astype(int)}
    params = {"methods": "brb", **QUICK}
    outcome = run("compare", table.assign(**{target: outcomes[target]}), target=target, folds=3, params=params)
    blend = Model.parse(outcome.files()["models/blend.json"])
    own = [each.weight * outcome.models[each.method].predict(table)["prediction"] for each in blend.predictor.members]
    assert_allclose(blend.predict(table)["prediction"], sum(own), atol=1e-9)
    assert outcome.results["boosting"].metrics["cv_r2"] > 0.25
    assert any("readable" in sentence for sentence in outcome.result.summary)


def test_it_needs_folds():
    with pytest.raises(InputError, match="2 or more folds"):
        run("compare", examples.bids(), **examples.JOB)


def test_the_forests_arrays_answer_as_scikit_learn_does():
    X = np.random.default_rng(0).normal(size=(50, 3))
    # In the steps that the forest counts in, so that ties between splits break alike.
    y = np.round(np.clip(X[:, 0] ** 2 - 0.1, 0, 2) * 2**31)
    (tree,) = forest._grow(X, y, 1, 5)
    walked = forest._walk(np.float32(X + 0.1), forest._Trees(roots=np.array([0]), **tree))
    assert_allclose(walked, RandomForestRegressor(1, random_state=5).fit(X, y).predict(X + 0.1))
