"""Forms that were begun, kept so that no step loses what was typed."""

from typing import Any

import sqlalchemy as sa

from riskmill.tracking.database import insert
from riskmill.tracking.schema import Now, drafts

KEPT_SECONDS = 30 * 86_400


def keep(engine: sa.Engine, upload_id: str, browser: str, method: str, content: list[Any]) -> None:
    key, fresh = (
        {"upload_id": upload_id, "browser": browser, "method": method},
        {"content": content, "touched_at": Now()},
    )
    with engine.begin() as connection:
        statement = insert(connection, drafts).values(**key, **fresh)
        connection.execute(statement.on_conflict_do_update(index_elements=list(key), set_=fresh))
        connection.execute(drafts.delete().where(drafts.c.touched_at < Now() - KEPT_SECONDS))


def by_method(engine: sa.Engine, upload_id: str, browser: str) -> dict[str, list[Any]]:
    """Return a browser's drafts for an upload, the latest first."""
    own = sa.select(drafts.c.method, drafts.c.content).where(
        drafts.c.upload_id == upload_id, drafts.c.browser == browser
    )
    with engine.connect() as connection:
        return dict(connection.execute(own.order_by(drafts.c.touched_at.desc())).all())
