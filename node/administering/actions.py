"""What an admin can do to a study."""

import time

from sqlalchemy import select
from sqlalchemy.orm import Session

from models.errors import InputError
from node.reporting.oru import HL7
from node.storage.audit import Happened, record
from node.storage.queues import ask_for_report
from node.storage.store import Store
from node.storage.tables import Delivery, Image, ImageState, Study

PURGED = (
    "Retention has removed this study's pixels. Send it from the PACS again, then reanalyse it."
)


def resend(store: Store, study_id: int, actor: str) -> str:
    """Under the same UIDs, so that an archive that still has them gets no duplicates."""
    with store.database.writing() as session:
        study = session.get_one(Study, study_id)
        versions = {image.id: image.first_version for image in _current_images(session, study)}
        standing = select(Delivery).filter_by(study_id=study_id, cancelled=False)
        valid = [
            each
            for each in session.scalars(standing.where(Delivery.kind != HL7))
            if each.version >= versions.get(each.image_id or 0, study.reports)
            and (each.image_id is None or each.image_id in versions)
        ]
        if study.quiet_until is not None:
            raise InputError("This study's results are still being made.")
        if not valid:
            raise InputError("This study has no results to send. Reanalyse it to route it anew.")
        if not all(delivery.file for delivery in valid):
            raise InputError(PURGED)
        results = _counted(len(valid), "result")
        for delivery in (delivery for delivery in valid if delivery.claim is None):
            delivery.due_at, delivery.attempts = time.time(), 0
        record(session, Happened.ADMIN, f"asked to resend {results}", study_id, actor)
    return f"{results} will be sent again."


def reanalyse(store: Store, study_id: int, actor: str) -> str:
    """With today's bundles and routing. The new report replaces the last."""
    with store.database.writing() as session:
        study = session.get_one(Study, study_id)
        if not (images := _current_images(session, study)):
            raise InputError("This study has no images to analyse.")
        if not all(image.has_pixels for image in images):
            raise InputError(PURGED)
        for image in images:
            image.due_at, image.attempts, image.claim = time.time(), 0, None
            image.first_version = study.reports + 1
        ask_for_report(session, study, quiet_seconds=0)
        for image in images:
            image.rank = study.rank
        record(session, Happened.ADMIN, "asked for a new analysis", study_id, actor)
    return f"{_counted(len(images), 'image')} will be analysed again."


def dismiss(store: Store, study_id: int, actor: str) -> str:
    with store.database.writing() as session:
        if (study := session.get_one(Study, study_id)).flag is None:
            raise InputError("This study is not flagged.")
        study.flag = None
        record(session, Happened.ADMIN, "dismissed the flag", study_id, actor)
    return "The flag is dismissed."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _current_images(session: Session, study: Study) -> list[Image]:
    return list(
        session.scalars(select(Image).filter_by(study_id=study.id, state=ImageState.CURRENT))
    )


ACTIONS = {action.__name__: action for action in (resend, reanalyse, dismiss)}
