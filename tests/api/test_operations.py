import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pandas as pd
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from schemathesis.specs.openapi import checks
from servers import RISKMILL, eventually

from riskmill.core.early_warning.examples import road_works
from riskmill.tracking import presence

QUICK = {"params": {"effort": 0.05, "n_rules": 3}, "validation": {"folds": 2}}


def test_an_idempotency_key_makes_one_job(each_database, leaks):
    bench = each_database
    request = {"method": "brb", "dataset": bench.upload(leaks).json["id"], "target": "leak_size"}

    def submit(fields):
        headers = {"Idempotency-Key": "k", "Authorization": "Bearer secret"}
        return bench.app.test_client().post("/api/v1/jobs", json=fields, headers=headers)

    with ThreadPoolExecutor(6) as pool:
        assert len({reply.json["id"] for reply in pool.map(submit, [request] * 6)}) == len(bench.jobs()) == 1
    assert "different job" in submit(request | {"seed": 1}).json["detail"]


@pytest.mark.parametrize(
    ("limit", "status", "words"),
    [
        ("max_active_jobs", 429, "waiting already"),
        ("max_job_seconds", 422, "CPU seconds"),
        ("max_job_megabytes", 422, "MB"),
    ],
)
def test_past_a_limit_a_job_is_refused(bench, leaks, limit, status, words):
    setattr(bench.config, limit, 0)
    reply = bench.submit(leaks)
    assert (reply.status_code, words in reply.json["detail"]) == (status, True)


def test_json_that_is_too_long_or_deep_is_refused(bench):
    def post(body):
        return bench.http.post("/api/v1/jobs", data=body, content_type="application/json")

    assert post(" " * 17 * 2**20).status_code == 413
    assert "nested more than 32" in post("[" * 100_000).json["detail"]
    assert "nested" not in post(json.dumps({"method": '\\"' + "[" * 99})).json["detail"]


def test_guessing_the_token_is_stopped_but_a_stale_client_is_not(bench):
    def status(token):
        return bench.app.test_client().get("/api/v1/jobs", headers={"Authorization": f"Bearer {token}"}).status_code

    assert {status("stale") for _ in range(30)} == {401}
    assert status("secret") == 200
    assert [status(guess) for guess in range(11)] == [401] * 9 + [429] * 2
    assert status("secret") == 429


def test_the_workers_endpoint_metrics_and_the_page_without_workers(bench, leaks):
    job_id = bench.submit(leaks).json["id"]
    assert "No worker is alive" in bench.http.get(f"/jobs/{job_id}/status").json["html"]
    assert bench.http.get("/api/v1/workers").json["units_waiting"] == 1
    presence.announce(bench.store.engine, ["here:1/1"], "worker", bench.leases.version, 30)
    bench.leases.claim(job_id, "here:1/1")
    bench.leases.note_progress(job_id)
    assert [(each["role"], each["job"]) for each in bench.http.get("/api/v1/workers").json["processes"]] == [
        ("worker", job_id)
    ]
    families = text_string_to_metric_families(bench.http.get("/metrics").text)
    samples = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert (
        samples["riskmill_jobs", "running"],
        samples["riskmill_units_running",],
        samples["riskmill_units_waiting",],
    ) == (1, 1, 0)


def test_a_small_job_overtakes_a_large_one(stack, leaks):
    client = stack.client
    large = client.submit(
        "brb", client.upload(leaks)["id"], target="leak_size", params={"connective": "or", "effort": 600}
    )["id"]
    eventually(lambda: client.job(large)["cpu_seconds"] > 4)
    before = sum(client.job(large)["workers"].values())
    assert client.wait(client.example("spa")["id"], 60)["state"] == "succeeded"
    assert sum(client.cancel(large) and client.job(large)["workers"].values()) - before <= 6
    eventually(lambda: not any(process["job"] for process in client.workers()["processes"]), 10)


