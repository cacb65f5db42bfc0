"""Reads masks and landmarks. Their points are shares of the image's width and height."""

import json
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from models.errors import InputError
from models.geometry import Points, Size

Shapes = dict[str, list[Points]]
"""Rings or single points, by what they mark."""


def read_shapes(path: Path) -> dict[str, Shapes]:
    """Map file names to their shapes."""
    try:
        return {
            name: {
                kind: [np.array(flat, np.float64).reshape(-1, 2) for flat in lists]
                for kind, lists in shapes.items()
            }
            for name, shapes in json.loads(path.read_bytes()).items()
        }
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InputError(f"{path} is not a readable file of shapes: {error}") from error


def filled(rings: list[Points], size: Size) -> NDArray[np.uint8]:
    """1 inside the rings; a ring inside another is a hole."""
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(mask, [np.round((ring - 0.5) * 16).astype(np.int32) for ring in rings], 1, shift=4)
    return mask
