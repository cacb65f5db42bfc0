"""Builds what each destination has ordered, each object once, and writes it to the spool."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from io import BytesIO

import numpy as np
from pydicom import Dataset
from pydicom.uid import generate_uid

from node.configuration.destinations import Layout, ResultKind
from node.reporting.capture import build_capture, build_summary
from node.reporting.edition import Edition, Predecessor, View
from node.reporting.oru import HL7, build_oru
from node.reporting.presentation import build_presentation_state, can_present
from node.reporting.report import build_report
from node.reporting.segmentation import build_segmentation
from node.routing.orders import Order
from node.storage.store import Store
from node.storage.tables import Delivery, Image, Study
from pipelines.drawing import Colours

Key = tuple[ResultKind, int | None, Predecessor | None, Layout | None]


class Packer:
    def __init__(
        self, store: Store, study: Study, images: Sequence[Image], views: Sequence[View]
    ) -> None:
        self._store, self._study = store, study
        self._images = dict(zip(views, images, strict=True))
        self._packed: dict[Key, tuple[str, str, str]] = {}
        self._files: list[str] = []
        title = store.settings.listener.ae_title
        self.edition = cache(lambda before: Edition(tuple(views), study.reports + 1, before, title))

    def deliveries(self, order: Order) -> Iterator[Delivery]:
        """The summary goes first, and the report last: whoever sees it also has the pictures."""
        edition = self.edition(_predecessor(order.earlier))
        if ResultKind.CAPTURE in order.kinds:
            yield self._queued(
                order, ResultKind.CAPTURE, None, partial(build_summary, edition, self._drawing)
            )
        for view, image in self._images.items():
            had = {
                d.kind
                for d in order.earlier
                if d.image_id == image.id and d.version >= image.first_version
            }
            for kind, build in self._builders(edition, view).items():
                if kind in order.kinds and kind not in had:
                    yield self._queued(order, kind, image.id, build)
        if ResultKind.REPORT in order.kinds:
            yield self._queued(
                order, ResultKind.REPORT, None, partial(build_report, edition, order.layout)
            )

    def message(self, order: Order, header: Dataset) -> Delivery:
        assert order.worklist is not None
        uid, edition = generate_uid(None), self.edition(None)
        text = build_oru(edition, header, order.worklist, is_correction=bool(order.earlier))
        return self._delivery(order, HL7, None, (uid, uid, self._keep(".hl7", text.encode())))

    def discard(self) -> None:
        for file in self._files:
            self._store.spool.discard(file)

    def _keep(self, suffix: str, content: bytes) -> str:
        self._files.append(self._store.spool.keep(suffix, lambda file: file.write(content)))
        return self._files[-1]

    def _builders(self, edition: Edition, view: View) -> dict[ResultKind, Callable[[], Dataset]]:
        builders: dict[ResultKind, Callable[[], Dataset]] = {}
        if file := self._images[view].drawing_file:
            path = self._store.spool.path(file)
            builders[ResultKind.CAPTURE] = lambda: build_capture(edition, view, np.load(path))
        if view.result.reported_findings and can_present(view.header):
            builders[ResultKind.PRESENTATION_STATE] = partial(
                build_presentation_state, edition, view
            )
        if view.result.reported_findings and view.result.size:
            builders[ResultKind.SEGMENTATION] = partial(build_segmentation, edition, view)
        return builders

    def _drawing(self, view: View) -> Colours | None:
        file = self._images[view].drawing_file
        return np.load(self._store.spool.path(file), mmap_mode="r") if file else None

    def _queued(
        self, order: Order, kind: ResultKind, image_id: int | None, build: Callable[[], Dataset]
    ) -> Delivery:
        layout = order.layout if kind is ResultKind.REPORT else None
        if (key := (kind, image_id, _predecessor(order.earlier), layout)) not in self._packed:
            dataset = build()
            # Not straight to the file: pydicom would pass a disk's fault off as an attribute's.
            dataset.save_as(encoded := BytesIO(), enforce_file_format=True)
            file = self._keep(".dcm", encoded.getvalue())
            self._packed[key] = dataset.SeriesInstanceUID, dataset.SOPInstanceUID, file
        return self._delivery(order, kind, image_id, self._packed[key])

    def _delivery(
        self, order: Order, kind: str, image_id: int | None, packed: tuple[str, str, str]
    ) -> Delivery:
        edition = self.edition(None)
        return Delivery(
            study_id=self._study.id,
            image_id=image_id,
            peer=order.destination,
            kind=kind,
            version=edition.version,
            conclusion=edition.study.conclusion,
            **dict(zip(("series_uid", "sop_uid", "file"), packed, strict=True)),
            rank=self._study.rank,
            due_at=time.time(),
        )


def _predecessor(earlier: Sequence[Delivery]) -> Predecessor | None:
    if reports := [delivery for delivery in earlier if delivery.kind == ResultKind.REPORT]:
        return Predecessor(reports[-1].version, reports[-1].series_uid, reports[-1].sop_uid)
    return Predecessor(earlier[-1].version) if earlier else None
