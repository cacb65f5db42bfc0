"""Reads a DICOM radiograph."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import pixel_array

from models.geometry import Size
from pipelines.reading import codecs
from pipelines.reading.dicom_file import parse, text
from pipelines.reading.grey_levels import to_brightness
from pipelines.reading.header import Header, require_radiograph
from pipelines.reading.problems import UnreadableError, require_bounded
from pipelines.reading.radiograph import Radiograph, colour_share, to_working_size
from pipelines.reading.shutters import hidden_pixels


def read_dicom(file: BinaryIO) -> Radiograph:
    dataset = parse(file, pixels=True)
    require_radiograph(dataset)
    stored = stored_values(dataset)
    working = to_working_size(stored)
    return Radiograph(
        brightness=to_brightness(working, dataset) if stored.ndim == 2 else working,
        source_size=Size.of(stored),
        hidden=hidden_pixels(stored, dataset, Size.of(working)),
        colour_share=colour_share(stored),
        header=Header.of(dataset),
    )


def stored_values(dataset: Dataset) -> NDArray[np.generic]:
    if not dataset.get("PixelData"):
        raise UnreadableError("the file has no pixel data, or is cut off before its end")
    if not (dataset.get("Columns") and dataset.get("Rows")):
        raise UnreadableError("the header does not give the image's rows and columns")
    require_bounded(dataset.Columns, dataset.Rows)
    syntax = dataset.file_meta.TransferSyntaxUID
    try:
        plugin = codecs.PLUGIN if codecs.is_available(syntax) else ""
        stored = pixel_array(dataset, index=0, decoding_plugin=plugin)
        if text(dataset, "PhotometricInterpretation") == "PALETTE COLOR":
            return apply_color_lut(stored, dataset)[..., :3]
    except NotImplementedError as error:
        raise UnreadableError(
            "the pixel data is in a transfer syntax that is not supported"
        ) from error
    except (AttributeError, ValueError, RuntimeError) as error:
        raise UnreadableError(
            f"the pixel data is truncated or damaged, or does not match its header ({syntax.name})"
        ) from error
    return stored
