"""When a job is due, and which goes first."""

import time
from functools import cache

from sqlalchemy import ColumnElement, Double, Select, bindparam, exists, select, update
from sqlalchemy.orm import Session, aliased

from node.storage.jobs import AnyJob
from node.storage.tables import Delivery, Image, Study, Transfer

FRESH_HOURS = 48
WAVE_SECONDS = 300
# Read at each execution, so that a statement is built once: that costs more than running it.
NOW = bindparam("now", callable_=time.time, type_=Double)


def is_fresh(study: Study) -> bool:
    return time.time() - (study.taken_at or study.received_at) < 3600 * FRESH_HOURS


def ask_for_report(session: Session, study: Study, quiet_seconds: float) -> None:
    expect_report(study, quiet_seconds)
    release_report(session, study.id)


def expect_report(study: Study, quiet_seconds: float) -> None:
    """The analysis of its last image will release it."""
    now = time.time()
    # Fresh studies go ahead of old ones, and those of the last minutes ahead of a backlog.
    study.rank = -int(now // WAVE_SECONDS) if is_fresh(study) else 0
    study.quiet_until, study.touched_at, study.answered_at = now + quiet_seconds, now, None
    # Dropping the claim discards a report that is being built without this change.
    study.due_at, study.claim, study.attempts = None, None, 0


def release_report(session: Session, study_id: int) -> None:
    """A study joins its queue only once its images are done, so a backlog slows no look at it."""
    session.flush()
    waiting = Study.id == study_id, Study.due_at.is_(None), ~_has_unanalysed_images()
    session.execute(update(Study).where(*waiting).values(due_at=Study.quiet_until))


def _has_unanalysed_images() -> ColumnElement[bool]:
    return exists().where(Image.study_id == Study.id, Image.due_at.is_not(None))


@cache
def due_images() -> Select[Image]:
    return _due(Image)


@cache
def due_studies() -> Select[Study]:
    arriving = exists().where(Transfer.study_id == Study.id, Transfer.expires_at > NOW)
    return _due(Study, ~_has_unanalysed_images(), ~arriving)


@cache
def due_deliveries(peer: str) -> Select[Delivery]:
    """A report waits for the one it replaces; fresh results go ahead of those refused before."""
    older = aliased(Delivery)
    overtaking = exists().where(
        older.study_id == Delivery.study_id,
        older.peer == Delivery.peer,
        older.kind == Delivery.kind,
        older.version < Delivery.version,
        older.due_at.is_not(None),
    )
    due = _due(Delivery, Delivery.peer == peer, ~overtaking)
    return due.order_by(None).order_by(Delivery.attempts, Delivery.rank, Delivery.id)


def _due(table: type[AnyJob], *conditions: ColumnElement[bool]) -> Select[AnyJob]:
    due = select(table).where(table.due_at <= NOW, *conditions)
    return due.order_by(table.rank, table.id).limit(1)
