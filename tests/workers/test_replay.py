from types import SimpleNamespace

import pytest
import sqlalchemy as sa

from riskmill.core import plans
from riskmill.core.plans import Fork, Loop, Round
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


def looped(rounds, width):
    def round_of(number, total):
        return Round([lambda part=part: total + number * part for part in range(width)], f"round {number}")

    total = yield from plans.within(sums(1, 1), 0, 0.2)
    total = yield Loop(rounds, total, round_of, lambda total, outputs: sum(outputs) - total, 0.2, 0.9)
    (doubled,) = yield Round([lambda: 2 * total], "last", 0.9)
    return SimpleNamespace(files=lambda: {"total": b"%d" % doubled})


def tree():
    def inner():
        return sum((yield Fork([sums(2, 2), sums(0, 1)], "inner")))

    first = yield from plans.within(sums(1, 2), 0, 0.2)
    results = yield Fork([sums(3, 2), inner(), sums(5, 3)], "outer", 0.2, 0.8, as_data=[2])
    last = yield from plans.within(sums(1, 3), 0.8, 1)
    return SimpleNamespace(files=lambda: {"numbers": repr([first, results, last]).encode()})


class Noting(Steps):
    """Takes every job to have this plan, and notes what it reads as (kind, branch, round)."""

    def __init__(self, bench, plan):
        super().__init__(Source(bench.store.engine))
        self.plan, self.read = plan, []

    def _replay(self, job_id):
        def noting(kind):
            return lambda job_id, *place: self.read.append((kind, *place)) or self.source.answer(kind, job_id, *place)

        return Replay(job_id, self.plan, 1, SimpleNamespace(outputs=noting("outputs"), state=noting("state")))


def by_new_workers(bench, job_id, make_plan):
    """Give each step to a worker that knows nothing yet. Return what each read, and the progress before it."""
    reads, progress = {}, []

    def compute(claim, _):
        steps = Noting(bench, make_plan())
        step = steps.take(claim)
        reads[claim.branch, claim.round, claim.position] = steps.read
        progress.append(bench.store.job(job_id).progress)
        return step

    Worker("one", bench.leases, compute, lambda *_: None).work(job_id)
    assert bench.store.files(job_id) == plans.run(make_plan()).files()
    assert progress == sorted(progress)
    return reads, progress


def test_a_unit_of_a_loop_reads_the_latest_state_and_none_of_its_earlier_rounds(each_database, leaks):
    job_id = each_database.submit(leaks).json["id"]
    reads, progress = by_new_workers(each_database, job_id, lambda: looped(4, 3))
    assert each_database.store.files(job_id) == {"total": b"98"}  # 1, then 2t + 3n for n from 0 to 3, doubled.
    assert reads["", 4, 2] == [("outputs", "", 0), ("state", "", 4)]
    assert reads["", 5, 0] == [("outputs", "", 0), ("state", "", 4), ("outputs", "", 4)]
    assert progress[-1] == pytest.approx(0.9)


def test_a_machine_fetches_a_round_once(each_database, leaks):
    bench, job_id = each_database, each_database.submit(leaks).json["id"]
    bench.leases.open_round(bench.leases.claim(job_id, "one"), 1, 1, 0, b"state")
    bench.leases.complete(bench.leases.claim(job_id, "one"), b"output", 0)
    source, statements = Source(bench.store.engine), []
    sa.event.listen(source.engine, "before_cursor_execute", lambda *call: statements.append(call))
    for _ in range(3):
        assert (source.state(job_id, "", 0), source.outputs(job_id, "", 0)) == (b"state", [b"output"])
    assert len(statements) == 2


def test_branches_advance_alone_and_are_rebuilt_only_where_they_are_needed(each_database, leaks):
    reads, progress = by_new_workers(each_database, each_database.submit(leaks).json["id"], tree)
    reads = {step: {branch for _, branch, _ in read} for step, read in reads.items()}
    order = [branch for branch, _, _ in reads]
    assert order.index("/1.2") > len(order) - 1 - order[::-1].index("/1.0")
    assert reads["/1.2", 4, 0] == {"", "/1.2"}
    assert reads["", 2, 0] == {"", "/1.0", "/1.1", "/1.1/0.0"}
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
