"""Finds the pixels that the header says are not part of the image."""

import numpy as np
from numpy.typing import NDArray
from pydicom import Dataset

from models.datasets.shapes import filled
from models.geometry import Box, Geometry, Points, Size, shrink
from models.margins import Mask
from pipelines.reading.dicom_file import text

RECTANGLE = (
    "ShutterLeftVerticalEdge",
    "ShutterUpperHorizontalEdge",
    "ShutterRightVerticalEdge",
    "ShutterLowerHorizontalEdge",
)


def hidden_pixels(stored: NDArray[np.generic], dataset: Dataset, size: Size) -> Mask | None:
    """Padding and shutters, on a grid of the given size."""
    geometry = Geometry.resizing(Box.covering(Size.of(stored)), size)
    masks = [filled([geometry.forward(opening)], size) == 0 for opening in _openings(dataset)]
    if (padding := _padding(stored, dataset)) is not None:
        masks.append(shrink(padding.view(np.uint8) * np.uint8(255), size) > 0)
    return np.logical_or.reduce(masks) if masks else None


def _padding(stored: NDArray[np.generic], dataset: Dataset) -> Mask | None:
    ends = [dataset.get(keyword) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if not isinstance(ends[0], int) or stored.ndim != 2:
        return None
    # The cast mends a signed value that was encoded as unsigned.
    limits = np.array([end for end in ends if isinstance(end, int)]).astype(stored.dtype)
    padding: Mask = (stored >= limits.min()) & (stored <= limits.max())
    return padding


def _openings(dataset: Dataset) -> list[Points]:
    """Each shutter's opening as a polygon. The header counts (row, column), from 1."""
    shapes = text(dataset, "ShutterShape")
    openings = []
    edges = [dataset.get(keyword) for keyword in RECTANGLE]
    if "RECTANGULAR" in shapes and None not in edges:
        left, top, right, bottom = map(float, edges)
        openings.append(Box(left - 1, top - 1, right, bottom).corners)
    centre, radius = dataset.get("CenterOfCircularShutter"), dataset.get("RadiusOfCircularShutter")
    if "CIRCULAR" in shapes and centre and radius:
        angles = np.linspace(0, 2 * np.pi, 360)
        rim = np.stack([np.cos(angles), np.sin(angles)], axis=1) * float(radius)
        openings.append(rim + np.array(centre, np.float64)[::-1] - 0.5)
    if "POLYGONAL" in shapes and (vertices := dataset.get("VerticesOfThePolygonalShutter")):
        openings.append(np.array(vertices, np.float64).reshape(-1, 2)[:, ::-1] - 0.5)
    # Some devices write a shutter of zeros to mean "none".
    return [opening for opening in openings if Box.around(opening).area > 1]
