"""The secondary capture of one analysed image."""

from copy import deepcopy

import highdicom
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import generate_uid

from node.reporting.edition import Edition, View
from node.reporting.identity import stamp
from pipelines import wording
from pipelines.drawing import Colours
from pipelines.reading.dicom_file import text
from pipelines.reading.header import MANUFACTURER
from pipelines.results import Side

FIRST_SERIES_NUMBER = 9000
LATERALITIES = {Side.LEFT: "L", Side.RIGHT: "R"}


def build_capture(edition: Edition, view: View, drawing: Colours) -> Dataset:
    source = view.header
    capture = highdicom.sc.SCImage(
        pixel_array=drawing,
        photometric_interpretation="RGB",
        bits_allocated=8,
        coordinate_system="PATIENT",
        study_instance_uid=text(source, "StudyInstanceUID"),
        series_instance_uid=edition.capture_series_uid,
        series_number=FIRST_SERIES_NUMBER + 2 * edition.version - 1,
        series_description=edition.captures_description,
        sop_instance_uid=generate_uid(None),
        instance_number=edition.number(view),
        manufacturer=MANUFACTURER,
        patient_orientation=("L", "F"),  # The constructor insists on one; it is replaced below.
    )
    stamp(capture, edition)
    capture.PatientOrientation = source.get("PatientOrientation")
    # Laterality belongs to the series, which may hold both sides.
    side = view.result.laterality
    capture.ImageLaterality = LATERALITIES.get(side) if side else None
    capture.ConversionType = "WSD"
    capture.ImageComments = f"{wording.describe_image(view.result)} {wording.DISCLAIMER}"
    capture.SourceImageSequence = [_source_item(source)]
    if text(source, "BurnedInAnnotation") in ("YES", "NO"):
        capture.BurnedInAnnotation = source.BurnedInAnnotation
    if text(source, "LossyImageCompression") == "01":
        capture.LossyImageCompression = "01"
    if requests := edition.newest_header.get("RequestAttributesSequence"):
        capture.RequestAttributesSequence = deepcopy(requests)
    return capture


def _source_item(source: Dataset) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = text(source, "SOPClassUID")
    item.ReferencedSOPInstanceUID = text(source, "SOPInstanceUID")
    purpose = highdicom.sr.CodedConcept.from_code(codes.DCM.SourceImageForImageProcessingOperation)
    item.PurposeOfReferenceCodeSequence = [purpose]
    return item
