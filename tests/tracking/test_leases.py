from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from servers import eventually

from riskmill.tracking import outbox, presence
from riskmill.tracking.leases import MOST_ATTEMPTS, LeaseLost, Leases, outputs
from riskmill.tracking.schema import metadata
from riskmill.workers.steps import Output
from riskmill.workers.sweeper import sweep
from riskmill.workers.worker import Worker


@pytest.fixture
def bench(each_database):
    return each_database


@pytest.fixture
def job(bench, leaks):
    return bench.submit(leaks).json["id"]


def open_round(bench, job, count):
    bench.leases.open_round(bench.leases.claim(job, "planner"), count, 1 / count, 0)


def with_expired_leases(bench):
    return Leases(bench.store.engine, bench.leases.version, -1)


def test_the_migrations_build_the_schema(bench):
    with bench.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_each_unit_is_claimed_once_and_the_next_round_waits_for_them_all(bench, job):
    open_round(bench, job, 20)
    with ThreadPoolExecutor(6) as pool:
        claims = [claim for claim in pool.map(lambda n: bench.leases.claim(job, str(n)), range(30)) if claim]
        assert sorted(claim.position for claim in claims) == list(range(20))
        list(pool.map(lambda claim: bench.leases.complete(claim, bytes([claim.position]), 1), claims[1:]))
        assert bench.leases.claim(job, "early") is None
        bench.leases.complete(claims[0], bytes([claims[0].position]), 1)
        (planning,) = filter(None, pool.map(lambda n: bench.leases.claim(job, str(n)), range(6)))
    assert (planning.round, planning.planning) == (1, True)
    assert outputs(bench.store.engine, job, "", 0) == [bytes([position]) for position in range(20)]
    bench.leases.note_progress(job)
    assert (bench.store.job(job).progress, bench.store.job(job).cpu_seconds) == (pytest.approx(1), 20)


def test_a_worker_that_wakes_after_its_lease_cannot_hand_in(bench, job):
    open_round(bench, job, 1)
    stale, fresh = with_expired_leases(bench).claim(job, "slow"), bench.leases.claim(job, "quick")
    with pytest.raises(LeaseLost):
        bench.leases.complete(stale, b"stale", 1)
    bench.leases.complete(fresh, b"fresh", 1)
    assert outputs(bench.store.engine, job, "", 0) == [b"fresh"]
    assert bench.service.cancel(job).cpu_seconds == 1


def test_a_renewed_lease_keeps_the_unit(bench, job):
    bench.leases.renew(with_expired_leases(bench).claim(job, "slow"))
    assert bench.leases.claim(job, "other") is None


def test_a_unit_that_keeps_killing_its_worker_fails_its_job(bench, job):
    claims = [with_expired_leases(bench).claim(job, "doomed") for _ in range(MOST_ATTEMPTS + 1)]
    assert [bool(claim) for claim in claims] == [True] * MOST_ATTEMPTS + [False]
    assert bench.store.job(job).state == "failed"
    assert "stopped its worker 5 times" in bench.store.job(job).error


def test_a_cancelled_job_never_changes(bench, job):
    claim = bench.leases.claim(job, "worker")
    cancelled = bench.service.cancel(job)
    with pytest.raises(LeaseLost):
        bench.leases.succeed(claim, {"result.json": b"{}"}, 1)
    assert bench.leases.claim(job, "worker") is None
    assert bench.service.cancel(job) == cancelled
    assert cancelled.state == "cancelled"


def test_another_version_leaves_a_job_alone_until_it_is_restarted(bench, job):
    open_round(bench, job, 2)
    newer = Leases(bench.store.engine, "newer", 30)
    assert newer.claim(job, "worker") is None
    assert newer.restart_other_versions() == [job]
    assert bench.leases.claim(job, "worker") is None
    assert newer.claim(job, "worker").planning


def test_the_sweeper_replaces_a_lost_message_but_adds_nothing_to_a_backlog(bench, job):
    presence.announce(bench.store.engine, ["one", "two"], "worker", bench.leases.version, 60)
    sweep(bench.leases, bench.broker)
    assert bench.broker.length() == 1
    bench.broker.app.control.purge()
    assert bench.broker.length() == 0
    sweep(bench.leases, bench.broker)
    assert bench.broker.length() == 1


def test_the_outbox_keeps_a_change_made_during_delivery(bench, job):
    sent = []
    assert outbox.deliver_next(bench.store.engine, bench.store.cancel)
    assert outbox.deliver_next(bench.store.engine, sent.append)
    assert not outbox.deliver_next(bench.store.engine, sent.append)
    assert sent == [job]


def test_the_outbox_tries_again_after_a_failure(bench, job):
    sent = []
    with pytest.raises(ZeroDivisionError):
        outbox.deliver_next(bench.store.engine, lambda _: 1 / 0)
    eventually(lambda: outbox.deliver_next(bench.store.engine, sent.append), 5)
    assert sent == [job]


def turns_of(bench, start, count, seconds):
    """Return the jobs of a worker's first units."""
    turns = []

    def compute(claim, _):
        turns.append(claim.job_id)
        if len(turns) == count:
            worker.stopping.set()
        return Output(b""), seconds

    worker = Worker("worker", bench.leases, compute, lambda *_: None)
    worker.work(start)
    return turns


def large_jobs(bench, leaks, count):
    ids = [bench.submit(leaks).json["id"] for _ in range(count)]
    for job in ids:
        open_round(bench, job, 50)
        bench.leases.complete(bench.leases.claim(job, "earlier"), b"", 5)
        bench.leases.note_progress(job)
    return ids


def test_a_head_start_is_made_up_to_other_jobs(bench, leaks, monkeypatch):
    (large,), small = large_jobs(bench, leaks, 1), bench.submit(leaks).json["id"]
    open_round(bench, small, 50)
    assert turns_of(bench, large, 6, 0) == [large, *[small] * 5]
    monkeypatch.setattr("riskmill.workers.worker.HEAD_START_SECONDS", 1e-6)
    assert turns_of(bench, small, 3, 0) == [small, small, large]


def test_a_new_job_gets_the_next_turn(bench, leaks):
    (large,), new = large_jobs(bench, leaks, 1), bench.submit(leaks).json["id"]
    assert turns_of(bench, large, 2, 1) == [large, new]


def test_one_worker_alternates_between_large_jobs_and_each_of_many_stays_with_its_own(bench, leaks):
    first, second = large_jobs(bench, leaks, 2)
    assert turns_of(bench, first, 4, 1) == [first, second, first, second]
    for job in (first, second):
        bench.leases.claim(job, "another")
    assert turns_of(bench, first, 3, 1) == [first] * 3
    bench.leases.claim(first, "a third")
    assert turns_of(bench, first, 3, 1) == [first, second, second]
