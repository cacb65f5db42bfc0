"""The one reader for DICOM, PNG and JPEG."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from pipelines.reading.dicom import read_dicom
from pipelines.reading.dicom_file import HEADER_DAMAGE, SIGNATURE_BYTES, looks_like_dicom
from pipelines.reading.problems import MAX_FILE_BYTES, TOO_MANY_BYTES, DiskError, UnreadableError
from pipelines.reading.radiograph import Radiograph
from pipelines.reading.raster import read_raster


def read(source: Path | bytes) -> Radiograph:
    with opened(source) as (file, is_dicom):
        return read_dicom(file) if is_dicom else read_raster(file)


@contextmanager
def opened(source: Path | bytes) -> Iterator[tuple[BinaryIO, bool]]:
    """Yield the file and whether it is DICOM. The contents decide that, not the name."""
    try:
        if not (size := len(source) if isinstance(source, bytes) else source.stat().st_size):
            raise UnreadableError("the file is empty")
        if size > MAX_FILE_BYTES:
            raise UnreadableError(TOO_MANY_BYTES)
        with BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
            is_dicom = looks_like_dicom(file.read(SIGNATURE_BYTES))
            file.seek(0)
            yield file, is_dicom
    except OSError as error:
        kind = DiskError if error.strerror else UnreadableError
        raise kind(f"the file cannot be read: {error.strerror or 'it is damaged'}") from error
    except HEADER_DAMAGE as error:
        raise UnreadableError("the header is damaged") from error
