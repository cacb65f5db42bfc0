"""What a radiologist sees in OHIF, of studies that went through Orthanc and a running node."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from node.configuration.destinations import Peer
from node.demo.pacs import LOOPBACK, free_port
from tests.support.browser import ANALYSIS_MS
from tests.support.images import encoded, grey, radiograph
from tests.support.reports import boxes, of_modality
from tests.support.running import NodeProcess
from tests.support.servers import Orthanc, wait_for
from tests.support.viewing import ohif_viewer


@pytest.fixture(scope="module")
def images(fractured, healthy):
    """The fracture is on the second view: a box that lost its image would land on the first."""
    clear = radiograph(grey(healthy))
    broken = radiograph(grey(fractured), like=clear, SeriesNumber=2, ImagerPixelSpacing=[0.8, 0.8])
    return {"clear": clear, "broken": broken, "alone": radiograph(grey(healthy), PatientID="WHOLE")}


@pytest.fixture(scope="module")
def orthanc(tmp_path_factory, images):
    folder, port = tmp_path_factory.mktemp("ohif"), free_port()
    with Orthanc(folder / "orthanc", port, dicomweb=True) as orthanc:
        peer = Peer(ae_title="ORTHANC", host=LOOPBACK, port=orthanc.dicom_port)
        # The views arrive while the models load, so the pause costs nothing.
        with NodeProcess(folder, peer, port, quiet_seconds=3):
            for image in images.values():
                orthanc.request("/instances", encoded(image))
            wait_for(lambda: len(orthanc.instances()) == 3 + 4 + 3)
        yield orthanc


@pytest.fixture(scope="module")
def opened(orthanc):
    with ohif_viewer(orthanc) as viewer:
        yield viewer


@pytest.fixture
def viewer(opened):
    yield opened
    assert opened.complaints == []


def results(orthanc, image, modality):
    (study,) = json.loads(orthanc.request("/tools/lookup", image.StudyInstanceUID.encode()))
    held = map(orthanc.download, orthanc.instances(f"/studies/{study['ID']}"))
    return of_modality(held, modality)


def test_the_captures_show_summary_first_and_the_box_lies_on_its_image(viewer, orthanc, images):
    clear, broken = images["clear"], images["broken"]
    captures = sorted(results(orthanc, clear, "OT"), key=lambda each: each.InstanceNumber)
    assert [len(each.SourceImageSequence) for each in captures] == [2, 1, 1]
    viewer.open_study(clear)

    viewer.open_series("Fracture: Hairline images")
    for capture in captures:
        viewer.wait_until_shown(capture)
        viewer.page.keyboard.press("ArrowDown")
    assert viewer.stack() == [each.SOPInstanceUID for each in captures]

    viewer.open_series("Fracture: Hairline report")
    viewer.wait_until_shown(broken)
    (report,) = results(orthanc, clear, "SR")
    drawn = wait_for(lambda: viewer.boxes_on(broken))
    np.testing.assert_allclose(drawn, [box for _, box in boxes(report)], atol=1.5)
    assert any(x0 < 195 < x1 and y0 < 185 < y1 for x0, y0, x1, y1 in drawn), "not on the radius"
    assert viewer.stack() == [broken.SOPInstanceUID]

    viewer.open_series("S:1")
    viewer.wait_until_shown(clear)
    assert viewer.boxes_on(clear) == []


def test_a_report_without_a_box_reads_as_text(viewer, images):
    viewer.open_study(images["alone"])
    viewer.open_series("No fracture found: Hairline report")
    expect(viewer.pane).to_contain_text("Conclusion: No fracture found.", timeout=ANALYSIS_MS)
