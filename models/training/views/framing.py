"""Reframes a training image the way other departments would have taken it."""

import cv2
from numpy.random import Generator

from models.geometry import Box, Geometry, Pixels, Points, Size
from models.simulation.scanners import as_another_scanner, log_uniform, with_margin
from models.training.examples import FULL_SCALE, Example

LONG_SIDE = 288
# For each landmark: the least and most length of its usual view as a share of a whole plate, and
# the least and most width as a share of that length.
CLOSE_UPS = {
    "shoulder": (0.4, 0.6, 0.75, 1.0),
    "elbow": (0.3, 0.5, 0.55, 1.0),
    "wrist": (0.24, 0.42, 0.45, 0.85),
    "hand": (0.42, 0.58, 0.65, 0.9),
    "finger": (0.15, 0.24, 0.3, 0.55),
    "hip": (0.38, 0.6, 0.6, 1.0),
    "knee": (0.4, 0.65, 0.5, 0.9),
    "ankle": (0.33, 0.52, 0.5, 0.9),
    "foot": (0.48, 0.62, 0.5, 0.9),
    "spine": (0.35, 0.6, 0.35, 0.7),
    "skull": (0.32, 0.48, 0.8, 1.0),
}


def whole_frame(example: Example, rng: Generator) -> Box:
    """Nearly all of the image; half of the time without some of the air beside the limb."""
    whole = example.whole
    trims = rng.uniform(-0.04, 0.05, 4)
    if rng.random() < 0.5:
        across = 0 if whole.height >= whole.width else 1
        trims[[across, across + 2]] = rng.uniform(0, 0.18, 2)
    width, height = whole.width, whole.height
    return Box(trims[0] * width, trims[1] * height, (1 - trims[2]) * width, (1 - trims[3]) * height)


def close_up_frame(example: Example, landmark: str, point: Points, rng: Generator) -> Box:
    shortest, longest, narrowest, widest = CLOSE_UPS[landmark]
    length = rng.uniform(shortest, longest) * example.whole.long_side
    width = length * rng.uniform(narrowest, widest)
    x, y = point + rng.normal(0, 0.05, 2) * width
    return Box.centred(x, y + (0.15 * length if landmark == "hip" else 0), width, length).within(
        example.whole
    )


def framed(example: Example, frame: Box, rng: Generator) -> Pixels:
    """The frame's contents, turned and retoned."""
    scale = LONG_SIDE / frame.long_side
    size = Size(round(frame.width), round(frame.height)).scaled(scale)
    # The hip stems come stretched to squares, so everything is stretched now and then.
    stretch = log_uniform(rng, 0.8, 1.25) if rng.random() < 0.3 else 1
    upright = Geometry.looking_at(
        frame.centre, scale, size, rng.normal(0, 4), rng.random() < 0.5, stretch
    )
    return restyled(upright.warp(example.stored, cv2.BORDER_CONSTANT) / FULL_SCALE, rng)


def restyled(pixels: Pixels, rng: Generator) -> Pixels:
    pixels = as_another_scanner(pixels, rng)
    size = Size.of(pixels)
    if rng.random() < 0.15:
        pixels = with_margin(pixels, rng, least_distance=0.4 * max(size))
    degrees = 90 * int(rng.integers(4)) if rng.random() < 0.5 else 0
    turn = Geometry.looking_at(
        Box.covering(size).centre,
        1,
        size,
        degrees + (rng.uniform(-45, 45) if rng.random() < 0.25 else 0),
    )
    bounds = turn.box_forward(Box.covering(size))
    turned = Geometry.resizing(bounds, Size(round(bounds.width), round(bounds.height)))
    return turn.then(turned).warp(pixels, cv2.BORDER_CONSTANT)
