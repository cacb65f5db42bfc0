"""Faults of an image that need no network to see."""

import numpy as np

from models.geometry import Size
from models.picture import Picture
from pipelines.reading.problems import UnusableError

LEAST_LONG_SIDE, LEAST_SHORT_SIDE = 200, 64
LEAST_GREY_LEVELS = 16
MOST_CLIPPED_SHARE = 0.75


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
    if counts[250:].sum() > MOST_CLIPPED_SHARE * counts[40:].sum():
        raise UnusableError("badly exposed: most of the anatomy is plain white")