def test_compare_is_a_parent_run_and_its_model_loads(stack, tmp_path):
    table, client = road_works(), stack.client
    table.to_csv(tmp_path / "t.csv", index=False)
    params = {"methods": ["early-warning"]}
    job = client.submit("compare", client.upload(tmp_path / "t.csv")["id"], target="quality_risk", params=params)
    parent = stack.finished_run(job["id"])
    run_id, experiment = parent["info"]["run_id"], parent["info"]["experiment_id"]
    search = {"experiment_ids": [experiment], "filter": f"tags.mlflow.parentRunId = '{run_id}'"}
    children = stack.http.post("/mlflow/api/2.0/mlflow/runs/search", json=search).json()["runs"]
    assert {child["info"]["run_name"] for child in children} == {
        "early-warning",
        "logistic",
        "forest",
        "boosting",
        "blend",
    }
    names = [{metric["key"] for metric in run["data"]["metrics"]} for run in (parent, *children)]
    assert all(names[0] > own == names[1] > {"cv_rmse", "cv_accuracy"} for own in names[1:])

    expected = pd.read_csv(BytesIO(client.score(job["id"], tmp_path / "t.csv")[0]))[["prediction", "grade"]].to_dict(
        "list"
    )
    environment = stack.environment | {
        "MLFLOW_TRACKING_URI": f"{stack.url}/mlflow",
        "MLFLOW_TRACKING_TOKEN": stack.token,
        "MLFLOW_ALLOW_PICKLE_DESERIALIZATION": "false",
    }
    model_id = parent["outputs"]["model_outputs"][0]["model_id"]
    script = (
        f"import json, mlflow, pandas; model = mlflow.pyfunc.load_model('runs:/{parent['info']['run_id']}/model');"
        f"assert mlflow.pyfunc.load_model('models:/{model_id}').metadata.model_uuid == model.metadata.model_uuid;"
        "assert model.metadata.signature.inputs.input_names()[0] == 'materials';"
        "print(json.dumps(model.predict(pandas.read_csv('t.csv'))[['prediction', 'grade']].to_dict('list')))"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert json.loads(loaded.stdout or "0") == expected, loaded.stderr


def test_the_command_line_reaches_what_the_pages_do(stack, tmp_path):
    def riskmill(*arguments):
        done = subprocess.run(
            [*RISKMILL, *arguments], env=stack.environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    first = riskmill("jobs", "example", "spa", "--detach").strip()
    assert "rows are graded" in riskmill("jobs", "fetch", first, "--charts=png")
    assert (tmp_path / "riskmill-out/charts/weights.png").read_bytes().startswith(b"\x89PNG")
    second = json.loads(riskmill("jobs", "rerun", first, "--param=weights=entropy", "--detach", "--json"))["id"]
    stack.client.wait(second)
    assert "entropy" in riskmill("jobs", "side-by-side", first, second)
    assert "一月" in riskmill("jobs", "label", first, "--name=一月") + riskmill("jobs")
    (row,) = json.loads(riskmill("predict", first, *(f"--cell=E{n}=85" for n in range(1, 13)), "--json"))
    assert row["grade"] == "V"
    assert "worker" in riskmill("workers")
    assert "Backed up" in riskmill("backup", "all.db", f"--data-dir={stack.folder}/data")
    assert "Restored" in riskmill("restore", "all.db", "--data-dir=restored")
    riskmill("jobs", "delete", second, "--yes")
    assert second not in [job["id"] for job in json.loads(riskmill("jobs", "--json"))]


def test_a_damaged_model_file_is_refused(bench, leaks):
    model = json.loads(
        bench.store.file(bench.finish(bench.submit(leaks, method="pca-ann").json["id"]).id, "model.json")
    )
    model["predictor"]["biases"].pop()
    for content in (json.dumps(model).encode(), b"{}", b"\xff"):
        form = {"model": (BytesIO(content), "model.json"), "file": (BytesIO(leaks.read_bytes()), "rows.csv")}
        assert "not a model.json" in bench.http.post("/api/v1/score", data=form).json["detail"]


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_no_request_gets_a_server_error_or_an_undocumented_reply(bench, leaks):
    job, token = bench.finish(bench.submit(leaks, **QUICK).json["id"]), {"Authorization": "Bearer secret"}
    document = schemathesis.openapi.from_wsgi("/openapi.json", bench.app, headers=token)
    wanted = [
        schemathesis.checks.not_a_server_error,
        checks.status_code_conformance,
        checks.content_type_conformance,
        checks.response_schema_conformance,
    ]
    operations = [each.ok() for each in document.get_all_operations()]
    assert len(operations) > 20

    for operation in operations:

        @given(operation.as_strategy(), st.integers(0, 3))
        @settings(max_examples=int(os.environ.get("FUZZ", 20)), suppress_health_check=list(HealthCheck))
        def fuzz(case, real):
            # Random ids would only ever find nothing, so most requests are pointed at a real table and job.
            if real and "id" in (case.path_parameters or {}) and case.method != "DELETE":
                case.path_parameters["id"] = job.dataset if "datasets" in case.path else job.id
            if real and isinstance(case.body, dict) and "dataset" in case.body:
                case.body |= {"dataset": job.dataset, "target": "leak_size", "indicators": None}
            case.call_and_validate(headers=token, checks=wanted)

        fuzz()
