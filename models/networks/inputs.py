"""What the networks are fed."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar, cast

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, pad

from models.geometry import Box, Geometry, Pixels, Size
from models.picture import Picture

Greys = TypeVar("Greys", Pixels, Tensor)
"""One image on the CPU, or a batch on any device."""

NEIGHBOURHOOD = 25
NOISE_FLOOR = 0.03
SIZE_STEP = 64


def local_contrast(pixels: Greys) -> Greys:
    """Even out exposure and processing, which differ between scanners far more than bones do."""
    detail = pixels - _local_mean(pixels)
    spread = (_local_mean(detail * detail) + NOISE_FLOOR**2) ** 0.5
    evened: Any = 0.35 * detail / spread + 0.5 * (pixels - 0.5)
    return cast(Greys, evened)


def _local_mean(pixels: Greys) -> Greys:
    return _box_blur(_box_blur(pixels))


def _box_blur(pixels: Greys) -> Greys:
    if isinstance(pixels, Tensor):
        padded = pad(pixels, [NEIGHBOURHOOD // 2] * 4, "reflect")
        return avg_pool2d(avg_pool2d(padded, (1, NEIGHBOURHOOD), 1), (NEIGHBOURHOOD, 1), 1)
    return np.asarray(cv2.blur(pixels, (NEIGHBOURHOOD, NEIGHBOURHOOD)))


def plain(pixels: Pixels) -> Pixels:
    """At about the spread that ImageNet's networks expect."""
    centred: Pixels = (pixels - np.float32(0.45)) / np.float32(0.225)
    return centred


def three_channels(pixels: Pixels) -> Pixels:
    """Kim's: the image, its negative, and its edges by an adaptive mean threshold."""
    grey = (pixels.clip(0, 1) * 255).astype(np.uint8)
    edges = cv2.adaptiveThreshold(grey, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY, 11, 2)
    return np.dstack([pixels, 1 - pixels, edges]).astype(np.float32) * np.float32(2) - np.float32(1)


PREPROCESSING = {"local-contrast": local_contrast, "plain": plain, "three-channel": three_channels}


def as_batch(images: Sequence[Pixels]) -> Tensor:
    stacked = np.stack([np.atleast_3d(image) for image in images])
    batch = torch.from_numpy(stacked.astype(np.float32, copy=False))
    return batch.permute(0, 3, 1, 2)  # Channels last, without a copy.


def padded_view(region: Box, scale: float) -> Geometry:
    """The region at that scale, on a canvas of a common size: each new size needs new kernels."""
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
