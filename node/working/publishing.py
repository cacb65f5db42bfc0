"""The job of building a complete study's results, once, and putting them in the outbox."""

import logging
import time
from collections.abc import Iterator

import numpy as np
from pydicom import Dataset
from sqlalchemy import select

from node.configuration.settings import ResultKind
from node.logs import cause
from node.reporting.capture import build_capture
from node.reporting.edition import Edition, Predecessor, View
from node.reporting.report import build_report
from node.storage.jobs import finish, postpone
from node.storage.store import Store
from node.storage.tables import Delivery, Image, ImageState, Study
from pipelines.reading.dicom_file import parse, without_damage
from pipelines.results import ImageResult

log = logging.getLogger(__name__)


def publish_study(store: Store, study: Study) -> None:
    with store.database.reading() as session:
        current = select(Image).filter_by(study_id=study.id, state=ImageState.CURRENT)
        images = list(session.scalars(current.order_by(Image.id)))
        standing = select(Delivery).filter_by(study_id=study.id, cancelled=False)
        earlier = list(session.scalars(standing.order_by(Delivery.id)))
    if any(image.result is None for image in images):
        return  # One has just arrived, and has asked for a later report.
    deliveries: list[Delivery] = []
    try:
        edition = _edition(store, study, images, earlier)
        deliveries.extend(_deliveries(store, study, edition, images, earlier) if images else ())
    except Exception as error:  # noqa: BLE001 - the study stays due, whatever went wrong
        log.error("Study %d: its results could not be built: %s", study.id, cause(error))
        with store.database.writing() as session:
            postpone(session, study)
    else:
        conclusion = edition.study.conclusion
        with store.database.writing() as session:
            if published := finish(session, study, reports=edition.version, conclusion=conclusion):
                session.add_all(deliveries)
        if published:
            _log_outcome(study, edition, earlier)
            return
    for delivery in deliveries:
        store.spool.discard(delivery.file)


def _log_outcome(study: Study, edition: Edition, earlier: list[Delivery]) -> None:
    if edition.views:
        log.info("Study %d: report %d is ready", study.id, edition.version)
    elif earlier:
        log.warning(
            "Study %d: its images came again under another patient or study. "
            "Remove its earlier results from %s",
            study.id,
            study.peer,
        )


def _edition(store: Store, study: Study, images: list[Image], earlier: list[Delivery]) -> Edition:
    views = []
    for image in images:
        with store.spool.path(image.file).open("rb") as file:
            views.append(
                View(
                    without_damage(parse(file, pixels=False)),
                    ImageResult.from_json(image.result or {}),
                )
            )
    reports = [delivery for delivery in earlier if delivery.kind == ResultKind.REPORT]
    last = reports[-1] if reports else None
    predecessor = Predecessor(last.version, last.series_uid, last.sop_uid) if last else None
    return Edition(tuple(views), study.reports + 1, predecessor, store.settings.listener.ae_title)


def _deliveries(
    store: Store, study: Study, edition: Edition, images: list[Image], earlier: list[Delivery]
) -> Iterator[Delivery]:
    def queued(kind: ResultKind, dataset: Dataset, image_id: int | None = None) -> Delivery:
        return Delivery(
            study_id=study.id,
            image_id=image_id,
            peer=study.peer,
            kind=kind,
            version=edition.version,
            series_uid=dataset.SeriesInstanceUID,
            sop_uid=dataset.SOPInstanceUID,
            file=store.spool.keep(
                ".dcm", lambda file: dataset.save_as(file, enforce_file_format=True)
            ),
            due_at=time.time(),
        )

    peer = store.settings.peer(study.peer)
    wanted = peer.results if peer else frozenset(ResultKind)
    captured = {delivery.image_id for delivery in earlier}
    for image, view in zip(images, edition.views, strict=True):
        if ResultKind.CAPTURE in wanted and image.drawing_file and image.id not in captured:
            drawing = np.load(store.spool.path(image.drawing_file))
            yield queued(ResultKind.CAPTURE, build_capture(edition, view, drawing), image.id)
    # The report goes last, so that whoever sees it also has the pictures.
    if ResultKind.REPORT in wanted:
        yield queued(ResultKind.REPORT, build_report(edition))
