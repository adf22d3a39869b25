"""A job's units belong to branches, and carry their own progress and CPU time.

Unfinished jobs are of an earlier version of the code, so the sweeper starts them again.
"""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

_KEPT = "job_id, round, position, attempt, excused, lease_until, worker, done"


def upgrade() -> None:
    op.execute(f"CREATE TABLE earlier_units AS SELECT {_KEPT} FROM units")
    op.drop_table("units")
    op.create_table(
        "units",
        sa.Column("job_id", sa.String(16), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("branch", sa.Text(), primary_key=True),
        sa.Column("round", sa.Integer(), primary_key=True),
        sa.Column("position", sa.Integer(), primary_key=True),
        sa.Column("forked", sa.Boolean(), nullable=False),
        sa.Column("share", sa.Double(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("excused", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.Double(), nullable=False),
        sa.Column("worker", sa.Text()),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.Column("cpu_seconds", sa.Double(), nullable=False),
        sa.Column("output", sa.LargeBinary()),
    )
    op.create_index("ix_units_open", "units", ["done", "job_id", "branch"])
    new = "branch, forked, share, cpu_seconds"
    op.execute(f"INSERT INTO units ({_KEPT}, {new}) SELECT {_KEPT}, '', false, 0, 0 FROM earlier_units")
    op.drop_table("earlier_units")
    op.drop_column("jobs", "progress_per_unit")
