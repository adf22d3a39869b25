"""Every figure on a page or in a file belongs to the variant that it names."""

import html
import json
import re
import shlex
import subprocess
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest
from servers import RISKMILL, eventually

from riskmill.core import Model

JOBS = {
    "brb": {"params": {"effort": 0.2, "n_rules": [3, 5]}, "validation": {"folds": 3}},
    "compare": {"params": {"methods": ["brb"], "settings": {"brb": {"effort": 0.1}}}, "validation": {"folds": 3}},
}
VARIANTS = {"brb": {"n_rules_3", "n_rules_4", "n_rules_5"}, "compare": {"brb", "ridge", "forest", "boosting", "blend"}}


def assert_one_variant(bench, job_id, variant, query, rows):
    def get(name):
        reply = bench.http.get(f"/api/v1/jobs/{job_id}/{name}{query}")
        assert reply.status_code == 200
        return reply

    result, model = get("result").json, Model.parse(get("model.json").data)
    error, sheets = result["metrics"]["cv_rmse"], {sheet["key"]: sheet for sheet in result["tables"]}
    assert (result["variant"], variant["cv_rmse"], model.trust.cv_rmse) == (variant["id"], error, error)
    assert variant["id"] in (model.method, f"n_rules_{getattr(model.predictor, 'n_rules', 0)}")
    points = next(chart for chart in result["charts"] if chart["key"] == "predicted")["series"][0]
    assert np.sqrt(np.mean(np.subtract(points["x"], points["y"]) ** 2)) == pytest.approx(error)

    figures = ["prediction", "low", "high"]
    expected = model.predict(rows)[figures].to_numpy()
    listed = pd.DataFrame(sheets["rows"]["rows"], columns=sheets["rows"]["keys"]).sort_values("place")
    workbook = pd.read_excel(BytesIO(get("tables.xlsx").data), "rows", engine="openpyxl").sort_values("row")
    typed = bench.http.post(f"/api/v1/jobs/{job_id}/predict{query}", json={"rows": rows.to_dict("records")})
    for table in (listed, workbook, pd.read_csv(BytesIO(get("predictions.csv").data)), typed.json["predictions"]):
        assert pd.DataFrame(table)[figures].to_numpy() == pytest.approx(expected)
    what_if = bench.http.post(f"/jobs/{job_id}/what-if{query}", data={"cell.0": "-5", "cell.1": "0"}).text
    (row,) = model.explain(pd.DataFrame({"flow_difference": [-5], "pressure_difference": [0]}))
    assert f"between {row.low:.5g} and {row.high:.5g}" in what_if

    summary = openpyxl.load_workbook(BytesIO(get("tables.xlsx").data))["summary"]
    assert {("variant", variant["label"]), ("conclusion", result["verdict"])} <= set(summary.values)
    for text in (get("report.html").text, bench.http.get(f"/jobs/{job_id}{query}").text):
        assert f"· {variant['label']}<" in text
        assert all(sentence in html.unescape(text) for sentence in (*result["summary"], f"its RMSE ({error:.3g}) is"))
    if "rules" in sheets:
        assert len(sheets["rules_in_words"]["rows"]) == model.predictor.n_rules


@pytest.mark.parametrize("method", JOBS)
def test_any_variant_can_be_viewed_and_chosen(bench, leaks, method):
    job_id, rows = bench.finish(bench.submit(leaks, method=method, **JOBS[method]).json["id"]).id, pd.read_csv(leaks)
    url = f"/api/v1/jobs/{job_id}"
    own = bench.http.get(f"{url}/result").json
    assert (own["format"], {each["id"] for each in own["variants"]}) == (2, VARIANTS[method])
    assert len({each["cv_rmse"] for each in own["variants"]}) == len(VARIANTS[method])
    for variant in own["variants"]:
        assert_one_variant(bench, job_id, variant, f"?variant={variant['id']}", rows)
    other = next(each for each in own["variants"] if not each["default"])
    assert bench.http.patch(url, json={"variant": other["id"]}).json["variant"] == other["id"]
    assert_one_variant(bench, job_id, other, "", rows)
    assert bench.http.patch(url, json={"variant": None}).json["variant"] is None
    assert bench.http.get(f"{url}/result").json == own
    for refused in (bench.http.patch(url, json={"variant": "none"}), bench.http.get(f"{url}/report.html?variant=none")):
        assert (refused.status_code, "no variant 'none'" in refused.json["detail"]) == (422, True)


