"""The job of building a complete study's results, once, and putting them in the outbox."""

import logging
import time
from dataclasses import dataclass

from pydicom import Dataset
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from node.logs import cause
from node.reporting.edition import View
from node.reporting.identity import essentials
from node.routing.orders import Order, orders
from node.storage.audit import Happened, flag, record
from node.storage.jobs import finish, postpone
from node.storage.store import Store
from node.storage.tables import Delivery, Image, ImageState, Study
from node.working.packing import Packer
from pipelines.conclusion import Conclusion
from pipelines.reading.dicom_file import read_header
from pipelines.results import ImageResult

log = logging.getLogger(__name__)

ATTEMPTS_BEFORE_FLAG = 4


def publish_study(store: Store, study: Study) -> None:
    with store.database.reading() as session:
        received = list(
            session.scalars(select(Image).filter_by(study_id=study.id).order_by(Image.id))
        )
        standing = select(Delivery).filter_by(study_id=study.id, cancelled=False)
        earlier = list(session.scalars(standing.order_by(Delivery.id)))
    images = [image for image in received if image.state == ImageState.CURRENT]
    if any(image.due_at is not None for image in images):
        return  # One has just arrived, and has asked for a later report.
    try:
        headers = [_header(store, image) for image in images or received[-1:]]
        try:
            packed = _packed(store, study, images, headers, earlier)
        except Exception as error:
            if _may_pass(error):
                raise
            # Whatever oddity of a header keeps the results from being built should not cost them.
            log.warning("Study %d: its results get a bare header: %s", study.id, cause(error))
            packed = _packed(store, study, images, [*map(essentials, headers)], earlier)
    except Exception as error:  # noqa: BLE001 - the study stays due, whatever went wrong
        log.error("Study %d: its results could not be built: %s", study.id, cause(error))
        with store.database.writing() as session:
            postpone(session, study)
            if study.attempts >= ATTEMPTS_BEFORE_FLAG:
                flag(session, study.id, f"its results cannot be built: {cause(error)}")
    else:
        if not _committed(store, study, packed):
            packed.packer.discard()


@dataclass(frozen=True)
class Packed:
    packer: Packer
    conclusion: Conclusion
    orders: list[Order]
    deliveries: list[Delivery]


def _packed(
    store: Store, study: Study, images: list[Image], headers: list[Dataset], earlier: list[Delivery]
) -> Packed:
    results = (ImageResult.from_json(image.result or {}) for image in images)
    packer = Packer(store, study, images, [*map(View, headers, results)])
    try:
        conclusion = packer.edition(None).study.conclusion
        wanted = list(orders(store.directory, study, images, conclusion, earlier))
        deliveries = [d for order in wanted if order.kinds for d in packer.deliveries(order)]
        deliveries += [packer.message(order, headers[-1]) for order in wanted if order.worklist]
    except Exception:
        packer.discard()
        raise
    if all(image.is_ruled_out for image in images):
        conclusion = Conclusion.NOT_ANALYSED
    return Packed(packer, conclusion, wanted, deliveries)


def _header(store: Store, image: Image) -> Dataset:
    with store.spool.path(image.file).open("rb") as file:
        return read_header(file)


def _may_pass(error: Exception) -> bool:
    """pydicom raises an OSError without a number for a value that it cannot encode."""
    is_disk = isinstance(error, OSError) and error.errno is not None
    return is_disk or isinstance(error, SQLAlchemyError | MemoryError)


def _committed(store: Store, study: Study, packed: Packed) -> bool:
    conclusion, deliveries = packed.conclusion, packed.deliveries
    now, version = time.time(), study.reports + 1
    columns = {"reports": version, "conclusion": conclusion, "quiet_until": None, "touched_at": now}
    with store.database.writing() as session:
        if not finish(session, study, **columns, answered_at=None if deliveries else now):
            return False
        session.add_all(deliveries)
        record(session, Happened.REPORTED, f"report {version} is ready", study.id)
        for order in (order for order in packed.orders if order.withheld):
            detail = f"nothing goes to {order.destination}: {order.withheld}"
            record(session, Happened.WITHHELD, detail, study.id)
    return True
