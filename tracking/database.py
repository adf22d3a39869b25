"""Connecting to SQLite or PostgreSQL, and bringing the schema up to date."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite

_MIGRATION_LOCK = 0x7269736B
# A worker that freezes inside a transaction must not keep its job's row locked, nor a lost server hang a caller.
_PATIENCE = {"connect_timeout": 5, "tcp_user_timeout": 20_000, "options": "-c idle_in_transaction_session_timeout=10s"}


def connect(url: str) -> sa.Engine:
    """Return an engine for this process. It must not be carried across a fork.

    Python's SQLite driver begins a transaction at the first write. Every transaction here that
    writes starts with a write, so none has to upgrade a stale snapshot.
    """
    if not url.startswith("sqlite"):
        return sa.create_engine(url, pool_pre_ping=True, hide_parameters=True, connect_args=_PATIENCE)
    engine = sa.create_engine(url, hide_parameters=True, connect_args={"timeout": 30})

    @sa.event.listens_for(engine, "connect")
    def _configure(connection: Any, _: Any) -> None:
        connection.executescript(
            "PRAGMA synchronous=NORMAL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864"
        )

    return engine


def migrate(engine: sa.Engine) -> None:
    """Apply pending migrations, all or none, one process at a time."""
    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode=WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        command.upgrade(config, "head")


def insert(connection: sa.Connection, table: sa.Table) -> sqlite.Insert | postgresql.Insert:
    """Return an INSERT that can say what to do on a conflict."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)
