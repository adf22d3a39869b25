"""An interruption that arrives during a kernel is never a failure, and never an output."""

import signal

import numpy as np
import pytest

from riskmill.core import plans
from riskmill.core.compare.contain import contained
from riskmill.core.early_warning import kmeans
from riskmill.core.plans import Round


@pytest.fixture(params=[KeyboardInterrupt, SystemExit])
def interruption(request):
    def interrupt(*_):
        raise request.param

    before = signal.signal(signal.SIGVTALRM, interrupt)
    yield request.param
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)


def interrupted_kernel():
    points = np.random.default_rng(0).random((4, 50_000))
    centres = points.T[:20].copy()
    kmeans.lloyd(points, centres, 1, 0.0)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    while True:
        kmeans.lloyd(points, centres, 50, 0.0)


def in_a_unit():
    yield Round([interrupted_kernel], "Clustering")


def between_rounds():
    yield Round([int], "Counting")
    interrupted_kernel()


@pytest.mark.parametrize("plan", [in_a_unit, between_rounds])
def test_a_run_raises_the_interruption_itself(plan, interruption):
    with pytest.raises(interruption):
        plans.run(plan())


@pytest.mark.parametrize("plan", [in_a_unit, between_rounds])
def test_a_comparison_does_not_contain_it(plan, interruption):
    with pytest.raises(interruption):
        plans.drive(contained(plan()), lambda current: [unit() for unit in current.units])


def test_any_other_system_error_is_a_failure():
    def broken():
        raise SystemError("broken") from ValueError()

    def plan():
        yield Round([broken], "Breaking")

    assert plans.run(contained(plan())).error == "SystemError: broken"
