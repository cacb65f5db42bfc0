"""Finds the white margins that collimation leaves on a CR plate."""

import cv2
import numpy as np
from numpy.typing import NDArray

from models.geometry import Pixels

Mask = NDArray[np.bool_]

WHITE = 0.9
FLAT = 0.035
SCATTER_LEVEL = 0.5
# Plates often have a thin frame, so a margin is looked for a little way in from the edge.
FRAME_SHARE = 0.02
LEAST_SIDE_SHARE = 0.7
EDGE_PIXELS = 4
BEYOND_EDGE_LEVEL = 0.6
LEAST_EDGE_DROP = 0.2


def find_margins(thumbnail: Pixels) -> Mask:
    """Mark featureless white areas that run along an edge. Anatomy has texture, so it is spared."""
    margins = _flat_white_along_edges(thumbnail)
    for turns in range(4):
        _extend_over_scatter(np.rot90(thumbnail, turns), np.rot90(margins, turns))
    return _sharply_edged(thumbnail, margins) if margins.any() else margins


def _sharply_edged(thumbnail: Pixels, margins: Mask) -> Mask:
    """A collimator casts an edge. An underexposed thigh is white too, but fades out."""
    count, labels = cv2.connectedComponents(margins.astype(np.uint8))
    kept = np.zeros_like(margins)
    for margin in (labels == label for label in range(1, count)):
        distance = cv2.distanceTransform((~margin).astype(np.uint8), cv2.DIST_L2, 3)
        beyond = thumbnail[(distance > EDGE_PIXELS - 1) & (distance <= EDGE_PIXELS)]
        if beyond.size and np.median(beyond) < BEYOND_EDGE_LEVEL:
            kept |= margin
    return kept


def _flat_white_along_edges(thumbnail: Pixels) -> Mask:
    square = np.ones((3, 3), np.uint8)
    contrast = cv2.morphologyEx(thumbnail, cv2.MORPH_GRADIENT, square)
    candidates = ((thumbnail > WHITE) & (contrast < FLAT)).astype(np.uint8)
    count, labels = cv2.connectedComponents(candidates, connectivity=4)
    is_margin = np.zeros(count, bool)
    for turns in range(4):
        turned = np.rot90(labels, turns)
        for line in turned[: 1 + round(FRAME_SHARE * len(turned))]:
            is_margin |= np.bincount(line, minlength=count) >= LEAST_SIDE_SHARE * len(line)
    is_margin[0] = False
    with_rim = cv2.dilate(is_margin[labels.astype(np.intp)].astype(np.uint8), square, iterations=2)
    return np.asarray(np.logical_and(with_rim, thumbnail > SCATTER_LEVEL))


def _extend_over_scatter(thumbnail: Pixels, margins: Mask) -> None:
    """From a margin at the top, take each further row that is bright and smooth from end to end."""
    frame = round(FRAME_SHARE * len(thumbnail))
    covered = np.flatnonzero(margins[: frame + 1].mean(axis=1) >= LEAST_SIDE_SHARE)
    if not covered.size:
        return
    rows = thumbnail[covered[0] :]
    darkest = np.percentile(rows, 3, axis=1)
    roughness = np.abs(np.diff(rows, axis=1, prepend=rows[:, :1])).mean(axis=1)
    is_scatter = (darkest > SCATTER_LEVEL) & (roughness < 0.004)
    end = int(np.argmin(is_scatter))
    around_end = darkest[max(0, end - EDGE_PIXELS) : end + EDGE_PIXELS]
    if around_end[0] - around_end[-1] > LEAST_EDGE_DROP:
        margins[: covered[0] + end] = True
