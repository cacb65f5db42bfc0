"""The tables. A row is waiting for work exactly while its `due_at` is set.

Times are seconds since 1970.
"""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, Double, ForeignKey, MetaData, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column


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
    due_at: Mapped[float | None] = mapped_column(index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    claim: Mapped[str | None]
    """Names the attempt in progress. Only its holder may finish the job."""


class Study(Job):
    """One patient's study from one peer. Its job is the next report."""

    __tablename__ = "studies"

    identity: Mapped[str] = mapped_column(unique=True)
    peer: Mapped[str]
    study_uid: Mapped[str]
    patient_id: Mapped[str]
    accession: Mapped[str]
    reports: Mapped[int] = mapped_column(default=0)
    conclusion: Mapped[str | None]


class ImageState(StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"
    NOT_AN_IMAGE = "not an image"


class Image(Job):
    """A received object. Its job is the analysis."""

    __tablename__ = "images"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    sop_uid: Mapped[str] = mapped_column(index=True)
    digest: Mapped[str]
    file: Mapped[str]
    received_at: Mapped[float]
    state: Mapped[str]
    result: Mapped[dict[str, Any] | None]
    drawing_file: Mapped[str | None]


class Transfer(Base):
    """An open association that has sent to a study, and so holds back its report."""

    __tablename__ = "transfers"

    association: Mapped[str] = mapped_column(primary_key=True)
    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), primary_key=True, index=True)
    expires_at: Mapped[float]


class Delivery(Job):
    """A result object in the outbox. Its job is the C-STORE."""

    __tablename__ = "deliveries"

    study_id: Mapped[int] = mapped_column(ForeignKey("studies.id"), index=True)
    image_id: Mapped[int | None] = mapped_column(ForeignKey("images.id"))
    peer: Mapped[str]
    kind: Mapped[str]
    version: Mapped[int]
    series_uid: Mapped[str]
    sop_uid: Mapped[str] = mapped_column(unique=True)
    file: Mapped[str]
    sent_at: Mapped[float | None]
    cancelled: Mapped[bool] = mapped_column(default=False)
    last_error: Mapped[str | None]
