"""Files a received object under its study. When `admit` returns, file and row are on disk."""

import logging
import time

from sqlalchemy import delete, exists, select, update
from sqlalchemy.orm import Session

from node.receiving.arrival import Arrival
from node.storage.store import Store
from node.storage.tables import Delivery, Image, ImageState, Study, Transfer

log = logging.getLogger(__name__)

# An association that has sent nothing to a study for this long no longer holds back its report.
TRANSFER_SECONDS = 60


class Intake:
    def __init__(self, store: Store) -> None:
        self._store = store

    def admit(self, arrival: Arrival, encoded: bytes, association: str) -> bool:
        """Return whether there is a new image to analyse."""
        if arrival.is_own_result:
            return False
        file = self._store.spool.keep(".dcm", lambda target: target.write(encoded))
        # If the commit fails the file stays: the commit may have landed with only its answer lost.
        with self._store.database.writing() as session:
            image = self._record(session, arrival, file, association)
        if image is None:
            self._store.spool.discard(file)
            log.info("Dropped an object from %s that is already here", arrival.peer)
            return False
        log.info("Study %d: received object %d from %s", image.study_id, image.id, arrival.peer)
        return arrival.is_image

    def end_transfers(self, association_prefix: str, after_seconds: float = 0) -> None:
        ours = Transfer.association.startswith(association_prefix, autoescape=True)
        now = time.time()
        with self._store.database.writing() as session:
            session.execute(update(Transfer).where(ours).values(expires_at=now + after_seconds))
            session.execute(delete(Transfer).where(Transfer.expires_at <= now))

    def _record(
        self, session: Session, arrival: Arrival, file: str, association: str
    ) -> Image | None:
        if session.scalar(select(exists().where(Delivery.sop_uid == arrival.sop_uid))):
            return None
        earlier = session.scalar(
            select(Image)
            .join(Study)
            .where(Image.sop_uid == arrival.sop_uid, Study.peer == arrival.peer)
            .where(Image.state != ImageState.REPLACED)
        )
        now = time.time()
        if earlier and earlier.digest == arrival.digest:
            _hold_report(session, earlier.study_id, association)
            return None
        study = _study_of(session, arrival)
        if earlier:
            self._replace(session, earlier)
        image = Image(
            study_id=study.id,
            sop_uid=arrival.sop_uid,
            digest=arrival.digest,
            file=file,
            received_at=now,
            state=ImageState.CURRENT if arrival.is_image else ImageState.NOT_AN_IMAGE,
            due_at=now if arrival.is_image else None,
        )
        session.add(image)
        if arrival.is_image:
            self._ask_for_report(study)
        _hold_report(session, study.id, association)
        return image

    def _replace(self, session: Session, earlier: Image) -> None:
        """The same SOP UID came back changed, so unsent results about the first may be wrong."""
        log.warning("Study %d: object %d was sent again, changed", earlier.study_id, earlier.id)
        if earlier.state == ImageState.CURRENT:
            unsent = Delivery.study_id == earlier.study_id, Delivery.due_at.is_not(None)
            session.execute(
                update(Delivery).where(*unsent).values(cancelled=True, due_at=None, claim=None)
            )
            self._ask_for_report(session.get_one(Study, earlier.study_id))
        earlier.state, earlier.due_at, earlier.claim = ImageState.REPLACED, None, None

    def _ask_for_report(self, study: Study) -> None:
        # Dropping the claim discards a report that is being built without this change.
        study.due_at = time.time() + self._store.settings.studies.quiet_seconds
        study.claim, study.attempts = None, 0


def _study_of(session: Session, arrival: Arrival) -> Study:
    study = session.scalar(select(Study).where(Study.identity == arrival.study_identity))
    if study is None:
        study = Study(
            identity=arrival.study_identity,
            peer=arrival.peer,
            study_uid=arrival.study_uid,
            patient_id=arrival.patient_id,
            accession=arrival.accession,
        )
        session.add(study)
        session.flush()
    return study


def _hold_report(session: Session, study_id: int, association: str) -> None:
    expires_at = time.time() + TRANSFER_SECONDS
    session.merge(Transfer(association=association, study_id=study_id, expires_at=expires_at))
