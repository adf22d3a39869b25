import numpy as np
import pytest

from riskmill.core import BRBRegressor, plans, read_table
from riskmill.core.brb import front
from riskmill.core.jobs import Job, JobSpec
from riskmill.core.tables import read


@pytest.mark.parametrize(
    ("errors", "on_front", "elbow"),
    [
        ({3: 1.0, 4: 0.4, 5: 0.3, 6: 0.35, 7: 0.28}, [3, 4, 5, 7], 4),
        ({3: 1.0, 4: 0.9, 5: 0.2, 6: 0.19}, [3, 4, 5, 6], 5),
        ({3: 1.0, 4: 0.5, 5: 0.5}, [3, 4], 4),
        ({3: 1.0, 4: 0.99, 5: 0.1}, [3, 4, 5], 5),
        ({3: 1.0}, [3], 3),
    ],
)
def test_front_and_elbow(errors, on_front, elbow):
    assert front.non_dominated(errors) == on_front
    assert front.elbow(errors) == elbow


def test_the_papers_search_beats_a_straight_line_within_the_given_bounds(shared):
    rows = read_table(shared / "data/pipeline_leak.csv")
    X, y = rows[["FlowDiff", "PressureDiff"]], rows["LeakSize"]
    given = {"bounds": {"FlowDiff": (-10, 2), "PressureDiff": (-0.02, 0.04)}, "utilities": [0, 2, 4, 6, 8]}
    model = BRBRegressor(preset="paper", runs=2, random_state=1, **given).fit(X, y)
    line = np.linalg.lstsq(np.c_[X, np.ones(len(X))], y)[1][0] / len(y)
    assert model.front_["n_rules"].tolist() == [3, 4, 5, 6, 7, 8]
    assert model.front_["mse"].max() < 0.42 < line
    for (size, mse), base in zip(model.front_.to_numpy(), model.rule_bases_.values(), strict=True):
        assert (base.n_rules, base.utilities) == (size, given["utilities"])
        assert np.mean((base.predict(X) - y) ** 2) == pytest.approx(mse)
        assert [np.min(base.references, 0).tolist(), np.max(base.references, 0).tolist()] == [[-10, -0.02], [2, 0.04]]


def test_repeated_runs_are_units_and_are_summarised(leaks):
    params = {"preset": "paper", "runs": 12, "generations": 400}
    job = Job(
        read(leaks.read_bytes()), JobSpec(method="brb", target="leak_size", params=params, validation={"folds": 0})
    )
    assert len(next(job.plan()).units) == 12
    result = plans.run(job.plan(), threads=2).result
    runs = next(sheet for sheet in result.tables if sheet.key == "runs")
    for point, (size, best, mean, spread) in zip(result.front, runs.rows, strict=True):
        assert (size, best) == (point["n_rules"], pytest.approx(point["mse"]))
        assert best < mean
        assert spread > 0
        steps, errors = zip(*result.history[f"mse_{size}_rules"], strict=True)
        assert (steps[-1], errors[-1]) == (400, best)
        assert list(errors) == sorted(errors, reverse=True)
