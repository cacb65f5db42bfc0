"""Claims on waiting rows. A claim lapses unless renewed, so a dead process frees its job."""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Select, update
from sqlalchemy.orm import Session

from node.logs import cause
from node.storage.database import OUTAGES, Database
from node.storage.tables import Job

log = logging.getLogger(__name__)
AnyJob = TypeVar("AnyJob", bound=Job)

CLAIM_SECONDS = 12
LONGEST_WAIT_SECONDS = 60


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
