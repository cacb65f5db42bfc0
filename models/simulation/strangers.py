"""Simulated pictures that are no radiographs, so that the view filter has seen some."""

import math

import cv2
import numpy as np
from numpy.random import Generator

from models.geometry import Pixels, Size
from models.simulation.scanners import LETTERS, log_uniform

SIDE = 320


def stranger(rng: Generator) -> Pixels:
    makers = (form, scene, scene, cross_section, cross_section, sonogram, _clouds)
    return np.clip(makers[rng.integers(len(makers))](rng), 0, 1).astype(np.float32)


def form(rng: Generator) -> Pixels:
    page = np.full((2 * SIDE, 3 * SIDE // 2), rng.integers(190, 256), np.uint8)
    top = int(rng.integers(10, 120))
    while top < len(page):
        left, right = sorted(rng.integers(10, page.shape[1], 2).tolist())
        if rng.random() < 0.2:
            cv2.rectangle(page, (left // 3, top), (right, top + int(rng.integers(0, 90))), 30)
        else:
            words = "".join(rng.choice(LETTERS, rng.integers(4, 70)))
            cv2.putText(
                page, words.title(), (left // 4, top), 0, rng.uniform(0.25, 0.7), 20, 1, cv2.LINE_AA
            )
        top += int(log_uniform(rng, 11, 60))
    return (page / 255).astype(np.float32)


def scene(rng: Generator) -> Pixels:
    """Shapes of all sizes that hide each other, which have the statistics of a photograph."""
    canvas = np.full((SIDE, SIDE), rng.random(), np.float32)
    for _ in range(int(log_uniform(rng, 8, 300))):
        centre, radius = rng.integers(0, SIDE, 2), log_uniform(rng, 4, 110)
        if rng.random() < 0.5:
            _ellipse(canvas, centre.tolist(), radius, rng.random(), rng)
        else:
            corners = centre + rng.normal(0, radius, (rng.integers(3, 6), 2))
            cv2.fillPoly(canvas, [corners.astype(np.int32)], rng.random())
    shaded: Pixels = _blurred(canvas, rng) * (0.5 + 0.6 * _clouds(rng))
    return shaded


def cross_section(rng: Generator) -> Pixels:
    """A body's outline with a bright rim and organs, as in CT and MR."""
    canvas, middle = np.zeros((SIDE, SIDE), np.float32), (SIDE // 2, SIDE // 2)
    axes = (rng.uniform(0.28, 0.48, 2) * SIDE).astype(int).tolist()
    cv2.ellipse(canvas, middle, axes, 0, 0, 360, rng.uniform(0.25, 0.7), -1)
    body = canvas > 0
    for _ in range(rng.integers(2, 30)):
        _ellipse(
            canvas,
            rng.normal(SIDE / 2, SIDE / 6, 2).astype(int).tolist(),
            log_uniform(rng, 3, 60),
            rng.random(),
            rng,
        )
    canvas *= body * (1 + rng.uniform(0, 0.8) * (_clouds(rng) - 0.5))
    cv2.ellipse(canvas, middle, axes, 0, 0, 360, rng.uniform(0.4, 1), int(rng.integers(1, 14)))
    ys, xs = np.indices((SIDE, SIDE), np.float32)
    bends = [
        cv2.resize(
            rng.normal(0, 6, (7, 7)).astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC
        )
        for _ in "xy"
    ]
    return _blurred(
        np.asarray(cv2.remap(canvas, xs + bends[0], ys + bends[1], cv2.INTER_LINEAR)), rng
    )


def sonogram(rng: Generator) -> Pixels:
    fan, spread = np.zeros((SIDE, SIDE), np.float32), rng.uniform(25, 50)
    cv2.ellipse(
        fan,
        (SIDE // 2, int(rng.integers(-60, 40))),
        (SIDE - 40, SIDE - 40),
        90,
        -spread,
        spread,
        1,
        -1,
    )
    speckle = cv2.resize(rng.rayleigh(0.7, (SIDE // 2, SIDE // 4)).astype(np.float32), (SIDE, SIDE))
    return np.asarray(fan * speckle * _clouds(rng) ** 2, np.float32)


def _clouds(rng: Generator) -> Pixels:
    roughness = rng.uniform(0.3, 1.2)
    clouds = np.zeros((SIDE, SIDE), np.float32)
    for cells in (4, 8, 16, 32, 64, 160):
        noise = rng.random((cells, cells), np.float32)
        smooth = cv2.resize(noise, Size(SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
        clouds += np.asarray(smooth, np.float32) / math.pow(cells, roughness)
    return np.asarray((clouds - clouds.min()) / np.ptp(clouds))


def _ellipse(canvas: Pixels, centre: list[int], radius: float, grey: float, rng: Generator) -> None:
    axes = (int(radius), int(radius * rng.uniform(0.2, 1)) + 1)
    cv2.ellipse(canvas, centre, axes, rng.uniform(0, 180), 0, 360, grey, -1)


def _blurred(canvas: Pixels, rng: Generator) -> Pixels:
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), log_uniform(rng, 0.4, 2)))
