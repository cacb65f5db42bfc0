"""The images that the demo sends."""

from importlib.resources import files
from pathlib import Path

from pydicom import Dataset

from node.wrapping import wrapped
from pipelines.reading.dicom_file import parse, text
from pipelines.reading.problems import UnreadableError
from pipelines.reading.raster import decode_raster
from pipelines.reading.reader import opened

PATIENT = "Demo^Hairline", "DEMO"


def packaged_radiographs() -> list[Path]:
    """A lower leg and a chest, from the DICOM WG-04 test images in `pydicom-data`."""
    return [
        Path(str(files("data_store") / "data" / name)) for name in ("RG3_J2KR.dcm", "RG1_J2KI.dcm")
    ]


def as_dicom(source: Path) -> Dataset:
    """A DICOM file as it is; any other picture as a study of its own."""
    with opened(source) as (file, is_dicom):
        dataset = parse(file, pixels=True) if is_dicom else wrapped(decode_raster(file), *PATIENT)
        if not (text(dataset, "SOPClassUID") and text(dataset, "SOPInstanceUID")):
            raise UnreadableError("the DICOM file is truncated or damaged")
        return dataset
