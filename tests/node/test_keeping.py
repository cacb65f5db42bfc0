"""Retention, priorities, flags, the audit trail, and the upgrade of a stored database."""

import errno
import os
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pytest
from pydicom import dcmread
from sqlalchemy import MetaData, create_engine, text, update

from models.errors import InputError
from node.administering.actions import reanalyse, resend
from node.administering.feedback import give_feedback, withdraw_feedback
from node.configuration.settings import Settings
from node.demo.pacs import StandInPacs
from node.receiving import filing
from node.scheduling.broker import celery_app
from node.storage import jobs, queues
from node.storage.database import Database
from node.storage.retention import DAY, Retention
from node.storage.store import Store
from node.storage.tables import Event, Image, Study
from node.working import packing
from tests.support.images import PATIENT_ID, radiograph
from tests.support.reports import of_modality, words
from tests.support.stepping import Node, fracture_found

STORED = Path(__file__).parent / "stored"


def purge_after(node, days):
    with node.store.database.writing() as session:
        session.execute(update(Study).values(touched_at=Study.touched_at - days * DAY))
    Retention(node.store).purge_expired()


def files_with_pixels(node):
    paths = map(node.store.spool.path, node.store.spool.names())
    return [path for path in paths if path.suffix == ".npy" or "PixelData" in dcmread(path)]


def test_retention_removes_pixels_only_once_they_are_delivered_and_old(node):
    node.receive(first := radiograph())
    purge_after(node, 100)
    node.work()
    purge_after(node, 100)
    assert len(node.finish()) == 3
    purge_after(node, 13)
    assert len(files_with_pixels(node)) == 4
    purge_after(node, 2)
    assert files_with_pixels(node) == []
    for action in (resend, reanalyse):
        with pytest.raises(InputError, match="Retention has removed"):
            action(node.store, 1, "admin")

    node.receive(radiograph(like=first))
    assert "2 views" in words(node.finish()[-1])

    assert not node.receive(first)
    reanalyse(node.store, 1, "admin")
    assert "Fracture. This replaces version 2." in words(node.finish(fracture_found)[-1])


def test_retention_keeps_an_image_for_as_long_as_it_has_feedback(node):
    node.receive(radiograph())
    node.finish()
    give_feedback(node.store, 1, True, [], False, "admin")
    purge_after(node, 100)
    assert len(files_with_pixels(node)) == 2
    withdraw_feedback(node.store, 1, "admin")
    purge_after(node, 100)
    assert files_with_pixels(node) == []


def test_only_old_strays_of_this_database_are_removed(node):
    node.receive(radiograph())
    spool, (own,) = node.store.spool, node.store.spool.names()
    young, old, foreign = (spool.keep(".dcm", lambda file: None) for _ in range(3))
    with node.store.database.writing() as session:
        session.execute(update(Event).values(at=time.time() - 50 * DAY))
    for name, days in ((own, 40), (old, 40), (foreign, 60)):
        os.utime(spool.path(name), (0, time.time() - days * DAY))
    Retention(node.store).remove_strays()
    assert set(spool.names()) == {own, young, foreign}


def test_fresh_studies_go_ahead_of_old_ones_and_of_a_backlog(node, monkeypatch):
    today = {"StudyDate": f"{datetime.now():%Y%m%d}"}
    monkeypatch.setattr(queues, "WAVE_SECONDS", 600)
    node.receive(radiograph(PatientID="OLD"))
    node.receive(radiograph(PatientID="BACKLOG", **today))
    monkeypatch.setattr(queues, "WAVE_SECONDS", 300)  # Numbers the next one as a later wave.
    node.receive(radiograph(PatientID="FRESH", **today))
    with jobs.claimed(node.store.database, queues.due_images()) as first:
        assert first.study_id == 3
    node.let_time_pass()
    assert [each.PatientID for each in of_modality(node.finish(), "SR")] == [
        "FRESH",
        "BACKLOG",
        "OLD",
    ]


@pytest.mark.parametrize(
    ("changes", "peer", "flags"),
    [
        ({"PatientID": "OTHER", "SOPInstanceUID": "1.2"}, "PACS", [filing.TWO_PATIENTS] * 2),
        ({"IssuerOfPatientID": "X", "SOPInstanceUID": "1.2"}, "PACS", [filing.TWO_PATIENTS] * 2),
        ({"PatientID": "OTHER"}, "ELSEWHERE", [filing.TWO_PATIENTS] * 2),
        ({"PatientID": "OTHER"}, "PACS", [filing.MOVED, filing.TWO_PATIENTS]),
        ({"PixelData": bytes(4800)}, "PACS", [filing.CHANGED]),
        ({}, "ELSEWHERE", [None, None]),
        ({}, "PACS", [None]),
    ],
)
def test_each_conflict_is_flagged(node, changes, peer, flags):
    node.receive(image := radiograph())
    image.update(changes)
    node.receive(image, peer)
    assert [study.flag for study in node.rows(Study)] == flags