def test_a_size_selects_the_same_way_and_the_command_repeats_it(bench, leaks, tmp_path):
    job_id = bench.finish(bench.submit(leaks, **JOBS["brb"]).json["id"]).id
    url = f"/api/v1/jobs/{job_id}"
    size = 3 + (bench.http.get(f"{url}/result").json["metrics"]["n_rules"] == 3)
    asked = bench.http.get(f"{url}/result?n_rules={size}").json
    chosen = bench.http.patch(url, json={"size": size}).json
    assert (chosen["size"], chosen["variant"]) == (size, asked["variant"])
    assert bench.http.get(f"{url}/result?n_rules=3&variant=n_rules_4").status_code == 422
    command = html.unescape(re.search('<p class="command">(.*)</p>', bench.http.get(f"{url}/report.html").text)[1])
    options = [*shlex.split(command)[1:], "--json", f"--out={tmp_path}"]
    repeated = subprocess.run([*RISKMILL, *options], cwd=leaks.parent, capture_output=True, check=True)
    assert json.loads(repeated.stdout) | {"provenance": 0} == asked | {"provenance": 0}


@pytest.mark.parametrize("rows", [44, 66, 110])
def test_every_size_has_its_own_error_although_folds_have_fewer_rows(bench, leaks, tmp_path, rows):
    pd.read_csv(leaks).head(rows).to_csv(tmp_path / "few.csv", index=False)
    job = bench.finish(bench.submit(tmp_path / "few.csv", params={"effort": 0.05}, validation={"folds": 2}).json["id"])
    result = bench.service.result(job.id)
    assert all(each.cv_rmse > 0 for each in result.variants)
    assert {"n_rules": result.metrics["n_rules"], "cv_rmse": result.metrics["cv_rmse"]} in [
        {name: point[name] for name in ("n_rules", "cv_rmse")} for point in result.front
    ]


def test_the_mlflow_run_follows_the_choice_and_keeps_what_users_added(stack, leaks):
    client = stack.client
    job_id = client.submit("compare", client.upload(leaks)["id"], target="leak_size", **JOBS["compare"])["id"]
    info = stack.finished_run(job_id)["info"]
    run_id, api = info["run_id"], "/mlflow/api/2.0/mlflow"
    stack.http.post(f"{api}/runs/log-metric", json={"run_id": run_id, "key": "mine", "value": 1, "timestamp": 1})
    for variant in ("brb", "ridge"):
        client.label(job_id, variant=variant)
        eventually(lambda: not client.workers()["mlflow_backlog"])
        result, run = client.result(job_id), stack.mlflow("runs/get", run_id=run_id)["run"]
        metrics = {each["key"]: each["value"] for each in run["data"]["metrics"]}
        assert metrics.keys() == {*result["metrics"], *result["history"], "mine"}
        assert (metrics["cv_rmse"], run["info"]["status"]) == (result["metrics"]["cv_rmse"], "FINISHED")
        files = {file["path"] for file in stack.mlflow("artifacts/list", run_id=run_id)["files"]}
        assert ("rules.csv" in files) == (variant == "brb")
        assert stack.http.get(f"/mlflow/get-artifact?run_id={run_id}&path=result.json").json() == result
        search = {"experiment_ids": [info["experiment_id"]], "filter": f"source_run_id = '{run_id}'"}
        (logged,) = stack.http.post(f"{api}/logged-models/search", json=search).json()["models"]
        folder = logged["info"]["artifact_uri"].partition(":")[2]
        assert stack.http.get(f"{api}-artifacts/artifacts{folder}/data/model.json").json()["method"] == variant
