import sqlite3
import subprocess
from contextlib import closing

import pytest
from benches import Bench
from servers import RISKMILL

from riskmill.core import InputError, RiskmillError
from riskmill.tracking import backup
from riskmill.tracking.config import Config

QUICK = {"params": {"effort": 0.05, "n_rules": 3}, "validation": {"folds": 2}}


@pytest.fixture
def empty(tmp_path):
    bench = Bench(Config(data_dir=tmp_path / "empty", token="secret"))
    yield bench
    bench.store.engine.dispose()


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_backup_and_restore(each_database, into, request, leaks, tmp_path):
    old = each_database
    done, running = (old.submit(leaks, **QUICK).json["id"] for _ in range(2))
    old.finish(done)
    old.finish(old.submit(leaks, **QUICK).json["id"], steps=2)
    reading = old.http.post(f"/api/v1/datasets/{old.store.job(done).dataset}/reread", json={"missing": ["9"]}).json
    assert backup.back_up(old.store.engine, tmp_path / "backup.db") == 3
    url = request.getfixturevalue("postgres").new_database() if into == "postgresql" else None
    new = Bench(Config(data_dir=tmp_path / "new", token="secret", database_url=url))
    assert backup.restore(new.store.engine, tmp_path / "backup.db") == 3
    assert new.jobs() == old.jobs()
    assert new.store.dataset(reading["id"]) == old.store.dataset(reading["id"])
    assert new.store.files(new.finish(running).id) == new.store.files(done) == old.store.files(done)
    assert new.http.get("/api/v1/workers").json["mlflow_backlog"] == 3
    with pytest.raises(InputError, match="already holds"):
        backup.restore(new.store.engine, tmp_path / "backup.db")
    new.store.engine.dispose()


@pytest.mark.parametrize("name", ["my%20backup", "what?", "a#b", "备份 1", "file:x?mode=memory"])
def test_a_path_is_only_a_path(name, leaks, tmp_path, empty):
    old = Bench(Config(data_dir=tmp_path / name / "data", token="secret"))
    (tmp_path / "large.csv").write_text(leaks.read_text() + "1,2,3\n" * 20_000)
    job_id = old.submit(tmp_path / "large.csv").json["id"]
    assert backup.back_up(old.store.engine, tmp_path / name / f"{name}.db") == 1
    old.store.engine.dispose()
    assert {path.name for path in tmp_path.iterdir()} == {name, "empty", "large.csv"}
    assert {path.name for path in (tmp_path / name).iterdir()} == {"data", f"{name}.db"}
    assert backup.restore(empty.store.engine, tmp_path / name / f"{name}.db") == 1
    assert empty.store.job(job_id).state == "queued"


def change(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


DAMAGE = {
    "not a riskmill backup": lambda path: path.write_bytes(b""),
    "not a database": lambda path: path.write_text("a,b\n1,2\n" * 99),
    "malformed": lambda path: path.write_bytes(path.read_bytes()[:-5_000]),
    "uploaded file in it is damaged": lambda path: path.write_bytes(path.read_bytes().replace(b"0.0\n", b"9.0\n", 1)),
    "a result of job": lambda path: change(path, "INSERT INTO files SELECT id, 'result.json', x'7b00' FROM jobs"),
    "it is damaged": lambda path: change(path, "DELETE FROM datasets"),
    "later riskmill": lambda path: change(path, "UPDATE alembic_version SET version_num = '999'"),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_an_unsound_backup_is_refused(words, bench, empty, leaks, tmp_path):
    bench.submit(leaks)
    backup.back_up(bench.store.engine, tmp_path / "backup.db")
    DAMAGE[words](tmp_path / "backup.db")
    with pytest.raises(InputError, match=words):
        backup.restore(empty.store.engine, tmp_path / "backup.db")
    assert empty.jobs() == []


def test_a_backup_that_does_not_read_back_is_not_kept(bench, leaks, tmp_path):
    bench.submit(leaks)
    change(bench.config.database, "UPDATE blobs SET content = x'00'")
    with pytest.raises(RiskmillError, match="failed its check"):
        backup.back_up(bench.store.engine, tmp_path / "backup.db")
    assert not (tmp_path / "backup.db").exists()


def test_a_folder_without_a_store_gives_no_backup(tmp_path):
    ended = subprocess.run([*RISKMILL, "backup", "all.db"], cwd=tmp_path, capture_output=True, text=True)
    assert (ended.returncode, "no store here" in ended.stderr) == (2, True)
    assert list(tmp_path.rglob("*.db")) == []
