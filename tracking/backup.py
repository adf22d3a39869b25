"""Backups: the whole store as one SQLite file, whichever database it came from or goes to."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from riskmill.core.errors import InputError, RiskmillError
from riskmill.core.result.messages import say
from riskmill.tracking import database, outbox, space
from riskmill.tracking.schema import blobs, datasets, files, jobs

_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = 0"
_KEPT = ["blobs", "datasets", "jobs", "units", "files"]


class _Unsound(RiskmillError):
    """What is wrong with a backup."""


def back_up(engine: sa.Engine, path: Path) -> int:
    """Write one moment's snapshot, while the service runs, read it back, and return its number of jobs.

    The store is not migrated, so a backup can be taken before an upgrade.
    """
    if path.exists():
        raise InputError(say("{path} exists already. Choose another name.", path=path))
    if not path.parent.is_dir():
        raise InputError(say("There is no folder {parent}. Create it, or choose another.", parent=path.parent))
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "backup.db")
        draft.touch(mode=0o600)
        written = _write_snapshot(engine, draft)
        try:
            if _read_back(draft) != written:
                raise _Unsound(say("rows are missing from it"))
        except _Unsound as fault:
            raise RiskmillError(
                say("The backup failed its check, and was not kept: {fault}.", fault=fault.message)
            ) from None
        draft.rename(path)
    return written["jobs"]


def restore(engine: sa.Engine, path: Path) -> int:
    """Fill an empty store from a backup, and return its number of jobs. MLflow is then fed all of them again."""
    with tempfile.TemporaryDirectory() as folder:
        # An older backup is migrated, so a copy is opened.
        spare = Path(shutil.copyfile(path, Path(folder, "backup.db")))
        try:
            if Path(f"{path}-wal").exists() and Path(f"{path}-wal").stat().st_size:
                raise _Unsound(say("it is a store in use, whose latest changes are in another file. Back it up first"))
            _read_back(spare)
        except _Unsound as fault:
            raise InputError(
                say("{path} could not be restored, and nothing was changed: {fault}.", path=path, fault=fault.message)
            ) from None
        with _opened(spare) as backup:
            database.migrate(backup)
            database.prepare(engine)
            with backup.connect() as source, engine.begin() as target:
                return _fill(source, target)


def _write_snapshot(engine: sa.Engine, draft: Path) -> dict[str, int]:
    no_store = InputError(say("There is no store here to back up. Check --data-dir or RISKMILL_DATABASE_URL."))
    if (store_file := space.file_of(engine)) and not store_file.exists():
        raise no_store
    with _opened(draft) as backup, engine.connect() as source:
        source.exec_driver_sql("BEGIN" if engine.name == "sqlite" else _SNAPSHOT)
        if (revision := database.revision_of(source)) is None:
            raise no_store
        database.migrate(backup, revision)
        with backup.begin() as target:
            return _copy(source, target, _tables_in(target))


def _fill(source: sa.Connection, target: sa.Connection) -> int:
    if target.scalar(sa.select(sa.exists(datasets.select()))):
        raise InputError(say("The store already holds tables. Restore into a new data directory or database."))
    counts = _copy(source, target, _tables_in(source))
    target.execute(jobs.update().values(mlflow_run_id=None, mlflow_experiment_id=None))
    for job_id in source.scalars(sa.select(jobs.c.id).order_by(jobs.c.created_at)):
        outbox.note_change(target, job_id)
    return counts["jobs"]


def _read_back(path: Path) -> dict[str, int]:
    """Check a backup's pages, references, uploaded files and results, and count each table's rows."""
    try:
        with _opened(path) as backup, backup.connect() as connection:
            if database.revision_of(connection) is None:
                raise _Unsound(say("it is empty, or not a riskmill backup"))
            damaged = connection.exec_driver_sql("PRAGMA integrity_check").scalar() != "ok"
            if damaged or connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                raise _Unsound(say("it is damaged"))
            for sha256, content in connection.execute(blobs.select()):
                if hashlib.sha256(content).hexdigest() != sha256:
                    raise _Unsound(say("an uploaded file in it is damaged"))
            _check_results(connection)
            count = sa.select(sa.func.count())
            return {name: connection.execute(count.select_from(sa.table(name))).scalar_one() for name in _KEPT}
    except sa.exc.DatabaseError as error:
        raise _Unsound(str(error.orig)) from None


def _check_results(backup: sa.Connection) -> None:
    for job_id, content in backup.execute(
        sa.select(files.c.job_id, files.c.content).where(files.c.name.like("%.json"))
    ):
        try:
            json.loads(content)
        except ValueError:
            raise _Unsound(say("a result of job {id} is damaged", id=job_id)) from None


@contextmanager
def _opened(path: Path) -> Iterator[sa.Engine]:
    engine = database.connect(path)
    try:
        yield engine
    finally:
        engine.dispose()


def _tables_in(backup: sa.Connection) -> list[sa.Table]:
    """Describe the tables as they are at the backup's own revision."""
    metadata = sa.MetaData()
    return [sa.Table(name, metadata, autoload_with=backup) for name in _KEPT]


def _copy(source: sa.Connection, target: sa.Connection, tables: list[sa.Table]) -> dict[str, int]:
    """Copy all rows, and count them by table."""
    counts = dict.fromkeys(_KEPT, 0)
    for table in tables:
        query = table.select().execution_options(yield_per=1 if "content" in table.c else 50)
        if "upload_id" in table.c:
            query = query.order_by(table.c.upload_id.is_not(None))  # Readings refer to their uploads.
        for rows in source.execute(query).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
            counts[table.name] += len(rows)
    return counts
