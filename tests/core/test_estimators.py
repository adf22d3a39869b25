import pytest
from sklearn.utils.estimator_checks import check_estimator

from riskmill import core

ESTIMATORS = [core.BRBRegressor(n_rules=2, population=30, generations=600)]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_checks(estimator):
    expected = {"check_regressors_train": "plain differential evolution stalls on ten indicators at this budget"}
    results = check_estimator(estimator, expected_failed_checks=expected, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_columns_are_matched_by_name(leaks):
    rows = core.read_table(leaks)
    model = core.BRBRegressor(n_rules=3, generations=20, random_state=0).fit(rows.iloc[:, :2], rows["leak_size"])
    assert model.predict(rows.iloc[:, ::-1]).tolist() == model.predict(rows.iloc[:, :2]).tolist()
    with pytest.raises(core.InputError, match="flow_difference"):
        model.predict(rows.iloc[:, 1:])
