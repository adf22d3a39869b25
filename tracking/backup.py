"""Backups: the whole store as one SQLite file, whichever database it came from or goes to."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from riskmill.core.errors import InputError
from riskmill.tracking import database, outbox
from riskmill.tracking.schema import blobs, datasets, files, jobs, units

_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL idle_in_transaction_session_timeout = 0"
_KEPT = [blobs, datasets, jobs, units, files]


def back_up(engine: sa.Engine, path: Path) -> int:
    """Write one moment's snapshot, while the service runs, and return its number of jobs."""
    if path.exists():
        raise InputError(f"{path} exists already. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, "backup.db")
        draft.touch(mode=0o600)
        with _opened(draft) as copy, engine.connect() as source, copy.begin() as target:
            source.exec_driver_sql("BEGIN" if engine.name == "sqlite" else _SNAPSHOT)
            count = _copy(source, target)
        draft.rename(path)
    return count


def restore(engine: sa.Engine, path: Path) -> int:
    """Fill an empty store from a backup, and return its number of jobs. MLflow is then fed all of them again."""
    database.migrate(engine)
    with tempfile.TemporaryDirectory() as folder:
        try:
            # An older backup is migrated, so a copy is opened.
            with _opened(Path(shutil.copy(path, folder))) as copy, copy.connect() as source, engine.begin() as target:
                if target.scalar(sa.select(sa.exists(datasets.select()))):
                    raise InputError("The store already holds tables. Restore into a new data directory or database.")
                count = _copy(source, target)
                target.execute(jobs.update().values(mlflow_run_id=None, mlflow_experiment_id=None))
                for job_id in source.scalars(sa.select(jobs.c.id).order_by(jobs.c.created_at)):
                    outbox.note_change(target, job_id)
        except sa.exc.DatabaseError as error:
            raise InputError(f"{path} could not be restored, and nothing was changed: {error.orig}") from None
    return count


@contextmanager
def _opened(path: Path) -> Iterator[sa.Engine]:
    engine = database.connect(f"sqlite:///{path}")
    try:
        database.migrate(engine)
        yield engine
    finally:
        engine.dispose()


def _copy(source: sa.Connection, target: sa.Connection) -> int:
    for table in _KEPT:
        batch = 1 if table is blobs else 50
        for rows in source.execute(table.select().execution_options(yield_per=batch)).mappings().partitions():
            target.execute(table.insert(), [dict(row) for row in rows])
    return source.execute(sa.select(sa.func.count()).select_from(jobs)).scalar_one()
