"""What each release stored opens whole, and gives the predictions that it gave then."""

import json
import zipfile
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from benches import Bench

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


def assert_same_answers(now, then):
    pd.testing.assert_frame_equal(pd.read_csv(now), pd.read_csv(then), check_dtype=False, rtol=1e-9, atol=1e-12)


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
            assert opened.http.get(f"{url}/result").json == json.loads((release / name / "result").read_text())
            predictions = BytesIO(opened.http.get(f"{url}/predictions.csv").data)
            assert_same_answers(predictions, release / name / "predictions.csv")


def test_an_old_reading_is_deleted_with_its_upload_and_another_upload_stays(opened, release):
    jobs = jobs_of(release)
    assert jobs["brb"]["dataset"] != jobs["spa"]["dataset"]
    assert opened.http.delete(f"/api/v1/datasets/{jobs['brb']['dataset']}").status_code == 204
    assert {job.id for job in opened.store.jobs(99)} == {jobs["cancelled"]["id"], jobs["unfinished"]["id"]}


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
