"""Parses DICOM files, within limits and without repeating their contents in warnings."""

import errno
import zlib
from typing import BinaryIO

from pydicom import Dataset, config, dcmread
from pydicom.dataelem import RawDataElement
from pydicom.errors import BytesLengthException
from pydicom.filereader import read_dataset, read_preamble
from pydicom.multival import MultiValue
from pydicom.uid import UID, DeflatedExplicitVRLittleEndian, ImplicitVRLittleEndian

from pipelines.reading.problems import MAX_FILE_BYTES, TOO_MANY_BYTES, UnreadableError

# Real headers bend the rules, and pydicom's complaints about them quote patient data.
config.settings.reading_validation_mode = config.IGNORE
config.settings.writing_validation_mode = config.IGNORE

SIGNATURE_BYTES = 132
UNDEFINED_LENGTH = 0xFFFFFFFF
INFLATE_STEP = 2**14
# pydicom parses an attribute when it is first used, so damage can surface at any step.
HEADER_DAMAGE = (
    AttributeError,
    BytesLengthException,
    LookupError,
    NotImplementedError,
    TypeError,
    ValueError,
)


def looks_like_dicom(start: bytes) -> bool:
    """Old archives write no preamble; their files start with the meta or identifying group."""
    return start[128:132] == b"DICM" or start[:2] in (b"\x02\x00", b"\x08\x00")


def parse(file: BinaryIO, *, pixels: bool) -> Dataset:
    try:
        _require_bounded_inflation(file)
        file.seek(0)
        dataset = dcmread(file, stop_before_pixels=not pixels, force=True)
        dataset.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian)
        if pixels and "PixelData" not in dataset:
            _require_whole_last_value(dataset)
    except UnreadableError:
        raise
    except Exception as error:  # The parser raises whatever the damage happens to cause.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise  # The disk's fault, which may pass.
        raise UnreadableError("the DICOM file is truncated or damaged") from error
    return dataset


def read_header(file: BinaryIO) -> Dataset:
    """Without each attribute that cannot be parsed, or that holds one that cannot."""
    header = parse(file, pixels=False)
    for tag in list(header.keys()):
        try:
            if header[tag].VR == "SQ":
                for item in header[tag].value:
                    list(item.iterall())
        except (*HEADER_DAMAGE, OSError):
            del header[tag]
    return header


def text(dataset: Dataset, keyword: str) -> str:
    """An attribute as text; empty where it is absent."""
    value = dataset.get(keyword)
    if isinstance(value, MultiValue):
        value = "\\".join(map(str, value))
    return "" if value is None else str(value).replace("\0", "").strip()


def is_image_class(sop_class: str) -> bool:
    return "Image Storage" in UID(sop_class).name


def _require_whole_last_value(dataset: Dataset) -> None:
    """pydicom takes half a value as whole, and half a UID reads as some other kind of object."""
    last = dataset.get_item(max(dataset.keys())) if dataset else None
    if last is None or (
        isinstance(last, RawDataElement) and len(last.value or b"") < last.length < UNDEFINED_LENGTH
    ):
        raise EOFError


def _require_bounded_inflation(file: BinaryIO) -> None:
    read_preamble(file, force=True)
    meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
    if meta.get("TransferSyntaxUID") != DeflatedExplicitVRLittleEndian:
        return
    inflater, size = zlib.decompressobj(-zlib.MAX_WBITS), 0
    while not inflater.eof and (chunk := file.read(INFLATE_STEP)):
        size += len(inflater.decompress(chunk))
        if size > MAX_FILE_BYTES:
            raise UnreadableError(f"once inflated, {TOO_MANY_BYTES}")
