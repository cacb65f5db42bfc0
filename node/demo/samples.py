"""The images that the demo sends."""

from importlib.resources import files
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid

from pipelines.reading.dicom_file import parse, text
from pipelines.reading.problems import UnreadableError
from pipelines.reading.raster import decode_raster
from pipelines.reading.reader import opened


def packaged_radiographs() -> list[Path]:
    """A lower leg and a chest, from the DICOM WG-04 test images in `pydicom-data`."""
    return [
        Path(str(files("data_store") / "data" / name)) for name in ("RG3_J2KR.dcm", "RG1_J2KI.dcm")
    ]


def as_dicom(source: Path) -> Dataset:
    """A DICOM file as it is; any other picture as a study of its own."""
    with opened(source) as (file, is_dicom):
        dataset = parse(file, pixels=True) if is_dicom else wrapped(decode_raster(file))
        if not (text(dataset, "SOPClassUID") and text(dataset, "SOPInstanceUID")):
            raise UnreadableError("the DICOM file is truncated or damaged")
        return dataset


def wrapped(values: NDArray[np.uint8 | np.uint16]) -> Dataset:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID, dataset.Modality = SecondaryCaptureImageStorage, "OT"
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = generate_uid(None), generate_uid(None)
    dataset.PatientName, dataset.PatientID = "Demo^Hairline", "DEMO"
    dataset.set_pixel_data(
        values, "RGB" if values.ndim == 3 else "MONOCHROME2", 8 * values.itemsize
    )
    return dataset
