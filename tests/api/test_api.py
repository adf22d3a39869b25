import io
import re

import openpyxl
import pandas as pd
import pytest

from riskmill.core import Model

QUICK = {"params": {"preset": "paper", "runs": 1, "generations": 40, "n_rules": [3, 4]}}


@pytest.fixture
def done(bench, leaks):
    job = bench.finish(bench.submit(leaks, **QUICK).json["id"])
    assert job.state == "succeeded"
    return f"/api/v1/jobs/{job.id}"


def problem(reply, status):
    assert (reply.status_code, reply.mimetype) == (status, "application/problem+json")
    assert reply.json["status"] == status
    return reply.json["detail"]


@pytest.mark.parametrize(
    ("fields", "field", "words"),
    [
        ({"target": None}, "target", "needs a target"),
        ({"target": "leak"}, "target", "Did you mean 'leak_size'"),
        ({"method": "bbr"}, "method", "no method 'bbr'"),
        ({"params": {"n_rule": 3}}, "params.n_rule", "Did you mean 'n_rules'"),
        ({"params": {"n_rules": [8, 3]}}, "params.n_rules", "rising range"),
        ({"params": {"bounds": {"x": [0, 1]}}}, "params.bounds", "no indicator 'x'"),
        ({"indicators": ["leak_size"]}, "indicators", "is the target"),
        ({"directions": "up"}, "directions", "not a direction"),
        ({"validation": {"folds": 1}}, "validation.folds", "Use 2 or more"),
        ({"sed": 1}, "sed", "no such field"),
    ],
)
def test_a_bad_job_is_refused_at_submission(bench, leaks, fields, field, words):
    reply = bench.submit(leaks, **fields)
    assert words in problem(reply, 422)
    assert reply.json["field"] == field
    assert bench.http.get("/api/v1/jobs").json == {"jobs": [], "total": 0}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("a,leak_size\n1,2\n3,4\n", "Too few rows: 2"),
        ("a,leak_size\n1,2\n3,4\nfive,6\n7,8\n9,1\n2,3\n", "Column 'a', row 4: 'five' is not a number"),
    ],
)
def test_a_bad_table_is_refused_at_submission(bench, tmp_path, content, words):
    (tmp_path / "bad.csv").write_text(content)
    assert words in problem(bench.submit(tmp_path / "bad.csv"), 422)


def test_what_is_not_there_yet_or_at_all(bench, leaks):
    assert "queued" in problem(bench.http.get(f"/api/v1/jobs/{bench.submit(leaks).json['id']}/result"), 409)
    assert "no job 'nothing'" in problem(bench.http.get("/api/v1/jobs/nothing"), 404)
    assert "JSON object" in problem(bench.http.post("/api/v1/jobs", data="{"), 422)


def test_each_point_of_the_front_is_a_model_with_its_own_error(bench, done, leaks):
    rows = pd.read_csv(leaks)
    for point in bench.http.get(f"{done}/result").json["front"]:
        choice = f"?n_rules={point['n_rules']}"
        model = Model(**bench.http.get(f"{done}/model.json{choice}").json)
        assert (model.predictor.n_rules, model.trust.cv_rmse) == (point["n_rules"], point["cv_rmse"])
        reply = bench.http.post(f"{done}/predict{choice}", json={"rows": rows.to_dict("records")})
        predicted = pd.DataFrame(reply.json["predictions"])["prediction"]
        assert ((predicted - rows["leak_size"]) ** 2).mean() == pytest.approx(point["mse"])
    assert "Choose from '3', '4'" in problem(bench.http.get(f"{done}/model.json?n_rules=9"), 422)


def test_doubtful_rows_are_flagged_and_bad_ones_named(bench, done):
    def predict(*rows):
        return bench.http.post(f"{done}/predict", json={"rows": rows})

    far, gap = predict({"flow_difference": -70, "pressure_difference": 0}, {"flow_difference": 0}).json["predictions"]
    assert far["flags"] == ["flow_difference is outside the training range"]
    assert gap["flags"] == ["pressure_difference is missing"]
    assert gap["low"] < gap["prediction"] < gap["high"]
    assert "'pressure_difference'" in problem(predict({"flow_difference": 0}), 422)
    assert "row 1: 'x' is not a number" in problem(predict({"flow_difference": "x", "pressure_difference": 0}), 422)


