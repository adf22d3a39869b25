"""What was typed into a job's form is kept."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.create_table(
        "drafts",
        sa.Column("upload_id", sa.String(16), sa.ForeignKey("datasets.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("browser", sa.String(16), primary_key=True),
        sa.Column("method", sa.Text(), primary_key=True),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.Column("touched_at", sa.Double(), nullable=False),
    )
