"""What the networks are fed."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from models.geometry import Box, Geometry, Pixels, Size
from models.picture import Picture

NEIGHBOURHOOD = (25, 25)
NOISE_FLOOR = 0.03
SIZE_STEP = 64


def local_contrast(pixels: Pixels) -> Pixels:
    """Even out exposure and processing, which differ between scanners far more than bones do."""
    detail = pixels - _local_mean(pixels)
    spread = np.sqrt(_local_mean(detail * detail) + NOISE_FLOOR**2)
    evened: Pixels = 0.35 * detail / spread + 0.5 * (pixels - 0.5)
    return evened


def _local_mean(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.blur(cv2.blur(pixels, NEIGHBOURHOOD), NEIGHBOURHOOD))


def as_batch(images: Sequence[Pixels]) -> Tensor:
    batch = torch.from_numpy(np.stack(images)[..., np.newaxis].astype(np.float32, copy=False))
    return batch.permute(0, 3, 1, 2)  # Channels last, without a copy.


def padded_view(region: Box, scale: float) -> Geometry:
    """The region at that scale, on a canvas of a common size: each new size costs a compilation."""
    width, height = (
        SIZE_STEP * max(1, math.ceil(side * scale / SIZE_STEP))
        for side in (region.width, region.height)
    )
    return Geometry.looking_at(region.centre, scale, Size(width, height))


def whole_view(picture: Picture, side: int) -> Pixels:
    """The exposed field, fitted into a black square."""
    field = picture.pixels[picture.field.slices]
    whole = Box.covering(Size.of(field))
    geometry = Geometry.looking_at(whole.centre, side / whole.long_side, Size(side, side))
    return local_contrast(geometry.warp(field, cv2.BORDER_CONSTANT))
