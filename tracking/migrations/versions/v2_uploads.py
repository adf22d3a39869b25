"""A corrected reading belongs to the upload that it was made from."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # Written out, since Alembic would rebuild the table to add a foreign key in SQLite.
    op.execute("ALTER TABLE datasets ADD COLUMN upload_id VARCHAR(16) REFERENCES datasets (id)")
    op.create_index("ix_datasets_upload_id", "datasets", ["upload_id"])
    _join_readings_to_uploads(op.get_bind())


def _join_readings_to_uploads(connection: sa.Connection) -> None:
    """Revision 1 kept no link. A table with corrections is taken for a reading of the same file's latest upload.

    It is a guess, so it must cost nobody a job: an upload that has jobs gets no further readings.
    A table that repeats a reading corrects nothing, so it too is another upload.
    """
    with_jobs = set(connection.scalars(sa.text("SELECT dataset_id FROM jobs")))
    datasets = sa.Table("datasets", sa.MetaData(), autoload_with=connection)
    latest_upload: dict[tuple[str, str], tuple[str, list[object]]] = {}
    for row in connection.execute(datasets.select().order_by(datasets.c.created_at)).all():
        file = row.sha256, row.name
        upload_id, readings = latest_upload.get(file, (None, []))
        if upload_id and row.reading and row.reading not in readings:
            connection.execute(datasets.update().where(datasets.c.id == row.id).values(upload_id=upload_id))
            readings.append(row.reading)
        else:
            latest_upload[file] = row.id, [row.reading]
        if row.id in with_jobs:
            del latest_upload[file]
