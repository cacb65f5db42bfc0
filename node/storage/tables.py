"""The tables. A row is waiting for work exactly while its `due_at` is set.

Times are seconds since 1970.
"""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, Index, MetaData, Text, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

UPLOADS = "(uploaded in the console)"
"""Stands for the peer of an image that was only tried. No AE title is that long."""


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(column_0_label)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        str: Text,
        float: Double,
        dict[str, Any]: JSON(none_as_null=True),
    }


class Job(Base):
    __abstract__ = True

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)
    due_at: Mapped[float | None]
    rank: Mapped[int] = mapped_column(default=0)
    """The lowest goes first."""
    attempts: Mapped[int] = mapped_column(default=0)
    claim: Mapped[str | None]
    """Names the attempt in progress. Only its holder may finish the job."""


def _queue(table: str, *order: str) -> Index:
    """Holds only the waiting rows, in the order in which they are taken."""
    waiting = text("due_at IS NOT NULL")
    return Index(
        f"ix_{table}_queue", *order, "due_at", sqlite_where=waiting, postgresql_where=waiting
    )


class Study(Job):
    """One patient's study from one peer. Its job is the next report."""

    __tablename__ = "studies"
    __table_args__ = (_queue("studies", "rank", "id"),)

    identity: Mapped[str] = mapped_column(unique=True)
    peer: Mapped[str]
    study_uid: Mapped[str] = mapped_column(index=True)
    patient_id: Mapped[str] = mapped_column(index=True)
    patient_name: Mapped[str] = mapped_column(default="")
    accession: Mapped[str] = mapped_column(index=True)
    taken_at: Mapped[float | None] = mapped_column(index=True)
    received_at: Mapped[float] = mapped_column(index=True)
    """Of its newest image."""
    quiet_until: Mapped[float | None]
    """Set while a report is wanted."""
    reports: Mapped[int] = mapped_column(default=0)
    conclusion: Mapped[str | None]
    answered_at: Mapped[float | None]
    """When the last result was delivered, or found to need no sending."""
    touched_at: Mapped[float | None] = mapped_column(index=True)
    """Retention counts from here, and clears it."""
    flag: Mapped[str | None] = mapped_column(index=True)
    """What the admin should look at."""


class ImageState(StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"
    NOT_AN_IMAGE = "not an image"


class Image(Job):
    """A received object. Its job is the analysis."""

    __tablename__ = "images"
    __table_args__ = (_queue("images", "rank", "id"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    sop_uid: Mapped[str] = mapped_column(index=True)
    digest: Mapped[str]
    file: Mapped[str]
    has_pixels: Mapped[bool] = mapped_column(default=True)
    """Once retention has run, `file` holds only the header."""
    received_at: Mapped[float]
    state: Mapped[str]
    result: Mapped[dict[str, Any] | None]
    drawing_file: Mapped[str | None]
    first_version: Mapped[int] = mapped_column(default=0)
    """Pictures of it in earlier versions show an earlier analysis."""
    is_ruled_out: Mapped[bool] = mapped_column(default=False)


class Transfer(Base):
    """An open association that has sent to a study, and so holds back its report."""

    __tablename__ = "transfers"

    association: Mapped[str] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True, index=True)
    expires_at: Mapped[float]


class Delivery(Job):
    """A result in the outbox, for one destination. Its job is the sending."""

    __tablename__ = "deliveries"
    __table_args__ = (_queue("deliveries", "peer", "attempts", "rank", "id"),)

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    image_id: Mapped[int | None] = mapped_column(ForeignKey("images.id"))
    peer: Mapped[str]
    kind: Mapped[str]
    version: Mapped[int]
    conclusion: Mapped[str | None]
    series_uid: Mapped[str]
    sop_uid: Mapped[str] = mapped_column(index=True)
    file: Mapped[str]
    """Empty once retention has run."""
    sent_at: Mapped[float | None]
    cancelled: Mapped[bool] = mapped_column(default=False)
    last_error: Mapped[str | None]


class Event(Base):
    """The audit trail. It names studies by row number, and holds nothing from a header."""

    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[float] = mapped_column(index=True)
    kind: Mapped[str]
    actor: Mapped[str]
    study_id: Mapped[int | None] = mapped_column(ForeignKey("studies.id"), index=True)
    detail: Mapped[str]


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    hardware: Mapped[str]
    seen_at: Mapped[float]


class StoredPeer(Base):
    """A peer that was added in the console."""

    __tablename__ = "peers"

    ae_title: Mapped[str] = mapped_column(primary_key=True)
    settings: Mapped[dict[str, Any]]


class RefusedCaller(Base):
    __tablename__ = "refused_callers"

    calling: Mapped[str] = mapped_column(primary_key=True)
    called: Mapped[str] = mapped_column(primary_key=True)
    address: Mapped[str] = mapped_column(primary_key=True)
    reason: Mapped[str]
    at: Mapped[float]


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(primary_key=True)
    password_hash: Mapped[str]


class Login(Base):
    __tablename__ = "logins"

    token_hash: Mapped[str] = mapped_column(primary_key=True)
    user: Mapped[str]
    expires_at: Mapped[float]


class Feedback(Base):
    __tablename__ = "feedback"

    image_id: Mapped[int] = mapped_column(ForeignKey("images.id"), primary_key=True)
    user: Mapped[str]
    agrees: Mapped[bool]
    boxes: Mapped[list[list[float]]] = mapped_column(JSON)
    """Where the user says that fractures are; none for a healthy image."""
    free_of_text: Mapped[bool]
