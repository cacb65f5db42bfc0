"""Studies, their images, open transfers and the outbox."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "studies",
        *_job_columns(),
        Column("identity", Text, nullable=False, unique=True),
        Column("peer", Text, nullable=False),
        Column("study_uid", Text, nullable=False),
        Column("patient_id", Text, nullable=False),
        Column("accession", Text, nullable=False),
        Column("reports", Integer, nullable=False),
        Column("conclusion", Text),
    )
    op.create_table(
        "images",
        *_job_columns(),
        Column("study_id", Integer, ForeignKey("studies.id"), nullable=False, index=True),
        Column("sop_uid", Text, nullable=False, index=True),
        Column("digest", Text, nullable=False),
        Column("file", Text, nullable=False),
        Column("received_at", Double, nullable=False),
        Column("state", Text, nullable=False),
        Column("result", JSON),
        Column("drawing_file", Text),
    )
    op.create_table(
        "transfers",
        Column("association", Text, primary_key=True),
        Column("study_id", Integer, ForeignKey("studies.id"), primary_key=True, index=True),
        Column("expires_at", Double, nullable=False),
    )
    op.create_table(
        "deliveries",
        *_job_columns(),
        Column("study_id", Integer, ForeignKey("studies.id"), nullable=False, index=True),
        Column("image_id", Integer, ForeignKey("images.id")),
        Column("peer", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("version", Integer, nullable=False),
        Column("series_uid", Text, nullable=False),
        Column("sop_uid", Text, nullable=False, unique=True),
        Column("file", Text, nullable=False),
        Column("sent_at", Double),
        Column("cancelled", Boolean, nullable=False),
        Column("last_error", Text),
    )


def _job_columns() -> list[Column[Any]]:
    return [
        Column("id", Integer, primary_key=True),
        Column("due_at", Double, index=True),
        Column("attempts", Integer, nullable=False),
        Column("claim", Text),
    ]
