from types import SimpleNamespace

import pytest

from riskmill.core import plans
from riskmill.core.plans import Fork, Round
from riskmill.workers.replay import MOST_KEPT, MOST_MEGABYTES, Replay, Replays
from riskmill.workers.source import Source
from riskmill.workers.steps import Steps
from riskmill.workers.worker import Worker


def sums(rounds, width):
    total = 1
    for number in range(rounds):
        units = [lambda part=part, total=total: total + part for part in range(width)]
        total = sum((yield Round(units, f"round {number}", number / rounds, (number + 1) / rounds)))
    return total


def tree():
    def inner():
        return sum((yield Fork([sums(2, 2), sums(0, 1)], "inner")))

    first = yield from plans.within(sums(1, 2), 0, 0.2)
    results = yield Fork([sums(3, 2), inner(), sums(5, 3)], "outer", 0.2, 0.8, as_data=[2])
    last = yield from plans.within(sums(1, 3), 0.8, 1)
    return SimpleNamespace(files=lambda: {"numbers": repr([first, results, last]).encode()})


class TreeSteps(Steps):
    """Takes every job's plan to be the tree, and notes the branches that it reads."""

    def __init__(self, bench):
        super().__init__(Source(bench.store.engine))
        self.read = []

    def _replay(self, job_id):
        return Replay(
            tree(), 1, lambda branch, rounds: self.read.append(branch) or self.source.outputs(job_id, branch, rounds)
        )


def test_branches_advance_alone_and_are_rebuilt_only_where_they_are_needed(each_database, leaks):
    bench, job_id = each_database, each_database.submit(leaks).json["id"]
    reads, progress = {}, []

    def compute(claim, _):
        steps = TreeSteps(bench)
        step = steps.take(claim)
        reads[claim.branch, claim.round, claim.position] = set(steps.read)
        progress.append(bench.store.job(job_id).progress)
        return step

    Worker("one", bench.leases, compute, lambda *_: None).work(job_id)
    assert bench.store.files(job_id) == plans.run(tree()).files()
    order = [branch for branch, _, _ in reads]
    assert order.index("/1.2") > len(order) - 1 - order[::-1].index("/1.0")
    assert reads["/1.2", 4, 0] == {"", "/1.2"}
    assert reads["", 2, 0] == {"", "/1.0", "/1.1", "/1.1/0.0"}
    assert progress == sorted(progress)
    assert progress[-1] == pytest.approx(0.8)


def replays(megabytes=lambda job_id: 1):
    return Replays(lambda job_id: SimpleNamespace(megabytes=megabytes(job_id)))


def test_the_job_used_longest_ago_is_dropped():
    kept = replays()
    first = {job_id: kept.of(job_id) for job_id in [*range(MOST_KEPT), 0, MOST_KEPT]}
    assert [kept.of(job_id) is first[job_id] for job_id in (0, 2, MOST_KEPT, 1)] == [True, True, True, False]


def test_a_job_too_large_for_company_is_kept_alone():
    kept = replays(lambda job_id: 2 * MOST_MEGABYTES if job_id == "large" else 1)
    first = {job_id: kept.of(job_id) for job_id in ("small", "large")}
    assert [kept.of(job_id) is first[job_id] for job_id in ("large", "small", "large")] == [True, False, False]
