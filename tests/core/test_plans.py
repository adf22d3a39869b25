import numpy as np
import pytest
from numpy.testing import assert_array_equal

from riskmill.core import plans
from riskmill.core.plans import Fork, Round


def sums(rounds, width):
    total = 0
    for number in range(rounds):
        units = [lambda part=part, total=total: total + part for part in range(width)]
        total = sum((yield Round(units, "Adding", number / rounds, (number + 1) / rounds)))
    return total


def forked(branches):
    return (yield Fork(branches, "Waiting"))


@pytest.mark.parametrize("threads", [1, 3])
def test_plans_side_by_side_give_what_they_give_alone(threads):
    shapes, progress = [(3, 2), (0, 1), (1, 4), (5, 3)], []
    together = plans.run(forked([sums(*shape) for shape in shapes]), threads, progress.append)
    assert together == [plans.run(sums(*shape)) for shape in shapes] == [7, 0, 6, 363]
    assert np.diff(progress).min() > 0
    assert progress[-1] == pytest.approx(1)


@pytest.mark.parametrize(("seconds", "widths"), [(0.5, [1]), (2, [2, 2, 2])])
def test_a_quick_plan_runs_as_one_unit(seconds, widths):
    seen = []

    def through_storage(current):
        seen.append(len(current.units))
        return [plans.unpack(plans.pack(unit())) for unit in current.units]

    assert plans.drive(plans.whole_if_quick(lambda: sums(3, 2), seconds), through_storage) == 7
    assert seen == widths


def test_outputs_survive_storage_bit_for_bit():
    array = np.random.default_rng(0).random((3, 4)).T[::2]
    back = plans.unpack(plans.pack({"array": array, "rest": [np.arange(2), 0.1, None, "高"]}))
    assert_array_equal(back["array"], array, strict=True)
    assert back["rest"][1:] == [0.1, None, "高"]
