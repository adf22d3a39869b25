import hashlib
import json
import subprocess

import psutil
import pytest
from servers import RISKMILL, Stack, answers, eventually, free_port

from riskmill.core import BRBRegressor, read_table

PARAMS = {"n_rules": [3, 6], "effort": 1.5}
JOB = {"target": "leak_size", "params": PARAMS, "validation": {"folds": 2}, "seed": 7}


@pytest.fixture(scope="module")
def in_process(leaks, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    options = [
        "--target=leak_size",
        "--param=n_rules=3..6",
        "--param=effort=1.5",
        "--folds=2",
        "--seed=7",
        f"--out={out}",
    ]
    subprocess.run([*RISKMILL, "run", "brb", leaks, *options], check=True)
    return {name: json.loads((out / f"{name}.json").read_text()) for name in ("result", "model")}


def test_the_estimator_gives_the_commands_model(leaks, in_process):
    rows = read_table(leaks)
    model = BRBRegressor(random_state=7, **PARAMS).fit(rows.iloc[:, :2], rows["leak_size"])
    assert model.rule_base_.model_dump(mode="json") == in_process["model"]["predictor"]
    metrics = in_process["result"]["metrics"]
    assert metrics["cv_rmse"] < metrics["baseline_cv_rmse"] / 4


@pytest.mark.parametrize("broker", ["Redis", "file transport"])
def test_a_job_from_upload_to_mlflow(broker, request, leaks, in_process, tmp_path):
    redis = broker == "Redis" and request.getfixturevalue("redis_server")
    with Stack(tmp_path, redis=redis, workers=2 if redis else 3) as stack:
        assert broker in stack.output().splitlines()[0]
        client = stack.client
        job = client.wait(client.submit("brb", client.upload(leaks)["id"], **JOB)["id"], 180)
        assert (job["state"], job["progress"]) == ("succeeded", 1)
        assert len(job["workers"]) > 1
        assert client.result(job["id"]) == in_process["result"]
        assert json.loads(client.download(job["id"], "model.json")) == in_process["model"]
        (leak,) = client.predict(job["id"], [{"pressure_difference": -0.007, "flow_difference": -5.5}])
        assert leak["prediction"] == pytest.approx(5, abs=0.6)

        run = stack.finished_run(job["id"])
        run_id, params = run["info"]["run_id"], {each["key"]: each["value"] for each in run["data"]["params"]}
        assert run["info"]["status"] == "FINISHED"
        assert (params["seed"], params["n_rules"]) == ("7", "[3, 6]")
        assert params["table_sha256"] == hashlib.sha256(leaks.read_bytes()).hexdigest()
        assert len(stack.mlflow("metrics/get-history", run_id=run_id, metric_key="islands_rmse")["metrics"]) > 2
        artefacts = {file["path"] for file in stack.mlflow("artifacts/list", run_id=run_id)["files"]}
        assert {"front.csv", "front.svg", "rules.csv", "model.json", "models"} <= artefacts
        assert not [name for name in (*artefacts, *(each["key"] for each in run["data"]["metrics"])) if "live" in name]
        experiment = stack.mlflow("experiments/get", experiment_id=run["info"]["experiment_id"])["experiment"]
        assert {"key": "mlflow.experimentKind", "value": "custom_model_development"} in experiment["tags"]
        started = stack.processes()
    assert stack.process.returncode == 0
    assert psutil.wait_procs(started, 5)[1] == []
    assert "restarted" not in stack.output()


def test_parts_that_die_are_restarted_and_the_job_goes_on(leaks, in_process, tmp_path):
    with Stack(tmp_path, RISKMILL_LEASE_SECONDS="3") as stack:
        job_id = stack.client.submit("brb", stack.client.upload(leaks)["id"], **JOB)["id"]
        eventually(lambda: stack.client.job(job_id)["progress"] > 0)
        for part in psutil.Process(stack.process.pid).children():
            part.kill()
        eventually(lambda: "web stopped" in stack.output() and answers(f"{stack.url}/healthz"))
        assert stack.client.wait(job_id, 120)["state"] == "succeeded"
        assert stack.client.result(job_id) == in_process["result"]
        assert stack.finished_run(job_id)["info"]["status"] == "FINISHED"
        started = stack.processes()
        stack.process.kill()
    assert psutil.wait_procs(started, 20)[1] == []


def test_a_taken_port_or_data_directory_is_explained(stack, tmp_path):
    def refusal(*options):
        ended = subprocess.run([*RISKMILL, "up", *options], capture_output=True, text=True, timeout=60)
        assert ended.returncode == 2
        return ended.stderr

    assert f"Port {stack.port} is already in use" in refusal(f"--port={stack.port}", f"--data-dir={tmp_path}")
    assert "Another riskmill is using" in refusal(f"--port={free_port()}", f"--data-dir={stack.folder}/data")


def test_submit_and_predict_from_the_command_line(stack, leaks, tmp_path):
    def riskmill(*arguments):
        return subprocess.run([*RISKMILL, *arguments], env=stack.environment, capture_output=True, text=True)

    done = riskmill("submit", "brb", leaks, "--target=leak_size", "--param=n_rules=3", "--folds=0", f"--out={tmp_path}")
    assert "3 rules predict leak_size" in done.stdout
    lines = riskmill("predict", tmp_path / "model.json", leaks).stdout.splitlines()
    assert (lines[0].split(",")[3], len(lines)) == ("prediction", 401)
    refused = riskmill("submit", "brb", leaks, "--target=leak")
    assert (refused.returncode, refused.stderr) == (2, "Error: There is no column 'leak'. Did you mean 'leak_size'?\n")
