"""A Segmentation: each finding's outline, on the source's own pixel grid."""

import numpy as np
from highdicom import AlgorithmIdentificationSequence, seg
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from models.datasets.shapes import filled
from node.configuration.destinations import ResultKind
from node.reporting import concepts
from node.reporting.edition import Edition, View
from node.reporting.identity import VERSION, image_reference, stamp
from pipelines import wording
from pipelines.reading.header import MANUFACTURER


def build_segmentation(edition: Edition, view: View) -> Dataset:
    findings, size = view.result.reported_findings, view.result.size
    assert size is not None
    numbers = np.zeros(size[::-1], np.uint8)
    for number, finding in reversed(list(enumerate(findings, start=1))):
        outline = np.array(finding.outline or finding.box.corners)
        numbers[filled([outline], size) > 0] = number
    algorithm = AlgorithmIdentificationSequence(
        MANUFACTURER, codes.DCM.ArtificialIntelligence, VERSION
    )
    segmentation = seg.Segmentation(
        source_images=[image_reference(view)],
        pixel_array=numbers,
        segmentation_type="BINARY",
        segment_descriptions=[
            seg.SegmentDescription(
                number,
                wording.overlay_label(finding),
                codes.SCT.MorphologicallyAbnormalStructure,
                concepts.FRACTURE_MORPHOLOGY,
                "AUTOMATIC",
                algorithm,
            )
            for number, finding in enumerate(findings, start=1)
        ],
        **edition.series(ResultKind.SEGMENTATION),
        sop_instance_uid=generate_uid(None),
        instance_number=edition.number(view),
        manufacturer=MANUFACTURER,
        manufacturer_model_name=MANUFACTURER,
        software_versions=VERSION,
        device_serial_number=edition.ae_title,
        content_label="HAIRLINE",
        content_description=wording.DISCLAIMER,
    )
    stamp(segmentation, edition)
    segmentation.PatientOrientation = view.header.get("PatientOrientation")
    return segmentation
