"""Whether the store takes writes, and the remedy when a frozen process holds SQLite's one lock."""

import logging
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import sqlalchemy as sa

from riskmill.core.result.messages import say
from riskmill.tracking import space
from riskmill.tracking.schema import processes

STUCK_SECONDS = 3
_DISK_FULL = ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE", "53100")

log = logging.getLogger(__name__)


def check(engine: sa.Engine) -> None:
    """Raise, within a second, what an upload would: the store is away, read-only, full or locked."""
    path = space.file_of(engine)
    if path is None:
        with engine.connect() as connection:
            connection.execute(processes.delete().where(sa.false()))
        return
    space.require_room(engine, 0)
    try:
        _try_lock(path, 0.3)
    except sqlite3.OperationalError as error:
        if not (_is_busy(error) and _lately_written(path)):
            raise


def obstacle(error: Exception) -> str:
    """Say why the store did not take a request, and what would help."""
    cause = getattr(error, "orig", error)
    code = getattr(cause, "sqlite_errorname", None) or getattr(cause, "sqlstate", None)
    if isinstance(cause, OSError) or code in _DISK_FULL:
        return say("The disk is full. Delete tables or jobs, or free other space on it.")
    if _is_busy(cause):
        return say("Another process holds the database's lock. Try again later.")
    return say("The database is unreachable or does not take changes. Try again later, or see the web server's log.")


def wake_frozen_writer(engine: sa.Engine) -> None:
    """If the store stays locked, resume the paused riskmill processes that have it open, so that the write ends."""
    path = space.file_of(engine)
    if path is None:
        return
    try:
        _try_lock(path, STUCK_SECONDS)
    except sqlite3.OperationalError as error:
        if not _is_busy(error):
            raise
        _resume_paused_users(path)


def _resume_paused_users(path: Path) -> None:
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.status() == psutil.STATUS_STOPPED and _is_riskmill(process) and _has_open(process, path):
                log.warning("Process %s was paused while the store was locked, so it is resumed.", process.pid)
                for member in (*process.children(recursive=True), process):
                    member.resume()


def _try_lock(path: Path, patience: float) -> None:
    with closing(sqlite3.connect(path, timeout=patience)) as connection:
        connection.execute("BEGIN IMMEDIATE")


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _lately_written(path: Path) -> bool:
    """Tell a long write from a stuck one."""
    write_ahead_log = path.with_name(f"{path.name}-wal")
    changed = max(file.stat().st_mtime for file in (path, write_ahead_log) if file.exists())
    return abs(time.time() - changed) < STUCK_SECONDS


def _is_riskmill(process: psutil.Process) -> bool:
    return any(Path(word).name in ("riskmill", "riskmill.exe", "riskmill.api") for word in process.cmdline())


def _has_open(process: psutil.Process, path: Path) -> bool:
    return any(Path(file.path) == path.resolve() for file in process.open_files())
