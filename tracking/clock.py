"""Coping with a database whose clock has stepped back."""

import sqlalchemy as sa

from riskmill.tracking.outbox import LONGEST_WAIT
from riskmill.tracking.schema import Now, jobs, outbox, processes, units
from riskmill.tracking.store import ACTIVE


def pull_in_deadlines(engine: sa.Engine, lease_seconds: float) -> None:
    """Bring forward every stored time that lies further ahead than it can have been set.

    A live worker renews its lease and its presence as before. A dead one's then end within one lease.
    """
    open_units = sa.and_(units.c.job_id.in_(sa.select(jobs.c.id).where(ACTIVE)), ~units.c.done)
    horizons = [
        (units.c.lease_until, lease_seconds, open_units),
        (jobs.c.touched_at, 0, ACTIVE),
        (processes.c.alive_until, lease_seconds, sa.true()),
    ]
    with engine.begin() as connection:
        for column, seconds, among in horizons:
            too_late = column > Now() + seconds + 1
            connection.execute(column.table.update().where(among, too_late).values({column: Now() + seconds}))
        longest_wait = max(LONGEST_WAIT, 2 * lease_seconds)
        connection.execute(outbox.update().where(outbox.c.due_at > Now() + longest_wait + 1).values(due_at=Now()))
