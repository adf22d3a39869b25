"""What is deleted is gone: from the store, from MLflow and from the disk."""

import json
import shutil
import sqlite3
import stat
import subprocess
import sys
import time
from contextlib import closing, suppress

import httpx
import numpy as np
import pandas as pd
import pytest
from benches import Bench
from servers import RISKMILL, Stack, eventually, needs

from riskmill.core.early_warning.examples import road_works
from riskmill.tracking import space
from riskmill.tracking.config import Config

SECRET = "confidential"


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A service whose experiments may be renamed and deleted, in a folder that a URL would misread."""
    folder = tmp_path_factory.mktemp("deleting") / "what? 100%20 #1"
    folder.mkdir()
    with Stack(folder) as running:
        yield running


@pytest.fixture
def secrets(tmp_path):
    table = road_works().assign(project=lambda table: f"{SECRET} " + table["project"])
    table.rename(columns={"materials": f"{SECRET} column"}).to_csv(tmp_path / f"{SECRET} file.csv", index=False)
    return tmp_path / f"{SECRET} file.csv"


def holders(folder):
    """Name the files in which the secret can be read."""
    found = set()
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if SECRET.encode() in path.read_bytes():
                found.add(path.name)
    return found


def post(stack, path, **fields):
    return stack.http.post(f"/mlflow/api/2.0/mlflow/{path}", json=fields)


def exists(stack, run):
    return stack.http.get(f"/mlflow/api/2.0/mlflow/runs/get?run_id={run['run_id']}").status_code != 404


def test_one_upload_is_one_table_whatever_its_readings(each_database, leaks):
    bench = each_database
    first, other = (bench.upload(leaks).json["id"] for _ in range(2))

    def reread(dataset, **corrections):
        return bench.http.post(f"/api/v1/datasets/{dataset}/reread", json=corrections).json["id"]

    second = reread(first, missing=["-999"])
    third = reread(second, missing=["9"])
    assert (reread(third), reread(third, missing=["-999"])) == (first, second)
    jobs = [bench.submit(leaks, dataset=dataset).json["id"] for dataset in (first, second, third, other)]
    assert bench.http.post(f"/jobs/{jobs[2]}/delete", data={"table": ""}).status_code == 303
    assert [job.id for job in bench.jobs()] == jobs[3:]
    statuses = [bench.http.get(f"/api/v1/datasets/{each}/file").status_code for each in (first, second, third, other)]
    assert statuses == [404, 404, 404, 200]


@pytest.mark.parametrize("meanwhile", ["nothing", "rename", "delete"])
def test_no_word_of_a_deleted_table_stays_whatever_was_done_to_the_experiment(own, secrets, meanwhile):
    client, data = own.client, own.folder / "data"
    reading = client.reread(client.upload(secrets)["id"], missing=["-999"])["id"]
    params = {"methods": ["early-warning"]}
    job = client.submit("compare", reading, name=f"{SECRET} job", target="quality_risk", params=params)
    run = own.finished_run(job["id"])["info"]
    experiment = {"experiment_id": run["experiment_id"]}
    assert {"mlflow.db", "result.json", "MLmodel"} < holders(data)
    if meanwhile == "rename":
        post(own, "experiments/update", new_name="renamed", **experiment).raise_for_status()
    if meanwhile == "delete":
        post(own, "experiments/delete", **experiment).raise_for_status()
        own.finished_run(client.example("spa")["id"])
        assert own.mlflow("experiments/get", **experiment)["experiment"]["lifecycle_stage"] == "deleted"

    client.delete_table(reading)
    eventually(lambda: not client.workers()["mlflow_backlog"])
    post(own, "experiments/restore", **experiment)
    assert not exists(own, run)
    eventually(lambda: not holders(data), 15)
    assert own.http.get(f"/api/v1/jobs/{job['id']}/result").status_code == 404


def test_the_data_is_private(own):
    data = own.folder / "data"
    run_id = own.finished_run(own.client.example("spa")["id"])["info"]["run_id"]
    assert [path for path in [data, *data.rglob("*")] if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert own.token not in "".join(path.read_text() for path in (data / "logs").iterdir())
    assert httpx.get(f"{own.url}/mlflow/api/2.0/mlflow/runs/get?run_id={run_id}").status_code == 401
    assert [path.name for path in own.folder.parent.iterdir()] == [own.folder.name]


def test_a_renamed_experiment_keeps_its_jobs_single_run(own):
    job_id = own.client.example("spa")["id"]
    run = own.finished_run(job_id)["info"]
    post(own, "experiments/update", experiment_id=run["experiment_id"], new_name="last year").raise_for_status()
    own.client.label(job_id, name="一月")
    eventually(lambda: own.mlflow("runs/get", run_id=run["run_id"])["run"]["info"]["run_name"] == "一月")
    assert own.client.job(job_id)["mlflow_run_id"] == run["run_id"]


def test_a_registered_model_survives_its_job(own, secrets):
    client, data = own.client, own.folder / "data"
    job = client.submit("early-warning", client.upload(secrets)["id"], target="quality_risk", name="风险 model")
    run = own.finished_run(job["id"])["info"]
    expected = [row["grade"] for row in client.predict(job["id"], pd.read_csv(secrets).to_dict("records"))]
    environment = own.environment | {"MLFLOW_TRACKING_URI": f"{own.url}/mlflow", "MLFLOW_TRACKING_TOKEN": own.token}

    def python(script):
        command = [sys.executable, "-c", f"import json, mlflow, pandas; client = mlflow.MlflowClient(); {script}"]
        ended = subprocess.run(command, cwd=secrets.parent, env=environment, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    source = f"runs:/{run['run_id']}/风险 model"
    client.register(job["id"], "kept")
    python(f"client.create_model_version('kept', {source!r}, {run['run_id']!r})")
    client.delete_table(job["dataset"])
    eventually(lambda: not exists(own, run))
    eventually(lambda: holders(data) == {"MLmodel", "model.json"}, 15)
    printed = python(
        f"rows = pandas.read_csv({secrets.name!r});"
        "models = [mlflow.pyfunc.load_model(f'models:/kept/{version}') for version in (1, 2)];"
        "print(json.dumps([model.predict(rows)['grade'].tolist() for model in models]));"
        "client.delete_registered_model('kept')"
    )
    assert json.loads(printed) == [expected, expected]
    assert holders(data) == set()


@pytest.mark.parametrize("field", ["artifact_location", "artifactLocation"])
def test_an_experiment_cannot_choose_where_files_go(own, field, tmp_path):
    own.finished_run(own.client.example("spa")["id"])
    for location in (str(tmp_path), tmp_path.as_uri(), "..", "mlflow-artifacts:/../.."):
        refusal = post(own, "experiments/create", name="elsewhere", **{field: location})
        assert (refusal.status_code, "own folder" in refusal.json()["message"]) == (400, True)
    assert post(own, "experiments/create", name=f"by {field}").status_code == 200


def test_a_location_stored_earlier_is_not_opened_either(own, tmp_path):
    own.finished_run(own.client.example("spa")["id"])
    experiment = post(own, "experiments/create", name="stored earlier").json()["experiment_id"]
    with closing(sqlite3.connect(own.folder / "data/mlflow/mlflow.db", timeout=30)) as connection, connection:
        connection.execute(
            "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", [str(tmp_path), experiment]
        )
    run_id = post(own, "runs/create", experiment_id=experiment).json()["run"]["info"]["run_id"]
    upload = own.http.post(f"/mlflow/ajax-api/2.0/mlflow/upload-artifact?run_uuid={run_id}&path=x.txt", content=b"x")
    assert (upload.status_code, "own folder" in upload.text) == (400, True)
    assert list(tmp_path.iterdir()) == []


def test_a_refused_submission_leaves_no_table_behind(own, secrets):
    command = [*RISKMILL, "submit", "brb", secrets, "--target=nothing"]
    assert subprocess.run(command, env=own.environment, capture_output=True).returncode == 2
    eventually(lambda: not holders(own.folder / "data"), 15)


def test_a_deletion_during_a_backup_is_quick_and_is_tidied_afterwards(bench, secrets):
    dataset = bench.upload(secrets).json["id"]
    with closing(sqlite3.connect(bench.config.database)) as reader:
        reader.executescript("BEGIN; SELECT count(*) FROM blobs")
        assert bench.http.delete(f"/api/v1/datasets/{dataset}").status_code == 204
        assert holders(bench.config.data_dir)
    space.tidy(bench.store.engine)
    assert holders(bench.config.data_dir) == set()


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=32m", "riskmill", disk]
    needs(shutil.which("mount") and not subprocess.run(mount, capture_output=True).returncode, "the right to mount")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with suppress(OSError), (disk / f"filler {time.time_ns()}").open("wb", buffering=0) as filler:
        while True:
            filler.write(bytes(4096))


@pytest.mark.parametrize("restart", [False, True])
def test_on_a_full_disk_deleting_works_and_gives_space_back(small_disk, leaks, tmp_path, restart):
    config, rng, tables = Config(data_dir=small_disk / "data", token="secret"), np.random.default_rng(0), []
    bench = Bench(config)
    job_id = bench.submit(leaks, params={"effort": 0.05}).json["id"]

    def upload():
        np.savetxt(tmp_path / "rows.csv", rng.random((50_000, 4)), "%.16f", ",", header="a,b,c,d", comments="")
        return bench.upload(tmp_path / "rows.csv")

    while (reply := upload()).status_code == 201:
        tables.append(reply.json["id"])
    assert (reply.status_code, "disk is full" in reply.json["detail"], len(tables) > 3) == (503, True, True)
    if restart:
        bench.store.engine.dispose()
    fill(small_disk)
    bench = Bench(config) if restart else bench
    assert restart or bench.http.get("/healthz").status_code == 503

    for table in tables:
        before = config.database.stat().st_size
        assert bench.http.delete(f"/api/v1/datasets/{table}").status_code == 204
        assert before - config.database.stat().st_size > 0.95 * (tmp_path / "rows.csv").stat().st_size
    assert bench.http.get("/healthz").status_code == 200
    last = upload().json["id"]
    assert bench.finish(job_id).state == "succeeded"
    fill(small_disk)
    assert bench.http.delete(f"/api/v1/jobs/{job_id}").status_code == 204
    fill(small_disk)
    assert bench.http.delete(f"/api/v1/datasets/{last}").status_code == 204
    bench.store.engine.dispose()


def test_a_store_that_cannot_shrink_is_rewritten_by_the_sweeper(bench, secrets):
    bench.upload(secrets)
    bench.store.engine.dispose()
    with closing(sqlite3.connect(bench.config.database)) as connection:
        connection.executescript("PRAGMA auto_vacuum=NONE; VACUUM; PRAGMA secure_delete=OFF")
        connection.executescript("DELETE FROM datasets; DELETE FROM blobs")
    assert holders(bench.config.data_dir)
    space.tidy(bench.store.engine)
    assert holders(bench.config.data_dir) == set()


def test_a_table_without_a_job_can_be_found_and_deleted(bench, secrets):
    job = bench.submit(secrets, target=f"{SECRET} column").json
    link = f"/tables/{job['dataset']}/delete"
    bench.store.delete_job(job["id"])
    assert link in bench.http.get("/tables").text
    assert bench.http.post(link).status_code == 303
    assert holders(bench.config.data_dir) == set()
