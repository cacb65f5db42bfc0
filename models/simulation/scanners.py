"""Makes a crop look as if another scanner, with other habits, had taken it."""

import string

import cv2
import numpy as np
from numpy.random import Generator

from models.geometry import Pixels, Size, shrink

LETTERS = list(string.ascii_uppercase + string.digits + "LRLR  ./")


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_another_scanner(pixels: Pixels, rng: Generator, finest_detail: float = 1) -> Pixels:
    """`finest_detail` is the width of one source pixel in the crop."""
    pixels = _retoned(np.clip(pixels, 0, 1), rng)
    pixels = _resharpened(pixels, rng, max(1, finest_detail))
    if rng.random() < 0.4:
        grain = rng.standard_normal(Size.of(pixels).scaled(rng.uniform(0.5, 1))[::-1], np.float32)
        pixels = pixels + cv2.resize(grain, Size.of(pixels)) * log_uniform(rng, 0.003, 0.025)
    if rng.random() < 0.15:
        pixels = with_text(pixels, rng)
    return np.clip(pixels, 0, 1).astype(np.float32)


def _retoned(pixels: Pixels, rng: Generator) -> Pixels:
    if rng.random() < 0.35:  # Tight collimation spends the whole grey scale on this part.
        black, white = np.percentile(pixels[::4, ::4], [1, 99.5]).tolist()
        pixels = np.clip((pixels - black) / max(white - black, 0.25), 0, 1)
    if rng.random() < 0.8:
        pixels = pixels ** log_uniform(rng, 0.5, 1.6)
    if rng.random() < 0.5:
        gain = rng.uniform(0.6, 1.15)
        pixels = pixels * gain + rng.uniform(0, max(0, 1 - gain))
    return pixels


def _resharpened(pixels: Pixels, rng: Generator, finest_detail: float) -> Pixels:
    choice = rng.random()
    if choice < 0.3:
        blurred = cv2.GaussianBlur(pixels, (0, 0), finest_detail * log_uniform(rng, 0.7, 3))
        return np.asarray(pixels + (pixels - blurred) * rng.uniform(0.3, 1.5), np.float32)
    # Large files are fractured more often, so sharpness must not tell them apart.
    if choice < (0.7 if finest_detail == 1 else 0.4):
        small = shrink(pixels, Size.of(pixels).scaled(rng.uniform(0.45, 0.85)))
        return np.asarray(cv2.resize(small, Size.of(pixels), interpolation=cv2.INTER_CUBIC))
    return pixels


def with_text(pixels: Pixels, rng: Generator) -> Pixels:
    ink = np.zeros(pixels.shape, np.uint8)
    text = "".join(rng.choice(LETTERS, rng.integers(1, 10)))
    corner = rng.integers(0, Size.of(pixels)).tolist()
    size = log_uniform(rng, 0.3, 1.1)
    cv2.putText(
        ink, text, corner, int(rng.integers(5)), size, 255, int(rng.integers(1, 3)), cv2.LINE_AA
    )
    if rng.random() < 0.2:
        tail = (corner + rng.integers(-40, 40, 2)).tolist()
        cv2.arrowedLine(ink, tail, corner, 255, 2, cv2.LINE_AA, tipLength=0.3)
    cover = ink.astype(np.float32) / np.float32(255)
    shade = rng.uniform(0.7, 1) if rng.random() < 0.85 else 0
    return np.asarray(pixels + cover * (shade - pixels), np.float32)


def margin_cover(size: Size, rng: Generator, least_distance: float) -> Pixels:
    """1 beyond a straight edge that is at least that far from the middle."""
    angle = rng.integers(4) * np.pi / 2 if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
    ys, xs = np.ogrid[: size.height, : size.width]
    distance = (xs - size.width / 2) * np.cos(angle) + (ys - size.height / 2) * np.sin(angle)
    edge = rng.uniform(least_distance, max(least_distance, size.width / 2))
    return np.asarray(np.clip((distance - edge) / log_uniform(rng, 0.7, 8), 0, 1), np.float32)


def with_margin(pixels: Pixels, rng: Generator, least_distance: float) -> Pixels:
    cover = margin_cover(Size.of(pixels), rng, least_distance)
    covered: Pixels = pixels + cover * (float(rng.choice([0, 0, 1])) - pixels)
    return covered


def random_turn(rng: Generator) -> float:
    """Degrees: half of the time near a right angle, as plates usually lie."""
    return (
        rng.uniform(0, 360)
        if rng.random() < 0.5
        else float(90 * rng.integers(4) + rng.normal(0, 5))
    )
