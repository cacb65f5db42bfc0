"""Faults that keep an image from being judged."""

import cv2
import numpy as np

from models.geometry import Size
from models.picture import Picture
from pipelines.reading.problems import UnusableError
from pipelines.segmenting import Segmentation

LEAST_LONG_SIDE, LEAST_SHORT_SIDE = 200, 64
LEAST_GREY_LEVELS = 16
LEAST_BONE_SHARE = 0.004
PLAIN_WHITE, MOST_WHITE_SHARE = 0.985, 0.5


def require_content(picture: Picture) -> None:
    field = picture.from_source.box_back(picture.field)
    for what, (width, height) in (
        ("", picture.source_size),
        ("its exposed part is ", Size(round(field.width), round(field.height))),
    ):
        if max(width, height) < LEAST_LONG_SIDE or min(width, height) < LEAST_SHORT_SIDE:
            raise UnusableError(f"too small ({what}{width} x {height} pixels)")
    if np.ptp(picture.pixels[picture.field.slices]) == 0:
        raise UnusableError("blank")


def require_fair_exposure(picture: Picture) -> None:
    field = picture.pixels[picture.field.slices]
    step = max(1, max(field.shape) // 256)
    counts = np.bincount((field[::step, ::step] * 255).astype(np.uint8).ravel(), minlength=256)
    if np.count_nonzero(counts) < LEAST_GREY_LEVELS:
        raise UnusableError("badly exposed: it has too few grey levels")


def require_visible_bone(picture: Picture, segmentation: Segmentation) -> None:
    """Finding nothing means something only where bone could be seen."""
    bone, implant = segmentation.layers.transpose(2, 0, 1) > 0.5
    if bone.sum() < LEAST_BONE_SHARE * segmentation.geometry.box_forward(picture.field).area:
        raise UnusableError("no bone can be made out")
    greys = segmentation.geometry.warp(picture.pixels, interpolation=cv2.INTER_LINEAR)[
        bone & ~implant
    ]
    if np.sum(greys > PLAIN_WHITE) > MOST_WHITE_SHARE * greys.size:
        raise UnusableError("badly exposed: most of the bone is plain white")
