import numpy as np
import pytest
from jobs import run, sheet
from scipy.stats import spearmanr

from riskmill.core import InputError
from riskmill.core.assessment.examples import TUNNELS, TUNNELS_UNBOUNDED, tunnels

ON_SYSTEM = ["spa", "fuzzy", "cloud", "topsis", "grey"]


@pytest.mark.parametrize("job", [TUNNELS.job, TUNNELS_UNBOUNDED.job])
def test_each_variant_is_that_methods_own_job_and_the_agreement_is_theirs(job):
    table = tunnels(40)
    outcome = run("compare", table, **job)
    assert list(outcome.models) == [*ON_SYSTEM, "projection-pursuit", "early-warning"]
    own = {name: run(name, table, **job).model.assess(table).scores for name in ON_SYSTEM}
    own["projection-pursuit"] = (
        run("projection-pursuit", table, directions=TUNNELS_UNBOUNDED.job["directions"]).model.assess(table).scores
    )
    for name, scores in own.items():
        assert outcome.models[name].assess(table).scores.risk == pytest.approx(scores.risk)
    for first, second, correlation, same in sheet(outcome, "agreement").to_numpy():
        if second in own:
            assert correlation == pytest.approx(spearmanr(own[first].risk.round(12), own[second].risk.round(12))[0])
        if second in ON_SYSTEM:
            assert same == (own[first].grade == own[second].grade).mean()
    differs = np.ptp([own[name].grade for name in ON_SYSTEM], axis=0) > 0
    listed = sheet(outcome, "methods")
    assert set(listed["row"][listed["grades apart"] > 0]) == set(table["section"][differs]) != set()
    assert f"the same grade to {40 - differs.sum()} of 40 rows" in outcome.result.summary[0]


def test_a_forgotten_target_is_not_taken_for_an_assessment():
    with pytest.raises(InputError, match="compare needs a target"):
        run("compare", tunnels())
    with pytest.raises(InputError, match="'system' is for assessment without a target"):
        run("compare", tunnels(), target="span", folds=3, **TUNNELS.job)


def test_one_row_is_graded_by_the_methods_that_can():
    result = run("compare", tunnels()[:1], **TUNNELS.job).result
    assert [each.id for each in result.variants] == ON_SYSTEM
    assert any(notice.startswith("projection-pursuit was not run") for notice in result.notices)
