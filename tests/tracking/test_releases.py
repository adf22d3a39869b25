"""What each release stored opens whole, and gives the predictions that it gave then."""

import json
import zipfile
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from benches import Bench
from jobs import as_then

from riskmill.core import Model
from riskmill.core.tables import read_file
from riskmill.tracking import backup, database
from riskmill.tracking.config import Config

ARCHIVES = sorted(Path(__file__).parents[1].glob("releases/*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def release(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path / "release")
    return tmp_path / "release"


def jobs_of(release):
    return json.loads((release / "jobs.json").read_text())


def assert_holds(now, then):
    """All that was stored is still there, beside what later formats add."""
    if isinstance(then, dict):
        for name in then.keys() - {"selects_size", "notices"}:
            assert_holds(now[name], then[name])
        assert set(then.get("notices", ())) <= set(now.get("notices", ()))
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def assert_same_answers(now, then):
    """Graded rows no longer show an interval that has no width."""
    now, then = pd.read_csv(now), pd.read_csv(then)
    if {"grade", "low"} <= set(then):
        then.loc[(then["high"] - then["low"]).abs() < 1e-9, ["low", "high"]] = None
    pd.testing.assert_frame_equal(*as_then(now, then), check_dtype=False, rtol=1e-9, atol=1e-12)


@pytest.fixture(params=["store", "backup", "backup of the store", "backup into PostgreSQL"])
def opened(request, release, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if "PostgreSQL" in request.param else None
    config = Config(
        data_dir=release if request.param == "store" else tmp_path / "new", token="secret", database_url=url
    )
    if request.param == "backup of the store":
        (release / "backup.db").unlink()
        before, old = (release / "riskmill.db").read_bytes(), database.connect(release / "riskmill.db")
        backup.back_up(old, release / "backup.db")
        old.dispose()
        assert (release / "riskmill.db").read_bytes() == before
    bench = Bench(config)
    if request.param != "store":
        assert backup.restore(bench.store.engine, release / "backup.db") == len(jobs_of(release))
    yield bench
    bench.store.engine.dispose()


def test_a_store_or_backup_opens_whole(opened, release):
    for name, then in jobs_of(release).items():
        url = f"/api/v1/jobs/{then['id']}"
        now = opened.http.get(url).json
        assert [now[key] for key in ("name", "size", "spec", "dataset")] == [
            then[key] for key in ("name", "size", "spec", "dataset")
        ]
        if name == "unfinished":
            opened.leases.restart_other_versions()
            ended = opened.finish(then["id"])
            assert (ended.state, ended.error) == ("succeeded", None)
            continue
        assert (now["state"], now["workers"]) == (then["state"], then["workers"])
        assert opened.http.get(f"/jobs/{then['id']}").status_code == 200
        if then["state"] == "succeeded":
            variants = opened.http.get(f"{url}/result").json["variants"]
            (own,) = (each["id"] for each in variants if each["default"])
            result = opened.http.get(f"{url}/result?variant={own}").json
            assert_holds(result, json.loads((release / name / "result").read_text()))
            predictions = BytesIO(opened.http.get(f"{url}/predictions.csv").data)
            assert_same_answers(predictions, release / name / "predictions.csv")


def test_each_point_of_an_old_front_is_a_variant_with_its_own_figures(opened, release):
    job_id = jobs_of(release)["brb"]["id"]
    url, then = f"/api/v1/jobs/{job_id}", json.loads((release / "brb/result").read_text())
    served = opened.http.get(f"{url}/result").json
    assert (served["format"], served["variant"], len(served["variants"])) == (2, "n_rules_3", 3)
    for point in (point for point in then["front"] if point["n_rules"] != then["metrics"]["n_rules"]):
        choice = f"?n_rules={point['n_rules']}"
        result = opened.http.get(f"{url}/result{choice}").json
        assert result["metrics"] == {
            "n_rules": point["n_rules"],
            "train_mse": point["mse"],
            "cv_rmse": point["cv_rmse"],
        }
        sheets = {sheet["key"]: sheet for sheet in result["tables"]}
        assert (len(sheets["rules_in_words"]["rows"]), len(sheets["rows"]["rows"])) == (point["n_rules"], 38)
        for path in (f"{url}/report.html", f"{url}/tables.xlsx", f"/jobs/{job_id}"):
            assert opened.http.get(path + choice).status_code == 200


def test_deleting_an_old_table_costs_no_other_table_its_jobs(opened, release):
    jobs = jobs_of(release).values()
    doomed = jobs_of(release)["brb"]["dataset"]
    assert opened.http.delete(f"/api/v1/datasets/{doomed}").status_code == 204
    assert {job.id for job in opened.jobs()} == {job["id"] for job in jobs if job["dataset"] != doomed}


def test_an_old_reading_joins_its_upload_and_a_repeated_upload_does_not(tmp_path):
    engine = database.connect(tmp_path / "old.db")
    database.migrate(engine, "1")
    with engine.begin() as connection:
        connection.exec_driver_sql("INSERT INTO blobs VALUES ('hash', x'00')")
        for order, reading in enumerate(["{}", '{"missing": ["9"]}', '{"missing": ["9"]}', "{}"]):
            connection.exec_driver_sql(
                "INSERT INTO datasets (id, name, sha256, reading, created_at) VALUES (?, 'a.csv', 'hash', ?, ?)",
                (str(order), reading, order),
            )
    database.migrate(engine)
    with engine.connect() as connection:
        uploads = connection.exec_driver_sql("SELECT upload_id FROM datasets ORDER BY id").scalars().all()
    engine.dispose()
    assert uploads == [None, "0", None, None]


def test_each_model_file_predicts_as_it_did(release):
    files, table = list(release.glob("*/model.json")), read_file(release / "sites.csv")
    assert len(files) > 8
    for file in files:
        scored = Model.load(file).annotate(table).to_csv(index=False)
        assert_same_answers(BytesIO(scored.encode()), file.with_name("predictions.csv"))


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")
def test_the_mlflow_model_predicts_as_it_did(release):
    import mlflow.pyfunc

    scored = mlflow.pyfunc.load_model(release / "mlflow").predict(pd.read_csv(release / "sites.csv"))
    assert_same_answers(BytesIO(scored.to_csv(index=False).encode()), release / "mlflow.csv")
