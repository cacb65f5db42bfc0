"""From intake to the PACS, step by step, on both databases. Only the analysis is stood in for."""

import errno
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydicom import Dataset, uid
from sqlalchemy import func, select, update

from node.configuration.settings import ResultKind
from node.delivering.courier import Courier
from node.delivering.sending import PeerError
from node.receiving.arrival import Arrival
from node.receiving.intake import Intake
from node.storage import jobs
from node.storage.store import Store
from node.storage.tables import Base, Delivery, Image, Study
from node.working.analysing import MOST_ATTEMPTS, analyse_image
from node.working.publishing import publish_study
from pipelines.analysis import Analysis
from pipelines.results import ImageResult, Status, Verdict
from tests.support.images import PATIENT_ID, encoded, radiograph
from tests.support.reports import of_modality, words
from tests.support.servers import wait_for


def nothing_found(path):
    return Analysis(
        ImageResult(Status.ANALYSED, probability=0.01, verdict=Verdict.NEGATIVE),
        np.zeros((8, 8, 3), np.uint8),
    )


class Node:
    def __init__(self, store, pacs):
        self.store, self.pacs = store, pacs

    def receive(self, dataset, peer="PACS"):
        content, intake = encoded(dataset), Intake(self.store)
        is_new = intake.admit(Arrival.of(content, peer), content, "association")
        intake.end_transfers("association")
        return is_new

    def drain(self, due, work):
        while True:
            with jobs.claimed(self.store.database, due()) as job:
                if job is None:
                    return
                work(job)

    def work(self, analyse=nothing_found):
        self.drain(jobs.due_images, lambda image: analyse_image(self.store, image, analyse))
        self.drain(jobs.due_studies, lambda study: publish_study(self.store, study))

    def deliver(self):
        Courier(self.store, self.pacs.peer).deliver_due()

    def finish(self):
        self.work()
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


@pytest.fixture
def node(store, pacs):
    return Node(store, pacs)


def test_the_migrations_make_exactly_the_tables(store):
    store.database.upgrade()
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_study_gets_a_capture_for_each_image_and_then_one_report(node):
    first = radiograph()
    for image in (first, radiograph(like=first)):
        node.receive(image)
    assert [result.Modality for result in node.finish()] == ["OT", "OT", "SR"]


def test_the_report_waits_for_the_quiet_time_but_the_analysis_does_not(store, pacs):
    quiet = store.settings.studies.model_copy(update={"quiet_seconds": 600})
    node = Node(
        Store(store.settings.model_copy(update={"studies": quiet}), store.database, store.spool),
        pacs,
    )
    node.receive(radiograph())
    assert node.finish() == []
    with store.database.reading() as session:
        assert session.get_one(Image, 1).result["status"] == "analysed"


def test_a_peer_gets_only_the_kinds_it_asks_for(store, pacs):
    peer = pacs.peer.model_copy(update={"results": {ResultKind.REPORT}})
    node = Node(
        Store(store.settings.model_copy(update={"peers": (peer,)}), store.database, store.spool),
        pacs,
    )
    node.receive(radiograph())
    assert [result.Modality for result in node.finish()] == ["SR"]


def test_a_late_image_brings_a_report_that_names_the_first(node):
    image = radiograph()
    node.receive(image)
    node.finish()
    node.receive(radiograph(like=image))
    _, first, _, second = node.finish()
    predecessor = second.PredecessorDocumentsSequence[0].ReferencedSeriesSequence[0]
    assert predecessor.ReferencedSOPSequence[0].ReferencedSOPInstanceUID == first.SOPInstanceUID
    assert "replaces version 1" in words(second)
    assert "2 views" in words(second)
    assert second.SeriesDescription.endswith("replaces v1")


def test_a_report_never_overtakes_the_one_it_replaces(node):
    image = radiograph()
    node.receive(image)
    node.work()
    with node.store.database.writing() as session:
        session.execute(update(Delivery).values(due_at=time.time() + 60, attempts=9))
    node.receive(radiograph(like=image))
    assert node.finish() == []
    node.let_time_pass()
    assert [report.SeriesNumber for report in of_modality(node.finish(), "SR")] == [9002, 9004]


def test_a_damaged_attribute_costs_no_result(node):
    image, item = radiograph(), Dataset()
    item.add_new("SimpleFrameList", "OB", b"\1\2")
    image.RequestAttributesSequence = [item]
    image.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
    node.receive(image)
    assert [result.PatientID for result in node.finish()] == [PATIENT_ID] * 2


def test_a_disk_that_fails_for_a_while_fails_no_image(node, monkeypatch):
    def failing(path):
        raise OSError(errno.EIO, "Input/output error")

    node.receive(radiograph())
    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_bytes", failing)
        for _ in range(MOST_ATTEMPTS + 1):
            with pytest.raises(OSError, match="Input/output"):
                node.work(lambda path: Analysis(ImageResult(Status.FAILED, "cannot be read")))
            node.let_time_pass()
    assert "No fracture found" in words(node.finish()[-1])


