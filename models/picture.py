"""The display-ready image that every network sees, in training and in use."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.geometry import Box, Geometry, Pixels, Size, shrink
from models.margins import Mask, find_margins

THUMBNAIL_LONG_SIDE = 256
BLACK_PERCENTILE, WHITE_PERCENTILE = 0.5, 99.9


@dataclass(frozen=True, eq=False)
class Picture:
    """A display-ready image at working size: 0 is air, 1 is the densest bone or metal."""

    pixels: Pixels
    source_size: Size
    field: Box
    """The exposed part of `pixels`, without collimated margins, padding or shutters."""

    @property
    def from_source(self) -> Geometry:
        return Geometry.resizing(Box.covering(self.source_size), Size.of(self.pixels))


def for_display(brightness: Pixels, source_size: Size, hidden: Mask | None = None) -> Picture:
    """Black out what was never exposed, and stretch the rest from 0 to 1."""
    size = Size.of(brightness)
    small = size.scaled(min(1, THUMBNAIL_LONG_SIDE / max(size)))
    thumbnail = shrink(brightness, small)
    unexposed = (
        np.zeros_like(thumbnail, bool) if hidden is None else shrink(hidden * 1.0, small) > 0
    )
    margins = find_margins(_stretch(thumbnail, thumbnail[~unexposed]) * ~unexposed)
    unexposed |= margins
    pixels = _stretch(brightness, thumbnail[~unexposed])
    if margins.any():
        pixels *= 1 - cv2.resize(margins.astype(np.float32), size, interpolation=cv2.INTER_LINEAR)
    if hidden is not None:
        pixels[hidden] = 0
    exposed = Geometry.resizing(Box.covering(size), small).box_back(_exposed_box(unexposed))
    return Picture(pixels, source_size, exposed.whole_pixels().within(Box.covering(size)))


def _stretch(brightness: Pixels, exposed: Pixels) -> Pixels:
    if not exposed.size:
        return np.zeros_like(brightness)
    black, white = np.percentile(exposed, [BLACK_PERCENTILE, WHITE_PERCENTILE]).tolist()
    gain = 1 / (white - black) if white > black else 0.0
    stretched: Pixels = np.clip((brightness - black) * gain, 0, 1)
    return stretched


def _exposed_box(unexposed: Mask) -> Box:
    return Box.covering(Size.of(unexposed)) if unexposed.all() else Box.of_mask(~unexposed)
