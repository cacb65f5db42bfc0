"""Builds DICOM images for tests."""

from io import BytesIO

import numpy as np
from PIL import Image
from pydicom import dcmread
from pydicom.uid import ComputedRadiographyImageStorage, generate_uid

from node.demo.samples import packaged_radiographs
from node.wrapping import wrapped

LEG, CHEST = packaged_radiographs()
PATIENT_NAME, PATIENT_ID = "Planted^Name", "PLANTED-4711"


def grey(path):
    with Image.open(path) as image:
        return np.asarray(image.convert("L"))


def leg_pixels():
    """The packaged lower leg without its margins, small, 8-bit and with bones white."""
    from pipelines.reading.reader import read

    picture = read(LEG).picture()
    return (picture.pixels[picture.field.slices] * 255).astype(np.uint8)


def ramp(rows=60, columns=80, top=255, dtype=np.uint8):
    """Darkest at the left, and striped so that no edge reads as a margin."""
    values = np.tile(np.linspace(0, top, columns), (rows, 1))
    values[::2] *= 0.8
    return values.round().astype(dtype)


def radiograph(pixels=None, like=None, **attributes):
    """A CR of a new patient and study, or a further view of the study of `like`."""
    dataset = wrapped(ramp() if pixels is None else pixels)
    dataset.SOPClassUID, dataset.Modality = ComputedRadiographyImageStorage, "CR"
    dataset.SOPInstanceUID = generate_uid()
    dataset.PatientName, dataset.PatientID = PATIENT_NAME, PATIENT_ID
    dataset.PatientBirthDate, dataset.PatientSex = "19800229", "F"
    dataset.StudyDate, dataset.StudyTime, dataset.StudyID = "20260102", "101500", "7"
    dataset.AccessionNumber, dataset.ReferringPhysicianName = "A123", ""
    dataset.SeriesNumber = dataset.InstanceNumber = 1
    if like is not None:
        dataset.StudyInstanceUID = like.StudyInstanceUID
    for keyword, value in attributes.items():
        if value is None:
            dataset.pop(keyword, None)
        else:
            setattr(dataset, keyword, value)
    return dataset


def encoded(dataset):
    buffer = BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


def reread(dataset):
    return dcmread(BytesIO(encoded(dataset)))


def saved(dataset, path):
    path.write_bytes(encoded(dataset))
    return path
