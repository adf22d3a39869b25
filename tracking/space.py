"""The SQLite store's room on its disk: deleting works on a full one, gives space back and leaves nothing readable.

With PostgreSQL these do nothing, as the server looks after its own files.
"""

import errno
import logging
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy as sa

RESERVE_BYTES = 4 * 2**20
"""A file of this size is kept, to be given up when a deletion needs room for its own log."""
MARGIN_BYTES = 2**20
MOST_REWRITTEN_BYTES = 50 * 2**20
_INCREMENTAL = 2

log = logging.getLogger(__name__)


def file_of(engine: sa.Engine) -> Path | None:
    """Return the store's file, if it is SQLite."""
    return Path(engine.url.database) if engine.name == "sqlite" and engine.url.database else None


def require_room(engine: sa.Engine, size: int) -> None:
    """Raise unless the disk can take `size` bytes twice: they are logged first, and then copied into the file."""
    path = file_of(engine)
    if path and _free(path) < 2 * size + MARGIN_BYTES:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


@contextmanager
def erasing(engine: sa.Engine) -> Iterator[sa.Connection]:
    """Give a transaction in which to delete."""
    path = file_of(engine)
    if path:
        spend_reserve_if_full(path)
    with engine.begin() as connection:
        yield connection
    if path:
        tidy(engine)
        rewrite(path)


def spend_reserve_if_full(path: Path) -> None:
    if _free(path) < RESERVE_BYTES:
        _reserve(path).unlink(missing_ok=True)


def tidy(engine: sa.Engine) -> None:
    """Cut the unused pages off the file, empty the log, and set the reserve aside if there is room."""
    path = file_of(engine)
    if path is None:
        return
    with _if_possible(path) as connection:
        shrinkable = _make_shrinkable(path, connection)
        while _empty_log(connection) and shrinkable and _pragma(connection, "freelist_count"):
            # Moving a page logs it and a few others, so a step must be a fraction of the free space.
            pages = _free(path) // (8 * _pragma(connection, "page_size"))
            connection.executescript(f"PRAGMA incremental_vacuum({min(max(pages, 16), 8_192)})")
        _top_up_reserve(path)


def rewrite(path: Path) -> None:
    """Write a small file afresh. SQLite zeroes a deleted row, but not a copy that it left when it moved the row."""
    with _if_possible(path) as connection:
        size = _bytes_in_use(connection)
        if size <= MOST_REWRITTEN_BYTES and _free(path) > 2 * size + MARGIN_BYTES:
            connection.execute("VACUUM")
        _empty_log(connection)


def _make_shrinkable(path: Path, connection: sqlite3.Connection) -> bool:
    """Let the file give pages back. One that was made without this is rewritten, as soon as there is room."""
    if _pragma(connection, "auto_vacuum") == _INCREMENTAL:
        return True
    if not _empty_log(connection) or _free(path) < _bytes_in_use(connection) + MARGIN_BYTES:
        return False
    connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; VACUUM")
    return True


def _top_up_reserve(path: Path) -> None:
    """On a full disk, take most of what is free, so that the next deletion has room too."""
    reserve = _reserve(path)
    held = reserve.stat().st_size if reserve.exists() else 0
    wanted = min(RESERVE_BYTES, (held + _free(path)) * 3 // 4)
    if wanted > held:
        with reserve.open("ab") as file:
            file.write(os.urandom(wanted - held))  # Zeros might be compressed away.


def _bytes_in_use(connection: sqlite3.Connection) -> int:
    pages = _pragma(connection, "page_count") - _pragma(connection, "freelist_count")
    return pages * _pragma(connection, "page_size")


@contextmanager
def _if_possible(path: Path) -> Iterator[sqlite3.Connection]:
    """Give a connection that waits only briefly, since all writers wait behind it. The sweeper tidies up later."""
    try:
        with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as connection:
            connection.execute("PRAGMA secure_delete=FAST")
            yield connection
    except (sqlite3.OperationalError, OSError) as error:
        log.info("%s could not be tidied now: %s", path.name, error)


def _empty_log(connection: sqlite3.Connection) -> bool:
    blocked = _pragma(connection, "wal_checkpoint(TRUNCATE)")
    return not blocked


def _pragma(connection: sqlite3.Connection, name: str) -> int:
    return connection.execute(f"PRAGMA {name}").fetchall()[0][0]


def _free(path: Path) -> int:
    return shutil.disk_usage(path.parent).free


def _reserve(path: Path) -> Path:
    return path.with_name(f"{path.stem}.reserve")
