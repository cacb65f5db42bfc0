"""Simulates a hip replacement on a whole pelvis: the real ones at hand are all close crops."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from models.geometry import Geometry, Pixels, Points, Size
from models.training.examples import FULL_SCALE, Example


def with_stem(pelvis: Example, hip: Points, silhouette: Pixels, rng: Generator) -> Example:
    """Put the silhouette's head on the hip, with its shaft on the outer side."""
    thickness = cv2.distanceTransform((silhouette > 0.5).astype(np.uint8), cv2.DIST_L2, 3)
    rows, columns = np.nonzero(silhouette > 0.5)
    thickness[(2 * rows.min() + rows.max()) // 3 :] = 0
    head_y, head_x = np.unravel_index(thickness.argmax(), thickness.shape)
    mirrored = bool((columns.mean() > head_x) != (hip[0] > pelvis.whole.centre[0]))
    scale = rng.uniform(0.33, 0.48) * pelvis.whole.long_side / np.ptp(rows)
    geometry = Geometry.looking_at(
        (float(head_x), float(head_y)),
        scale,
        Size.of(pelvis.stored),
        rng.normal(0, 6),
        mirrored,
        rng.uniform(0.75, 1),
    )
    geometry.matrix[:2, 2] += hip - pelvis.whole.centre
    cover = geometry.warp(silhouette, cv2.BORDER_CONSTANT, cv2.INTER_LINEAR) * rng.uniform(0.75, 1)
    tissue = pelvis.stored * rng.uniform(0.6, 0.95)
    return replace(pelvis, stored=(tissue + cover * (FULL_SCALE - tissue)).astype(np.uint16))
