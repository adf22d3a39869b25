from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from servers import eventually

from riskmill.tracking import outbox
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
    bench.leases.open_round(bench.leases.claim(job, "planner"), count, 0, progress_per_unit=1 / count)


def with_expired_leases(bench):
    return Leases(bench.store.engine, bench.leases.version, -1)


def test_the_migrations_build_the_schema(bench):
    with bench.store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_each_unit_is_claimed_once_and_one_worker_ends_the_round(bench, job):
    open_round(bench, job, 20)
    with ThreadPoolExecutor(6) as pool:
        claims = [claim for claim in pool.map(lambda n: bench.leases.claim(job, str(n)), range(30)) if claim]
        assert sorted(claim.position for claim in claims) == list(range(20))
        last = list(pool.map(lambda claim: bench.leases.complete(claim, bytes([claim.position]), 1), claims))
    assert last.count(True) == 1
    assert outputs(bench.store.engine, job, 0) == [bytes([position]) for position in range(20)]
    assert (bench.store.job(job).progress, bench.store.job(job).cpu_seconds) == (pytest.approx(1), 20)


def test_a_worker_that_wakes_after_its_lease_cannot_hand_in(bench, job):
    open_round(bench, job, 1)
    stale, fresh = with_expired_leases(bench).claim(job, "slow"), bench.leases.claim(job, "quick")
    with pytest.raises(LeaseLost):
        bench.leases.complete(stale, b"stale", 1)
    assert bench.leases.complete(fresh, b"fresh", 1)
    assert (outputs(bench.store.engine, job, 0), bench.store.job(job).cpu_seconds) == ([b"fresh"], 1)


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


def test_the_sweeper_replaces_a_lost_message_but_adds_nothing_to_a_backlog(bench, job, monkeypatch):
    monkeypatch.setattr("riskmill.workers.sweeper.QUIET_SECONDS", -1)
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


def test_a_head_start_is_made_up_to_other_jobs_and_never_to_its_own(bench, leaks, monkeypatch):
    def one_turn(job):
        turns = []

        def compute(claim, _):
            turns.append(claim.job_id)
            return Output(b""), 5

        Worker("worker", bench.leases, compute, lambda *_: None).work(job)
        return turns

    monkeypatch.setattr("riskmill.workers.worker.HEAD_START_SECONDS", 0)
    first, second = (bench.submit(leaks).json["id"] for _ in range(2))
    open_round(bench, first, 500)
    assert one_turn(first) == [first]
    open_round(bench, second, 500)
    assert one_turn(second)[:2] == [second, first]
