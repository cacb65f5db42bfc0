"""From intake to the PACS, step by step, on both databases. Only the analysis is stood in for."""

import errno
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pydicom import Dataset, uid
from pydicom.uid import ImplicitVRLittleEndian
from sqlalchemy import update

from node.delivering.problems import PeerError
from node.storage import jobs, queues
from node.storage.tables import Base, Delivery, Image, Study
from node.working import analysing
from node.working.analysing import MOST_ATTEMPTS, analyse_image
from node.working.publishing import publish_study
from pipelines.reading import dicom_file
from pipelines.reading.problems import DiskError
from tests.support.images import PATIENT_ID, radiograph
from tests.support.reports import of_modality, words
from tests.support.servers import wait_for
from tests.support.stepping import nothing_found


def test_the_migrations_make_exactly_the_tables(store):
    store.database.upgrade()
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_study_gets_a_summary_a_capture_for_each_image_and_then_one_report(node):
    first = radiograph()
    for image in (first, radiograph(like=first)):
        node.receive(image)
    assert [result.Modality for result in node.finish()] == ["OT", "OT", "OT", "SR"]


def test_the_report_waits_for_the_quiet_time_but_the_analysis_does_not(node):
    node.configure(studies={"quiet_seconds": 600})
    node.receive(radiograph())
    assert node.finish() == []
    assert node.rows(Image)[0].result["status"] == "analysed"


def test_a_peer_gets_only_the_kinds_it_asks_for(node):
    node.configure_peer(results=["sr"])
    node.receive(radiograph())
    assert [result.Modality for result in node.finish()] == ["SR"]


def test_a_late_image_brings_a_report_that_names_the_first(node):
    image = radiograph()
    node.receive(image)
    node.finish()
    node.receive(radiograph(like=image))
    _, _, first, _, _, second = node.finish()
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
    assert [result.PatientID for result in node.finish()] == [PATIENT_ID] * 3


def test_a_disk_that_fails_for_a_while_fails_no_image(node, monkeypatch):
    def failing(path):
        raise OSError(errno.EIO, "Input/output error")

    node.receive(radiograph())
    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_bytes", failing)
        for _ in range(MOST_ATTEMPTS + 1):
            with pytest.raises(OSError, match="Input/output"):
                node.work()
            node.let_time_pass()
    assert "No fracture found" in words(node.finish()[-1])


def test_an_image_that_arrives_while_the_report_is_built_is_in_it(node):
    image = radiograph()
    node.receive(image)
    node.drain(queues.due_images, lambda row: analyse_image(node.store, row, nothing_found))
    with jobs.claimed(node.store.database, queues.due_studies()) as study:
        node.receive(radiograph(like=image))
        node.drain(queues.due_images, lambda row: analyse_image(node.store, row, nothing_found))
        publish_study(node.store, study)
    assert node.count(Delivery) == 0
    (report,) = of_modality(node.finish(), "SR")
    assert "2 views" in words(report)


def test_resends_own_results_and_other_documents_start_nothing(node):
    image = radiograph()
    node.receive(image)
    _, capture, report = node.finish()
    renamed = radiograph(SOPInstanceUID=capture.SOPInstanceUID)
    dose_report = radiograph(like=image, SOPClassUID=uid.XRayRadiationDoseSRStorage)
    assert not any(node.receive(each) for each in (image, capture, report, renamed, dose_report))
    assert len(node.finish()) == 3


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
    assert [result.PatientID for result in node.finish()] == ["CORRECTED"] * 3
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
    assert len(refused) == 3


def test_an_image_that_keeps_crashing_is_reported_as_not_analysed(node):
    node.receive(radiograph())
    for _ in range(MOST_ATTEMPTS):
        node.work(analyse=lambda path: 1 / 0)
        node.let_time_pass()
    _, report = node.finish()
    assert "Not analysed: the analysis crashed" in words(report)
    assert "No fracture" not in words(report)


def test_a_claim_holds_while_renewed_and_lapses_when_its_holder_dies(node, monkeypatch):
    monkeypatch.setattr(jobs, "CLAIM_SECONDS", 1)
    database = node.store.database

    def is_due():
        with database.reading() as session:
            return session.scalar(queues.due_images())

    node.receive(radiograph())
    with jobs.claimed(database, queues.due_images()) as abandoned:
        threading.Event().wait(1.3)
        assert not is_due()
    wait_for(is_due, seconds=10)
    with jobs.claimed(database, queues.due_images()) as taken_over, database.writing() as session:
        assert not jobs.finish(session, abandoned)
        assert jobs.finish(session, taken_over)


def test_racing_senders_and_workers_do_each_job_once(node):
    first, analysed = radiograph(), []

    def send_and_work():
        for image in (first, radiograph(like=first), radiograph(like=first)):
            node.receive(image)
        node.drain(
            queues.due_images,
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


def test_a_peer_that_takes_only_implicit_vr_gets_its_results(node):
    for context in node.pacs._entity.supported_contexts:
        context.transfer_syntax = [ImplicitVRLittleEndian]
    node.receive(radiograph())
    assert [each.file_meta.TransferSyntaxUID for each in node.finish()] == [
        ImplicitVRLittleEndian
    ] * 3


def test_a_disk_fault_under_a_large_image_is_not_blamed_on_it(node, analyser, monkeypatch):
    def broken(*_, **__):
        raise OSError(errno.EIO, "Input/output error")

    node.receive(radiograph())
    monkeypatch.setattr(analysing, "MOST_READ_AHEAD_BYTES", 0)
    pipeline = partial(analyser.analyse, will_retry=True)
    with monkeypatch.context() as patched:
        patched.setattr(dicom_file, "dcmread", broken)
        with pytest.raises(DiskError):
            node.work(pipeline)
    assert [(image.attempts, image.result) for image in node.rows(Image)] == [(0, None)]
    node.let_time_pass()
    assert "too small" in words(node.finish(pipeline)[-1])
