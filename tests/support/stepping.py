"""A node whose steps a test takes one at a time. Only the analysis is stood in for."""

from io import BytesIO

import numpy as np
from sqlalchemy import func, select, update

from models.anatomy import Region
from models.geometry import Box, Size
from node.configuration.settings import Settings
from node.delivering.courier import Courier
from node.receiving.arrival import Arrival
from node.receiving.incoming import spool_whole
from node.receiving.intake import Intake
from node.storage import jobs, queues
from node.storage.store import Store
from node.storage.tables import Delivery, Event, Image, Study
from node.working.analysing import analyse_image
from node.working.publishing import publish_study
from pipelines.analysis import Analysis
from pipelines.results import Finding, ImageResult, Status, Verdict
from tests.support.images import encoded


def fracture_found(encoded):
    finding = Finding(Box(10, 10, 40, 30), 0.9, Verdict.POSITIVE)
    result = ImageResult(
        Status.ANALYSED,
        region=Region.WRIST,
        probability=0.9,
        verdict=Verdict.POSITIVE,
        findings=(finding,),
        size=Size(80, 60),
    )
    return Analysis(result, np.zeros((864, 1152, 3), np.uint8))


def nothing_found(encoded):
    return Analysis(
        ImageResult(Status.ANALYSED, probability=0.01, verdict=Verdict.NEGATIVE, size=Size(80, 60)),
        np.zeros((8, 8, 3), np.uint8),
    )


class Node:
    def __init__(self, store, pacs):
        self.store, self.pacs = store, pacs

    def receive(self, dataset, peer="PACS"):
        return self.receive_bytes(encoded(dataset), peer)

    def receive_bytes(self, content, peer="PACS"):
        intake = Intake(self.store)
        arrival = Arrival.of(BytesIO(content), peer)
        is_new = intake.admit(arrival, spool_whole(self.store, content), "association")
        intake.end_transfers("association")
        return is_new

    def drain(self, due, work):
        while True:
            with jobs.claimed(self.store.database, due()) as job:
                if job is None:
                    return
                work(job)

    def work(self, analyse=nothing_found):
        self.drain(queues.due_images, lambda image: analyse_image(self.store, image, analyse))
        self.drain(queues.due_studies, lambda study: publish_study(self.store, study))

    def deliver(self, name="PACS"):
        Courier(self.store, name).deliver_due()

    def configure(self, **changes):
        settings = Settings(**dict(self.store.settings) | changes)
        self.store = Store(settings, self.store.database, self.store.spool)

    def configure_peer(self, others=(), **changes):
        self.configure(peers=(self.pacs.peer.model_dump(exclude_unset=True) | changes, *others))

    def rows(self, table):
        with self.store.database.reading() as session:
            return list(session.scalars(select(table).order_by(table.id)))

    def trail(self):
        return "\n".join(f"{event.kind}: {event.detail}" for event in self.rows(Event))

    def finish(self, analyse=nothing_found):
        self.work(analyse)
        with self.pacs:
            self.deliver()
        return self.pacs.received

    def let_time_pass(self):
        with self.store.database.writing() as session:
            for table in (Image, Study, Delivery):
                session.execute(update(table).where(table.due_at.is_not(None)).values(due_at=0))

    def count(self, table):
        with self.store.database.reading() as session:
            return session.scalar(select(func.count()).select_from(table))
