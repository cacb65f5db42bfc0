"""An image as read from any file format."""

import math
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from models.geometry import Pixels, Size, shrink
from models.margins import Mask
from models.picture import THUMBNAIL_LONG_SIDE, Picture, for_display
from pipelines.reading.header import Header

WORKING_LONG_SIDE = 1536
VISIBLE_TINT = 0.12
STRIP_ROWS = 48


@dataclass(frozen=True, eq=False)
class Radiograph:
    brightness: Pixels
    """At working size, in no fixed range."""
    source_size: Size
    hidden: Mask | None = None
    colour_share: float = 0
    header: Header = field(default_factory=Header)

    def inverted(self) -> "Radiograph":
        return replace(self, brightness=-self.brightness)

    def picture(self) -> Picture:
        return for_display(self.brightness, self.source_size, self.hidden)


def colour_share(values: NDArray[np.generic]) -> float:
    """The share of the image whose colour is not one even tint, such as that of blue film."""
    if values.ndim == 2:
        return 0
    step = math.ceil(max(values.shape) / THUMBNAIL_LONG_SIDE)
    colours = np.ascontiguousarray(values[::step, ::step].reshape(-1, 3).T, np.float32)
    grey = colours.mean(axis=0)
    tint = colours.mean(axis=1, keepdims=True) / max(float(grey.mean()), 1e-6)
    return float((np.abs(colours - grey * tint).max(axis=0) > VISIBLE_TINT * colours.max()).mean())


def working_size(source: Size) -> Size:
    """Smaller by a whole factor, by which OpenCV shrinks fastest."""
    return source.scaled(1 / math.ceil(max(source) / WORKING_LONG_SIDE))


def to_working_size(values: NDArray[np.generic]) -> Pixels:
    """Without any colour."""
    source = Size.of(values)
    width, height = working_size(source)
    # Shrinking integers would round them, and 8 bits would then differ from 16. Strip by strip,
    # the floats stay in the processor's cache, and the largest image needs little memory.
    factor = source.height // height if source.height % height == 0 else 1
    step = STRIP_ROWS * factor
    strips = (values[top : top + step].astype(np.float32) for top in range(0, source.height, step))
    narrow = np.concatenate([shrink(strip, Size(width, len(strip) // factor)) for strip in strips])
    pixels = shrink(narrow, Size(width, height))
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if pixels.ndim == 3 else pixels
