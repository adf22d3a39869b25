"""The service's life, with children that are spawned as on macOS. `.ci/windows` runs this under Wine."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from jobs import run
from servers import Stack, eventually

SPAWN = """
import multiprocessing
spawn = multiprocessing.get_context('spawn')
multiprocessing.get_context = lambda _=None: spawn
"""
JOB = {"target": "leak_size", "params": {"effort": 3}, "validation": {"folds": 3}}


def processes_of(stack):
    """Wine starts its desktop as a child of the first program that needs one."""
    processes = []
    for process in stack.processes():
        with suppress(psutil.NoSuchProcess):
            if "/desktop" not in process.cmdline():
                processes.append(process)
    return processes


def running(processes):
    def is_running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(is_running, processes))


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("任何 系统")
    (folder / "sitecustomize.py").write_text(SPAWN)
    with Stack(folder, PYTHONPATH=str(folder)) as service:
        yield service


def test_a_job_that_is_stopped_midway_resumes_and_nothing_is_left_running(stack, leaks):
    job_id = stack.client.submit("brb", stack.client.upload(leaks)["id"], **JOB)["id"]
    eventually(lambda: stack.client.job(job_id)["progress"] > 0.1, 300)
    assert stack.client.job(job_id)["state"] == "running"
    processes = processes_of(stack)
    assert any("spawn_main" in " ".join(process.cmdline()) for process in processes)
    temporary = stack.part("sweeper").environ()["TMPDIR"]
    stack.disconnect()
    for process in filter(None, [stack.part("up"), stack.process]):  # On Windows, the second is its launcher.
        with suppress(psutil.NoSuchProcess):
            process.kill()
    stack.process.wait()
    psutil.wait_procs(processes, 20)
    assert [process.cmdline() for process in running(processes)] == []

    stack.__enter__()
    assert not Path(temporary).exists()
    assert stack.client.wait(job_id, 300)["state"] == "succeeded"
    assert stack.client.result(job_id) == run("brb", leaks, **JOB).result.model_dump(mode="json")
    assert stack.finished_run(job_id)["info"]["status"] == "FINISHED"


def test_the_service_ends_with_the_launcher_that_started_it(tmp_path):
    """It is started as by nohup, so the closing of its terminal does not end it."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as launcher:
        own = Stack(tmp_path, workers=1, RISKMILL_LAUNCHER=str(launcher.pid))
        own.command[:0] = ["nohup"] if os.name == "posix" else []
        with own:
            processes = processes_of(own)
            if os.name == "posix":
                own.process.send_signal(signal.SIGHUP)
                with pytest.raises(subprocess.TimeoutExpired):
                    own.process.wait(2)
                assert own.http.get("/healthz").is_success
            launcher.kill()
            assert own.process.wait(30) == 0
    eventually(lambda: not running(processes), 20)


def test_mlflows_port_needs_its_own_token_and_outlives_its_process(stack):
    def status(path, **options):
        return httpx.get(f"{url}/mlflow/{path}", trust_env=False, timeout=90, **options).status_code

    eventually(lambda: stack.http.get("/mlflow/health").is_success)
    url = stack.part("mlflow").environ()["RISKMILL_MLFLOW_URL"]
    search = "api/2.0/mlflow/experiments/search?max_results=1"
    assert [status(""), status(search), status(search, auth=("riskmill", "none"))] == [401] * 3
    stack.part("mlflow").kill()
    eventually(lambda: stack.http.get(f"/mlflow/{search}").is_success)
    assert status(search) == 401
