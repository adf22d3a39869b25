import pytest
from sklearn.utils.estimator_checks import check_estimator

from riskmill import core

ESTIMATORS = [
    core.BRBRegressor(n_rules=5, effort=0.08),
    core.BRBClassifier(n_rules=3, effort=0.02),
    core.SPAGrader(),
    core.RoughSetReducer(),
    core.LSSVMRegressor(sig2=10),
    core.LSSVMRegressorCV(cv=3),
    core.ProjectionPursuitRisk(),
    core.DiscriminantEntropySelector(),
    core.MaxEntropyClustering(2),
    core.PCANetworkRegressor(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_skip=None, on_fail=None)
    assert len(results) > 30
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_columns_are_matched_by_name(leaks):
    rows = core.read_table(leaks)
    model = core.BRBRegressor(n_rules=3, effort=0.05, random_state=0).fit(rows.iloc[:, :2], rows["leak_size"])
    assert model.predict(rows.iloc[:, ::-1]).tolist() == model.predict(rows.iloc[:, :2]).tolist()
    with pytest.raises(core.InputError, match="flow_difference"):
        model.predict(rows.iloc[:, 1:])
