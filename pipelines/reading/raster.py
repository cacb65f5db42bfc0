"""Reads PNG and JPEG."""

from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from models.geometry import Size
from pipelines.reading.problems import UnreadableError, require_bounded
from pipelines.reading.radiograph import Radiograph, colour_share, to_working_size

PLAIN_MODES = ("L", "I;16", "RGB")

# Pillow's own limit is below that of `require_bounded`, which guards every format alike.
Image.MAX_IMAGE_PIXELS = None


def read_raster(file: BinaryIO) -> Radiograph:
    values = decode_raster(file)
    return Radiograph(to_working_size(values), Size.of(values), colour_share=colour_share(values))


def decode_raster(file: BinaryIO) -> NDArray[np.uint8 | np.uint16]:
    """Grey or RGB values, turned the way the file says they are shown."""
    try:
        with Image.open(file, formats=("PNG", "JPEG")) as image:
            require_bounded(*image.size)
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(image if image.mode in PLAIN_MODES else image.convert("RGB"))
    except UnidentifiedImageError as error:
        raise UnreadableError("not a DICOM, PNG or JPEG file") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UnreadableError("the picture is truncated or damaged") from error