def test_an_image_that_arrives_while_the_report_is_built_is_in_it(node):
    image = radiograph()
    node.receive(image)
    node.drain(jobs.due_images, lambda row: analyse_image(node.store, row, nothing_found))
    with jobs.claimed(node.store.database, jobs.due_studies()) as study:
        node.receive(radiograph(like=image))
        node.drain(jobs.due_images, lambda row: analyse_image(node.store, row, nothing_found))
        publish_study(node.store, study)
    assert node.count(Delivery) == 0
    (report,) = of_modality(node.finish(), "SR")
    assert "2 views" in words(report)


def test_resends_own_results_and_other_documents_start_nothing(node):
    image = radiograph()
    node.receive(image)
    capture, report = node.finish()
    renamed = radiograph(SOPInstanceUID=capture.SOPInstanceUID)
    dose_report = radiograph(like=image, SOPClassUID=uid.XRayRadiationDoseSRStorage)
    assert not any(node.receive(each) for each in (image, capture, report, renamed, dose_report))
    assert len(node.finish()) == 2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({}, {"PatientID": "OTHER"}),
        ({}, {"IssuerOfPatientID": "ELSEWHERE"}),
        ({"PatientID": ""}, {"PatientID": "", "PatientName": "Other^One"}),
    ],
)
def test_two_patients_under_one_study_uid_are_never_combined(node, first, second):
    image = radiograph(**first)
    sent = [image, radiograph(like=image, **second)]
    for each in sent:
        node.receive(each)
    for report, source in zip(of_modality(node.finish(), "SR"), sent, strict=True):
        assert (report.PatientID, report.PatientName) == (source.PatientID, source.PatientName)
        assert "1 view" in words(report)


def test_a_corrected_patient_cancels_what_was_not_yet_sent(node):
    image = radiograph()
    node.receive(image)
    node.work()
    image.PatientID = "CORRECTED"
    node.receive(image)
    assert [result.PatientID for result in node.finish()] == ["CORRECTED"] * 2
    assert node.count(Image) == 2


def test_results_go_only_to_their_sender(node):
    node.receive(radiograph(PatientID="THEIRS"), peer="ELSEWHERE")
    node.receive(radiograph())
    assert {result.PatientID for result in node.finish()} == {PATIENT_ID}


def test_a_pacs_that_is_down_then_refuses_gets_each_object_once_under_one_uid(node):
    node.receive(radiograph())
    node.work()
    with pytest.raises(PeerError, match="no DICOM answer"):
        node.deliver()
    refused, accept = [], node.pacs.store
    node.pacs.store = lambda event: (refused.append(event.dataset.SOPInstanceUID), 0xA700)[1]
    node.let_time_pass()
    assert node.finish() == []
    node.pacs.store = lambda event: accept(event) or 0xB000
    for _ in range(2):
        node.let_time_pass()
        node.finish()
    assert [result.SOPInstanceUID for result in node.pacs.received] == refused
    assert len(refused) == 2


def test_an_image_that_keeps_crashing_is_reported_as_not_analysed(node):
    node.receive(radiograph())
    for _ in range(MOST_ATTEMPTS):
        node.work(analyse=lambda path: 1 / 0)
        node.let_time_pass()
    (report,) = node.finish()
    assert "Not analysed: the analysis crashed" in words(report)
    assert "No fracture" not in words(report)


def test_a_claim_holds_while_renewed_and_lapses_when_its_holder_dies(node, monkeypatch):
    monkeypatch.setattr(jobs, "CLAIM_SECONDS", 1)
    database = node.store.database

    def is_due():
        with database.reading() as session:
            return session.scalar(jobs.due_images())

    node.receive(radiograph())
    with jobs.claimed(database, jobs.due_images()) as abandoned:
        threading.Event().wait(1.3)
        assert not is_due()
    wait_for(is_due, seconds=10)
    with jobs.claimed(database, jobs.due_images()) as taken_over, database.writing() as session:
        assert not jobs.finish(session, abandoned)
        assert jobs.finish(session, taken_over)


def test_racing_senders_and_workers_do_each_job_once(node):
    first, analysed = radiograph(), []

    def send_and_work():
        for image in (first, radiograph(like=first), radiograph(like=first)):
            node.receive(image)
        node.drain(
            jobs.due_images,
            lambda image: (
                analysed.append(image.id),
                analyse_image(node.store, image, nothing_found),
            ),
        )

    threads = [threading.Thread(target=send_and_work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert node.count(Study) == 1
    assert len(analysed) == len(set(analysed)) == node.count(Image) == 9
