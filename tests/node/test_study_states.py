"""Whatever happens in whatever order, the PACS ends up with the truth about each patient."""

import tempfile
from contextlib import closing
from copy import deepcopy
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from pydicom import dcmread

from node.configuration.settings import Settings
from node.delivering import courier
from node.delivering.problems import RefusedError
from node.demo.pacs import StandInPacs
from node.storage import jobs, queues
from node.storage.retention import Retention
from node.storage.store import Store
from node.storage.tables import Delivery, Image, Study
from node.working.analysing import analyse_image
from node.working.publishing import publish_study
from tests.support.images import radiograph
from tests.support.reports import of_modality, sources_of
from tests.support.stepping import Node, nothing_found

TEMPLATE = radiograph()
SEND = st.tuples(st.just("send"), st.sampled_from("123"), st.sampled_from("AB"), st.integers(1, 2))
STEP = st.tuples(
    st.sampled_from(["analyse", "report", "deliver", "refuse", "crash", "wait", "purge"])
)


class Run:
    def __init__(self, folder):
        pacs = StandInPacs()
        limits = {
            "storage": {"keep_pixels_days": 0, "least_free_gib": 0},
            "studies": {"quiet_seconds": 0},
        }
        self.node = Node(Store.open(Settings(data_dir=folder, peers=[pacs.peer], **limits)), pacs)
        self.patient_of, self.received = {}, []

    def send(self, number, patient, content):
        image = deepcopy(TEMPLATE)
        image.update(
            {"SOPInstanceUID": f"1.{number}", "PatientID": patient, "InstanceNumber": content}
        )
        self.node.receive(image)
        self.patient_of[image.SOPInstanceUID] = patient

    def analyse(self):
        self.node.drain(
            queues.due_images, lambda job: analyse_image(self.node.store, job, nothing_found)
        )

    def report(self):
        self.node.drain(queues.due_studies, lambda job: publish_study(self.node.store, job))

    def deliver(self, link=None):
        real, courier.open_link = courier.open_link, lambda *_: link or self._store
        try:
            self.node.deliver()
        finally:
            courier.open_link = real

    def refuse(self):
        def refusing(_):
            raise RefusedError("no")

        self.deliver(refusing)

    def crash(self):
        for due in (queues.due_images(), queues.due_studies(), queues.due_deliveries("PACS")):
            with jobs.claimed(self.node.store.database, due):
                pass

    def wait(self):
        self.node.let_time_pass()

    def purge(self):
        Retention(self.node.store).purge_expired()

    def _store(self, file):
        self.received.append(result := dcmread(file))
        assert {self.patient_of[uid] for uid in sources_of(result)} == {result.PatientID}


@settings(max_examples=25)
@given(st.lists(SEND | STEP | STEP, min_size=6, max_size=20))
def test_every_image_ends_in_its_own_patients_last_report_and_nothing_comes_twice(steps):
    with (
        tempfile.TemporaryDirectory() as folder,
        closing((run := Run(Path(folder))).node.store.database),
    ):
        for name, *arguments in [*steps, ("wait",), ("analyse",), ("report",), ("deliver",)]:
            getattr(run, name)(*arguments)
        assert not any(
            row.due_at for table in (Image, Study, Delivery) for row in run.node.rows(table)
        )
    last = {report.PatientID: sources_of(report) for report in of_modality(run.received, "SR")}
    for patient in set(run.patient_of.values()):
        assert last[patient] == {uid for uid, owner in run.patient_of.items() if owner == patient}
    assert len({result.SOPInstanceUID for result in run.received}) == len(run.received)
