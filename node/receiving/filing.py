"""Files a received object under its study, and notes where it conflicts with earlier ones."""

import time
from enum import Enum
from hashlib import sha256

from sqlalchemy import bindparam, exists, func, insert, select, update
from sqlalchemy.orm import Session

from node.configuration.settings import Settings
from node.receiving.arrival import Arrival
from node.receiving.incoming import Spooled
from node.storage.audit import Happened, flag, record
from node.storage.queues import ask_for_report, expect_report
from node.storage.store import Store
from node.storage.tables import UPLOADS, Delivery, Image, ImageState, Study, Transfer

# An association that has sent nothing to a study for this long no longer holds back its report.
TRANSFER_SECONDS = 60

TWO_PATIENTS = "another patient has the same Study UID; each is reported alone"
CHANGED = "an image came again with other content, and both are kept"
MOVED = "an image came again under another patient or study; check results that were already sent"
TOO_MANY = "it has more images than limits.images_per_study, and the rest were refused"

# Built once: that costs more than running them.
SAME_OBJECT = (
    select(Image)
    .join(Study)
    .where(Image.sop_uid == bindparam("sop_uid"), Study.peer == bindparam("peer"))
    .where(Image.state != ImageState.REPLACED)
)
IS_OUR_RESULT = select(exists().where(Delivery.sop_uid == bindparam("sop_uid")))
SAME_STUDY = select(
    Study, select(func.count()).where(Image.study_id == Study.id).scalar_subquery()
).where(Study.identity == bindparam("identity"))
OF_ANOTHER_PATIENT = select(Study.id).where(
    Study.study_uid == bindparam("uid"),
    (Study.peer == bindparam("peer")) | (Study.patient_id != bindparam("patient")),
    Study.peer != UPLOADS,
)
START_TRANSFER = insert(Transfer)
EXTEND_TRANSFER = (
    update(Transfer)
    .where(Transfer.association == bindparam("name"), Transfer.study_id == bindparam("study"))
    .values(expires_at=bindparam("until"))
)


class Outcome(Enum):
    NEW, KNOWN, ONE_TOO_MANY = range(3)


def file_arrival(
    session: Session, store: Store, arrival: Arrival, spooled: Spooled, association: str
) -> tuple[Outcome, str | None]:
    """Also gives a file that no row names any more."""
    file, settings = spooled.file, store.settings
    earlier = session.scalar(SAME_OBJECT, {"sop_uid": arrival.sop_uid, "peer": arrival.peer})
    if earlier and _is_resend(store, earlier, spooled):
        _hold_report(session, earlier.study_id, association)
        return Outcome.KNOWN, file if earlier.has_pixels else _restore(session, earlier, file)
    if session.scalar(IS_OUR_RESULT, {"sop_uid": arrival.sop_uid}):
        return Outcome.KNOWN, file
    study, held = _study_of(session, arrival)
    _hold_report(session, study.id, association)
    if held >= settings.limits.images_per_study:
        flag(session, study.id, TOO_MANY)
        return Outcome.ONE_TOO_MANY, file
    _add(session, settings, arrival, spooled, study, earlier)
    return Outcome.NEW, None


def _is_resend(store: Store, earlier: Image, spooled: Spooled) -> bool:
    if len(earlier.digest) == len(spooled.digest):
        return earlier.digest == spooled.digest
    # Older rows hold the whole file's SHA-256, and retention may have removed that file.
    return earlier.digest == sha256(store.spool.path(spooled.file).read_bytes()).hexdigest()


def _add(
    session: Session,
    settings: Settings,
    arrival: Arrival,
    spooled: Spooled,
    study: Study,
    earlier: Image | None,
) -> None:
    now = time.time()
    quiet_seconds = settings.studies.quiet_seconds * (arrival.peer != UPLOADS)
    image = Image(
        study_id=study.id,
        sop_uid=arrival.sop_uid,
        digest=spooled.digest,
        file=spooled.file,
        received_at=now,
        state=ImageState.CURRENT if arrival.is_image else ImageState.NOT_AN_IMAGE,
        due_at=now if arrival.is_image else None,
    )
    session.add(image)
    study.touched_at = now
    if earlier:
        _replace(session, earlier, study, quiet_seconds)
    if arrival.is_image:
        study.received_at, study.taken_at = now, arrival.taken_at
        study.patient_name, study.accession = arrival.patient_name, arrival.accession
        expect_report(study, quiet_seconds)
        image.rank = study.rank
    session.flush()
    detail = f"received {'image' if arrival.is_image else 'object'} {image.id} from {arrival.peer}"
    record(session, Happened.RECEIVED, detail, study.id, arrival.peer)


def _restore(session: Session, image: Image, file: str) -> str:
    """After retention, a resend brings the pixels back, so that the study can be reanalysed."""
    header_file, image.file, image.has_pixels = image.file, file, True
    study = session.get_one(Study, image.study_id)
    study.touched_at = time.time()
    record(session, Happened.RECEIVED, f"received image {image.id} again", study.id, study.peer)
    return header_file


def _replace(session: Session, earlier: Image, new_study: Study, quiet_seconds: float) -> None:
    """The same SOP UID came back changed, so unsent results about the first may be wrong."""
    was_reported_on = earlier.state == ImageState.CURRENT
    earlier.state, earlier.due_at, earlier.claim = ImageState.REPLACED, None, None
    flag(session, earlier.study_id, CHANGED if earlier.study_id == new_study.id else MOVED)
    if was_reported_on:
        unsent = Delivery.study_id == earlier.study_id, Delivery.due_at.is_not(None)
        session.execute(
            update(Delivery)
            .where(*unsent)
            .values(cancelled=Delivery.sent_at.is_(None), due_at=None, claim=None)
        )
        ask_for_report(session, session.get_one(Study, earlier.study_id), quiet_seconds)


def _study_of(session: Session, arrival: Arrival) -> tuple[Study, int]:
    """And how many objects it holds."""
    if known := session.execute(SAME_STUDY, {"identity": arrival.study_identity}).first():
        return known[0], known[1]
    claimed = {"uid": arrival.study_uid, "peer": arrival.peer, "patient": arrival.patient_id}
    other = None if arrival.peer == UPLOADS else session.scalar(OF_ANOTHER_PATIENT, claimed)
    study = Study(
        identity=arrival.study_identity,
        peer=arrival.peer,
        study_uid=arrival.study_uid,
        patient_id=arrival.patient_id,
        patient_name=arrival.patient_name,
        accession=arrival.accession,
        received_at=time.time(),
    )
    session.add(study)
    session.flush()
    for study_id in (other, study.id) if other else ():
        flag(session, study_id, TWO_PATIENTS)
    return study, 0


def _hold_report(session: Session, study_id: int, association: str) -> None:
    expires_at = time.time() + TRANSFER_SECONDS
    connection = session.connection()
    extended = {"name": association, "study": study_id, "until": expires_at}
    if not connection.execute(EXTEND_TRANSFER, extended).rowcount:
        started = {"association": association, "study_id": study_id, "expires_at": expires_at}
        connection.execute(START_TRANSFER, started)
