"""Removes the pixels of studies that are done with. Headers, results and the audit trail stay."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy import ColumnElement, exists, func, select, union_all
from sqlalchemy.orm import Session

from node.logs import cause
from node.storage.audit import Happened, record
from node.storage.store import Store
from node.storage.tables import Delivery, Event, Feedback, Image, Study
from pipelines.reading.dicom_file import read_header

log = logging.getLogger(__name__)

DAY = 86400
LONGEST_REST_SECONDS = 60
# Icons, overlays, waveforms and enclosed documents may show what the pixels did.
PICTURE_GROUPS = (0x0088, 0x0042, 0x5400, *range(0x6000, 0x6020))


class Retention(threading.Thread):
    def __init__(self, store: Store) -> None:
        super().__init__(name="retention", daemon=True)
        self._store = store
        self._keep_seconds = store.settings.storage.keep_pixels_days * DAY
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()
        self.join()

    def run(self) -> None:
        next_tidying = 0.0
        while not self._stopping.wait(min(max(self._keep_seconds, 1), LONGEST_REST_SECONDS)):
            try:
                self.purge_expired()
                if time.time() > next_tidying:
                    self.remove_strays()
                    next_tidying = time.time() + DAY
            except Exception as error:  # noqa: BLE001 - an outage must not end retention
                log.error("Retention waits: %s", cause(error))

    def purge_expired(self) -> None:
        with self._store.database.reading() as session:
            expired = list(session.scalars(select(Study.id).where(*self._expired())))
        for study_id in expired:
            if self._stopping.is_set():
                return
            try:
                self._purge(study_id)
            except OSError as error:
                log.error("Study %d: its pixels stay: %s", study_id, cause(error))

    def remove_strays(self) -> None:
        """Files that a crash left without a row. Those older than this database are not its own."""
        columns = (Image.file, Image.drawing_file, Delivery.file)
        until = time.time() - max(self._keep_seconds, DAY)
        with self._store.database.reading() as session:
            since = session.scalar(select(func.min(Event.at))) or until
            named = set(session.scalars(union_all(*map(select, columns))))
        for name in self._store.spool.names():
            with suppress(FileNotFoundError):
                if (
                    name not in named
                    and since < self._store.spool.path(name).stat().st_mtime < until
                ):
                    self._store.spool.discard(name)

    def _expired(self) -> tuple[ColumnElement[bool], ...]:
        return (
            Study.touched_at <= time.time() - self._keep_seconds,
            Study.due_at.is_(None),
            *(
                ~exists().where(t.study_id == Study.id, t.due_at.is_not(None))
                for t in (Image, Delivery)
            ),
        )

    def _purge(self, study_id: int) -> None:
        with self._store.database.reading() as session:
            images = _with_pixels(session, study_id)
        headers = {image.id: self._keep_header(image) for image in images}
        unwanted: list[str | None] = list(headers.values())
        with self._store.database.writing() as session:
            study = session.scalar(select(Study).where(Study.id == study_id, *self._expired()))
            images = _with_pixels(session, study_id)
            if study and {image.id for image in images} == headers.keys():
                unwanted, study.touched_at = [], None
                for image in images:
                    unwanted += [image.file, image.drawing_file]
                    image.file, image.drawing_file, image.has_pixels = (
                        headers[image.id],
                        None,
                        False,
                    )
                for delivery in session.scalars(select(Delivery).filter_by(study_id=study_id)):
                    unwanted.append(delivery.file)
                    delivery.file = ""
                record(session, Happened.PURGED, "its pixels were removed", study_id)
        for name in filter(None, unwanted):
            self._store.spool.discard(name)

    def _keep_header(self, image: Image) -> str:
        """A late image's report still needs it."""
        with self._store.spool.path(image.file).open("rb") as file:
            header = read_header(file)
        for tag in [tag for tag in header.keys() if tag.is_private or tag.group in PICTURE_GROUPS]:  # noqa: SIM118
            del header[tag]
        return self._store.spool.keep(".dcm", header.save_as)


def _with_pixels(session: Session, study_id: int) -> list[Image]:
    has_feedback = exists().where(Feedback.image_id == Image.id)
    own = select(Image).filter_by(study_id=study_id, has_pixels=True)
    return list(session.scalars(own.where(~has_feedback)))
