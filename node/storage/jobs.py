"""Claims on waiting rows. A claim lapses unless renewed, so a dead process frees its job."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from sqlalchemy import ColumnElement, Double, Select, bindparam, exists, select, update
from sqlalchemy.orm import Session, aliased

from node.logs import cause
from node.storage.database import OUTAGES, Database
from node.storage.tables import Delivery, Image, Job, Study, Transfer

log = logging.getLogger(__name__)
AnyJob = TypeVar("AnyJob", bound=Job)

CLAIM_SECONDS = 12
LONGEST_WAIT_SECONDS = 60
FRESH_SECONDS = 48 * 3600
WAVE_SECONDS = 300
# Read at each execution, so that a statement is built once: that costs more than running it.
NOW = bindparam("now", callable_=time.time, type_=Double)


def is_fresh(study: Study) -> bool:
    return time.time() - (study.taken_at or study.received_at) < FRESH_SECONDS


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


@contextmanager
def claimed(database: Database, due: Select[AnyJob]) -> Iterator[AnyJob | None]:
    """Hold the first job that is due. The attempt counts at once, so that a crash counts too."""
    with database.writing() as session:
        if job := session.scalar(due):
            job.claim, job.due_at = uuid.uuid4().hex, time.time() + CLAIM_SECONDS
            job.attempts += 1
    if job is None:
        yield None
        return
    done = threading.Event()
    renewer = threading.Thread(target=_renew, args=(database, job, done), daemon=True)
    renewer.start()
    try:
        yield job
    finally:
        done.set()
        renewer.join()


def finish(session: Session, job: Job, **columns: object) -> bool:
    """False where the claim was lost: the job has changed, or another process has it."""
    return _update(session, job, {"due_at": None, "claim": None} | columns)


def postpone(session: Session, job: Job, wait_seconds: float = 0, **columns: object) -> None:
    """Try again after a wait that doubles with each attempt. Nothing is ever given up."""
    wait = wait_seconds or min(2 ** min(job.attempts - 1, 16), LONGEST_WAIT_SECONDS)
    _update(session, job, {"due_at": time.time() + wait, "claim": None} | columns)


def _update(session: Session, job: Job, columns: dict[str, object]) -> bool:
    table = type(job)
    held = update(table).where(table.id == job.id, table.claim == job.claim)
    return session.scalar(held.values(columns).returning(table.id)) is not None


def _renew(database: Database, job: Job, done: threading.Event) -> None:
    while not done.wait(CLAIM_SECONDS / 4):
        try:
            with database.writing() as session:
                _update(session, job, {"due_at": time.time() + CLAIM_SECONDS})
        except OUTAGES as error:
            log.warning("A claim could not be renewed: %s", cause(error))