def test_an_earlier_file_that_is_only_text_is_refused(bench, done, leaks):
    form = {"file": (io.BytesIO(leaks.read_bytes()), "now.csv"), "previous": "before.csv"}
    assert "as an upload" in problem(bench.http.post(f"{done}/review", data=form), 422)


def test_downloads(bench, done):
    assert "Pareto front" in bench.http.get(f"{done}/report.html").text
    book = openpyxl.load_workbook(io.BytesIO(bench.http.get(f"{done}/tables.xlsx").data))
    assert {"summary", "front", "rules", "rows"} <= set(book.sheetnames)
    assert len(pd.read_csv(io.BytesIO(bench.http.get(f"{done}/predictions.csv").data))["prediction"]) == 400


def test_short_rules_are_shown_once_and_before_the_charts(bench, leaks):
    job = bench.finish(bench.submit(leaks, params={"effort": 0.05, "n_rules": 3}, validation={"folds": 0}).json["id"])
    for url in (f"/jobs/{job.id}", f"/api/v1/jobs/{job.id}/report.html"):
        before, _, after = bench.http.get(url).text.partition("<figure")
        assert after
        assert [part.count("the strongest first</") for part in (before, after)] == [1, 0]


def test_an_error_in_a_unit_fails_the_job_with_its_reason(bench, leaks, monkeypatch):
    monkeypatch.setattr("riskmill.core.brb.paper.evolve", lambda *_: 1 / 0)
    job = bench.finish(bench.submit(leaks, **QUICK).json["id"])
    assert (job.state, job.error) == ("failed", "ZeroDivisionError: division by zero")


def test_the_openapi_document_is_whole_and_has_the_settings(bench):
    reply = bench.http.get("/openapi.json")
    assert set(re.findall(r'"\$ref":"#/([^"]+)"', reply.text)) <= {
        f"components/schemas/{name}" for name in reply.json["components"]["schemas"]
    }
    assert "The rule counts to try" in reply.text
    assert "/api/v1/jobs/{id}/predict" in reply.json["paths"]


def test_a_reading_is_corrected_and_the_original_kept(bench, tmp_path):
    path = tmp_path / "风险.csv"
    path.write_bytes("深度;土质\n1,5;软\n-999;硬\n3;软\n".encode("gbk"))
    first = bench.upload(path, reading='{"missing": [-999]}').json
    assert (first["rows"], first["head"][:2]) == (3, [[1.5, "软"], [None, "硬"]])
    assert [column["kind"] for column in first["columns"]] == ["number", "category"]
    second = bench.http.post(f"/api/v1/datasets/{first['id']}/reread", json={"grades": {"土质": ["硬", "软"]}}).json
    assert second["columns"][1]["kind"] == "grade"
    assert bench.http.get(f"/api/v1/datasets/{first['id']}").json == first
    assert bench.http.get(f"/api/v1/datasets/{second['id']}/file").data == path.read_bytes()


def test_rows_without_a_target_are_scored_and_gaps_flagged(bench, tmp_path):
    rows = [f"P{n},{n % 7 if n != 3 else '—'},{'低中高'[n % 3]},{n % 7 + n % 3}" for n in range(20)]
    (tmp_path / "t.csv").write_text("\n".join(["name,x,level,y", *rows, "new,6,高,？"]))
    job = bench.finish(bench.submit(tmp_path / "t.csv", target="y", **QUICK).json["id"])
    sheets = {sheet.key: sheet for sheet in bench.service.result(job.id).tables}
    assert [row[:3] for row in sheets["scored"].rows] == [[22, 1, "new"]]
    assert len(sheets["rows"].rows) == 20
    flags = sheets["rows"].columns.index("flags")
    assert [(row[2], row[flags]) for row in sheets["rows"].rows if row[flags]] == [("P3", "x is missing")]
