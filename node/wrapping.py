"""Makes a plain picture a DICOM study of its own."""

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, SecondaryCaptureImageStorage, generate_uid


def wrapped(
    values: NDArray[np.uint8 | np.uint16], patient_name: str = "", patient_id: str = ""
) -> Dataset:
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    dataset.SOPClassUID, dataset.Modality = SecondaryCaptureImageStorage, "OT"
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = generate_uid(None), generate_uid(None)
    dataset.PatientName, dataset.PatientID = patient_name, patient_id
    dataset.set_pixel_data(
        values, "RGB" if values.ndim == 3 else "MONOCHROME2", 8 * values.itemsize
    )
    return dataset