def test_the_same_study_from_two_peers_is_answered_to_each(node):
    other, image = StandInPacs("OTHER"), radiograph()
    node.configure_peer([other.peer])
    node.receive(image)
    node.receive(image, "OTHER")
    node.finish()
    with other:
        node.deliver("OTHER")
    assert len(node.pacs.received) == len(other.received) == 3


def test_a_header_that_breaks_the_results_costs_only_its_oddity(node, monkeypatch):
    build = packing.build_report

    def fussy(edition, layout):
        assert "StudyDescription" not in edition.newest_header
        return build(edition, layout)

    monkeypatch.setattr(packing, "build_report", fussy)
    node.receive(radiograph(StudyDescription="odd"))
    assert [each.PatientID for each in node.finish()] == [PATIENT_ID] * 3
    assert len(list(node.store.spool.names())) == 5


@pytest.mark.parametrize("outages", [1, 2, 4])
def test_a_passing_disk_fault_costs_the_results_nothing(node, monkeypatch, outages):
    build, faults = packing.build_report, [OSError(errno.EIO, "Input/output error")] * outages

    def shaky(*arguments):
        if faults:
            raise faults.pop()
        return build(*arguments)

    monkeypatch.setattr(packing, "build_report", shaky)
    node.receive(source := radiograph())
    for _ in range(outages):
        node.work()
        node.let_time_pass()
    assert [each.PatientBirthDate for each in node.finish()] == [source.PatientBirthDate] * 3


def test_a_resend_keeps_the_uids_and_a_reanalysis_replaces_the_report(node):
    node.receive(radiograph())
    first = list(node.finish())
    resend(node.store, 1, "ann")
    assert node.finish()[3:] == first
    reanalyse(node.store, 1, "ann")
    second = node.finish(fracture_found)[6:]
    assert "Fracture. This replaces version 1." in words(second[2])
    resend(node.store, 1, "ann")
    assert node.finish()[9:] == second
    assert [event.kind for event in node.rows(Event)][:7] == [
        *("received", "analysed", "reported"),
        *["delivered"] * 3,
        "admin",
    ]
    assert PATIENT_ID not in node.trail()


def test_the_broker_takes_only_json(store):
    assert list(celery_app(store.settings).conf.accept_content) == ["json"]


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
@pytest.mark.parametrize("stored", sorted(STORED.iterdir()), ids=lambda path: path.name)
def test_a_stored_node_opens_whole_and_goes_on(request, settings, pacs, stored, engine):
    """Each holds a delivered study, one in the outbox, and one that is not yet analysed."""
    shutil.copytree(stored, settings.data_dir)
    with closing(sqlite3.connect(settings.data_dir / "hairline.sqlite")) as connection:
        connection.executescript((stored / "hairline.sql").read_text())
    if engine == "postgresql":
        url = request.getfixturevalue("postgresql").new_database_url()
        settings = Settings(**dict(settings) | {"database_url": url})
        copy_into_postgresql(settings, stored.name)

    for restored in settings.data_dir.iterdir():
        restored.chmod(0o755)
    node = Node(Store.open(settings), pacs)
    for name in ["spool", *["hairline.sqlite"] * (engine == "sqlite")]:
        assert (settings.data_dir / name).stat().st_mode & 0o077 == 0
    with closing(node.store.database):
        assert [each.PatientID for each in of_modality(node.finish(), "SR")] == [
            "UNSENT",
            "UNANALYSED",
        ]
        node.receive(radiograph(PatientID="SENT", StudyInstanceUID="1.2.3.4"))
        assert "replaces version 1. Radiographs: no fracture found (2 views)" in words(
            node.finish()[-1]
        )
        assert [image.study_id for image in node.rows(Image)] == [1, 2, 3, 1]

        resent = node.store.spool.path(node.rows(Image)[0].file).read_bytes()
        assert not node.receive_bytes(resent)
        assert [study.flag for study in node.rows(Study)] == [None] * 3


def copy_into_postgresql(settings, revision):
    source, tables = create_engine(f"sqlite:///{settings.data_dir}/hairline.sqlite"), MetaData()
    with closing(Database(settings)) as target:
        target.upgrade(revision)
        tables.reflect(source)
        with source.connect() as reading, target.engine.begin() as writing:
            for table in (each for each in tables.sorted_tables if "id" in each.columns):
                for row in reading.execute(table.select()).mappings():
                    writing.execute(
                        table.insert().values({k: v for k, v in row.items() if v is not None})
                    )
                writing.execute(text(f"SELECT setval('{table}_id_seq', max(id)) FROM {table}"))
    source.dispose()
