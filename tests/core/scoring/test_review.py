"""Reviews on a later file, and the user's own test table."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from jobs import run
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from riskmill.core import InputError, plans
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.scoring.review import review, scoring_notices
from riskmill.core.tables import read


def loans(rows, seed, shift=0.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"name": [f"L{n}" for n in range(rows)], "debt": rng.normal(shift, 1, rows)})
    table["age"] = np.where(rng.random(rows) < 0.05, np.nan, rng.integers(20, 70, rows))
    table["job"] = rng.choice(["fixed", "own", "none"], rows, p=[0.7, 0.28, 0.02])
    table["default"] = np.where(rng.random(rows) < expit(-2 + 1.6 * table["debt"]), "yes", "no")
    return table.assign(loss=np.exp(table["debt"] / 2 + rng.normal(0, 0.3, rows)))


def file_of(table):
    return read(table.to_csv(index=False).encode())


@cache
def model_of(target):
    return run("pca-ann", loans(1_500, 0), target=target, indicators=["debt", "age", "job"], folds=5).model


@pytest.mark.parametrize("target", ["default", "loss"])
@pytest.mark.parametrize("rows", [12, 60, 1_500])
def test_a_batch_like_the_training_rows_seldom_raises_a_notice(target, rows):
    reviews = [review(model_of(target), file_of(loans(rows, seed))) for seed in range(1, 61)]
    assert sum(bool(each.notices) for each in reviews) < 3


@pytest.mark.parametrize("target", ["default", "loss"])
def test_reversed_outcomes_break_the_promise(target):
    table = loans(200, 1)
    assert review(model_of(target), file_of(table)).holds is True
    assert review(model_of(target), file_of(table.drop(columns=target))).holds is None
    turned = file_of(table.assign(default=table["default"].map({"yes": "no", "no": "yes"}), loss=1 / table["loss"]))
    found = review(model_of(target), turned)
    assert found.holds is False
    assert found.metrics["cv_rmse"] == model_of(target).trust.cv_rmse < found.metrics["rmse"]
    assert scoring_notices(model_of(target), turned, model_of(target).read(turned))[0].startswith("The model no longer")


def test_riskier_rows_shift_the_answers_and_break_no_promise():
    found = review(model_of("default"), file_of(loans(1_000, 1, shift=0.6)))
    assert found.holds is True
    assert "of these rows are rated 'yes', against" in found.notices[-1]


def test_the_stability_index_is_the_textbooks():
    old, new = loans(1_500, 0), loans(400, 1, shift=0.8)
    cuts = [-np.inf, *old["debt"].quantile([0.2, 0.4, 0.6, 0.8], interpolation="lower"), np.inf]
    before, now = (pd.cut(each["debt"], cuts).value_counts(normalize=True) for each in (old, new))
    debt = review(model_of("default"), file_of(new)).drift[0]
    assert (debt.name, debt.drifted) == ("debt", True)
    assert debt.index == pytest.approx(((now - before) * np.log(now / before)).sum())


def test_a_column_that_has_gone_blank_is_named():
    found = review(model_of("default"), file_of(loans(8, 1).assign(debt=None, default=None)))
    assert "'debt' in 100% of rows" in found.notices[0]


def test_rows_that_changed_grade_come_with_the_reason():
    earlier = loans(30, 1).assign(debt=-1.0)
    later = earlier.assign(debt=np.where(earlier["name"] == "L7", 2.5, -1.0))[::-1][:-2]
    changes = review(model_of("default"), file_of(later), file_of(earlier)).changes
    assert (changes.matched_by, changes.matched, changes.riskier, changes.safer) == ("name", 28, 1, 0)
    assert changes.rows[0].model_dump() == {
        "row": "L7",
        "before": "no",
        "now": "yes",
        "riskier": True,
        "why": "debt went from -1 to 2.5",
    }
    with pytest.raises(InputError, match="cannot be matched"):
        review(model_of("default"), file_of(later.drop(columns="name")), file_of(earlier))


def test_an_unknown_outcome_stops_a_review_and_no_scoring():
    model, table = model_of("default"), file_of(loans(20, 1).assign(default=["no"] * 19 + ["maybe"]))
    with pytest.raises(InputError, match="row 21: 'maybe' is not one of the grades"):
        review(model, table)
    assert "were not checked" in scoring_notices(model, table, model.read(table))[0]


def measured_on(test, folds):
    spec = JobSpec(method="pca-ann", target="default", indicators=["debt", "age"], validation={"folds": folds})
    return plans.run(Job(file_of(loans(400, 0)), spec, file_of(test)).plan())


@pytest.mark.parametrize("folds", [0, 3])
def test_the_users_own_table_is_measured_on(folds):
    test = loans(300, 1)
    outcome = measured_on(test, folds)
    expected = roc_auc_score(test["default"] == "yes", outcome.model.predict(test)["probability"])
    assert outcome.result.metrics["test_auc"] == pytest.approx(expected)
    assert "On the test table it catches" in outcome.result.verdict
    assert not any("also in the training table" in notice for notice in outcome.result.notices)


def test_a_test_table_that_repeats_the_training_rows_or_lacks_a_column_is_named():
    assert "50 rows of the test table are also in" in " ".join(measured_on(loans(400, 0)[:50], 0).result.notices)
    for column in ("debt", "default"):
        with pytest.raises(InputError, match=f"test table.*'{column}'"):
            measured_on(loans(30, 1).drop(columns=column), 0)


def test_rows_with_names_are_never_matched_by_position():
    model, earlier = model_of("default"), loans(60, 1)
    repeated = pd.concat([earlier[:0:-1], earlier[5:6]])
    changes = review(model, file_of(repeated), file_of(earlier)).changes
    assert (changes.matched_by, changes.matched, changes.rows) == ("name", 58, [])
    strangers = review(model, file_of(earlier[:30]), file_of(earlier[30:]))
    assert "no 'name' in common" in strangers.summary[-1]


def test_a_fault_of_the_earlier_file_is_laid_to_it():
    with pytest.raises(InputError, match=r"In the earlier file.*'debt'"):
        review(model_of("default"), file_of(loans(30, 1)), file_of(loans(30, 1).drop(columns="debt")))


def test_a_few_huge_losses_break_the_promise():
    table = loans(200, 1)
    table.loc[:3, "loss"] = 300
    assert review(model_of("loss"), file_of(table)).holds is False


def test_two_rows_that_lose_alike_break_no_promise():
    pair = loans(2, 1).assign(debt=0.9, age=40, job="fixed", default="yes")
    assert review(model_of("default"), file_of(pair)).holds is True


def test_a_review_claims_no_more_than_its_rows_can_show():
    single = review(model_of("loss"), file_of(loans(1, 1).assign(loss=500)))
    assert single.holds is None
    assert "Drift cannot be told" in single.summary[-1]
    assert "only a great change" in review(model_of("default"), file_of(loans(40, 1))).summary[1]


def test_a_model_that_learned_nothing_is_not_said_to_hold():
    model = run("pca-ann", loans(300, 0), target="default", indicators=["age"], folds=5).model
    found = review(model, file_of(loans(300, 1)))
    assert found.holds is None
    assert "learned nothing" in found.summary[0]


def test_a_test_table_overrules_the_validation_only_where_it_is_clearly_worse():
    small = measured_on(loans(12, 1), 3).result.verdict
    assert small.count("learned") == 1
    assert "clearly worse" not in small
    turned = loans(200, 1).replace({"default": {"yes": "no", "no": "yes"}})
    assert "clearly worse than in validation" in measured_on(turned, 3).result.verdict
    assert "cannot show what it learned" in measured_on(loans(50, 1).query("default == 'no'"), 0).result.verdict
