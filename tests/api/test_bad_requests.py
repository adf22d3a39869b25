"""Requests, settings and loads that must get a clear answer, and hold nothing else up."""

import sqlite3
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO

import pytest
from servers import RISKMILL, eventually

from riskmill.api import apart
from riskmill.api.web.lanes import MOST_WAITING
from riskmill.core import InputError, RiskmillError
from riskmill.tracking import database, health

DEEP = "[" * 5_000 + "]" * 5_000


def test_deep_json_in_any_field_is_refused(bench, leaks):
    reply = bench.upload(leaks, reading=DEEP)
    assert (reply.status_code, reply.json["field"], "nested" in reply.json["detail"]) == (422, "reading", True)
    form = {"go": "run", "role.2": "target", "params.settings": DEEP}
    assert bench.http.post(f"/tables/{bench.upload(leaks).json['id']}/job?method=compare", data=form).status_code == 422
    command = [*RISKMILL, "run", "brb", leaks, "--target=leak_size", f"--param=bounds={DEEP}"]
    assert subprocess.run(command, capture_output=True).returncode == 2


@pytest.mark.parametrize(
    "path", ["/jobs/%00", "/jobs/a%00/status", "/tables/%00", "/side-by-side?job=%00", "/api/v1/jobs/%00", "/jobs/%ff"]
)
def test_an_id_that_no_database_could_hold_is_not_found(each_database, path):
    assert each_database.http.get(path).status_code in (404, 422)


def test_a_reason_with_such_characters_is_stored(each_database, leaks):
    bench, job_id = each_database, each_database.submit(leaks).json["id"]
    bench.leases.fail(bench.leases.claim(job_id, "worker"), "a\0b\ud800")
    assert bench.store.job(job_id).error == "a\0b?"


def test_both_spellings_of_a_postgresql_url_connect(postgres):
    engine = database.connect(postgres.new_database().replace("postgresql:", "postgres:"))
    database.prepare(engine)
    engine.dispose()
    assert engine.name == "postgresql"


@pytest.mark.parametrize("url", ["mysql://me:hunter2@127.0.0.1/x", "hunter2", "postgresql://me:hunter2@127.0.0.1:x/y"])
def test_another_url_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="must look like") as refusal:
        database.connect(url)
    assert "hunter2" not in str(refusal.value)


def test_an_old_sqlite_is_named(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(RiskmillError, match=r"needs 3\.35"):
        database.connect(tmp_path / "riskmill.db")


def test_health_tells_a_stuck_lock_from_a_write_in_progress(bench, leaks, monkeypatch):
    bench.upload(leaks)
    with closing(sqlite3.connect(bench.config.database)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(health, "STUCK_SECONDS", 60)
        assert bench.http.get("/healthz").status_code == 200
        monkeypatch.setattr(health, "STUCK_SECONDS", 0.1)
        reply = bench.http.get("/healthz")
    assert (reply.status_code, "holds the database's lock" in reply.json["detail"]) == (503, True)
    assert bench.http.get("/healthz").status_code == 200


@pytest.mark.parametrize("each_database", ["postgresql"], indirect=True)
def test_a_read_only_database_is_not_healthy(each_database, leaks):
    bench, engine = each_database, each_database.store.engine
    with engine.begin() as connection:
        connection.exec_driver_sql(f"ALTER DATABASE {engine.url.database} SET default_transaction_read_only = on")
    engine.dispose()
    assert (bench.upload(leaks).status_code, bench.http.get("/healthz").status_code) == (503, 503)


def test_scoring_that_never_ends_leaves_pages_and_small_work_their_threads(bench, leaks, monkeypatch):
    job = bench.finish(bench.submit(leaks, method="pca-ann").json["id"])
    lane, release, scoring, statuses = bench.app.extensions["lanes"].bulky, threading.Event(), [], []

    def stuck(*_):
        scoring.append(True)
        release.wait()
        return b"", []

    def score():
        form = {"file": (BytesIO(leaks.read_bytes() * 20), "rows.csv")}
        client, token = bench.app.test_client(), {"Authorization": "Bearer secret"}
        statuses.append(client.post(f"/api/v1/jobs/{job.id}/score", data=form, headers=token).status_code)

    monkeypatch.setattr(apart, "score_file", stuck)
    with ThreadPoolExecutor(lane.threads + 3) as pool:
        try:
            for _ in range(lane.threads + 3):
                pool.submit(score)
            eventually(lambda: statuses == [429] * 3 and len(scoring) == lane.threads - MOST_WAITING)
            row = {"rows": [{"flow_difference": 0, "pressure_difference": 0}]}
            assert bench.http.post(f"/api/v1/jobs/{job.id}/predict", json=row).status_code == 200
            assert [bench.http.get(path).status_code for path in ("/healthz", f"/jobs/{job.id}")] == [200, 200]
            assert bench.submit(leaks).status_code == 202
        finally:
            release.set()
    assert statuses == [429] * 3 + [200] * lane.threads


def test_a_result_that_cannot_be_sent_ends_its_run_and_leaves_the_outbox(stack):
    job_id = stack.client.example("spa")["id"]
    run_id = stack.finished_run(job_id)["info"]["run_id"]
    stack.http.post("/mlflow/api/2.0/mlflow/runs/update", json={"run_id": run_id, "status": "RUNNING"})
    with closing(sqlite3.connect(stack.folder / "data/riskmill.db", timeout=30)) as connection, connection:
        connection.execute("UPDATE files SET content = ? WHERE job_id = ?", [b'{"metrics": {"a": null}}', job_id])
    stack.client.label(job_id, name="damaged")
    tags = {tag["key"]: tag["value"] for tag in stack.finished_run(job_id)["data"]["tags"]}
    assert "could not be logged" in tags["error"]
    eventually(lambda: not stack.client.workers()["mlflow_backlog"])
    stack.client.delete(job_id)
