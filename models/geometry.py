"""Boxes, and the one mapping between a source pixel grid and any picture made from it.

Coordinates are continuous (x, y), with (0, 0) at the first pixel's outer corner, as in DICOM SR.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

Pixels = NDArray[np.float32]
Points = NDArray[np.float64]

MOST_CHANNELS = 4
"""OpenCV resamples no more at once."""


class Size(NamedTuple):
    width: int
    height: int

    @classmethod
    def of(cls, pixels: NDArray[np.generic]) -> Self:
        return cls(pixels.shape[1], pixels.shape[0])

    def scaled(self, factor: float) -> "Size":
        return Size(max(1, round(self.width * factor)), max(1, round(self.height * factor)))


class Box(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, points: ArrayLike) -> Self:
        return cls(*np.min(points, axis=0).tolist(), *np.max(points, axis=0).tolist())

    @classmethod
    def of_mask(cls, mask: NDArray[np.bool_]) -> Self:
        """Without any area where nothing is marked."""
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        return cls(x, y, x + width, y + height)

    @classmethod
    def covering(cls, size: Size) -> Self:
        return cls(0, 0, *size)

    @classmethod
    def centred(cls, x: float, y: float, width: float, height: float) -> Self:
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def width(self) -> float:
        return max(0.0, self.x1 - self.x0)

    @property
    def height(self) -> float:
        return max(0.0, self.y1 - self.y0)

    @property
    def long_side(self) -> float:
        return max(self.width, self.height)

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def corners(self) -> Points:
        x0, y0, x1, y1 = self
        return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]], dtype=np.float64)

    @property
    def ring(self) -> Points:
        """The corners, and the first again."""
        return self.corners[[0, 1, 2, 3, 0]]

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns that the box touches."""
        x0, y0, x1, y1 = (max(0, int(value)) for value in self.whole_pixels())
        return slice(y0, y1), slice(x0, x1)

    def whole_pixels(self) -> "Box":
        return Box(math.floor(self.x0), math.floor(self.y0), math.ceil(self.x1), math.ceil(self.y1))

    def grown(self, margin: float) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def within(self, other: "Box") -> "Box":
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def contains(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1

    def iou(self, other: "Box") -> float:
        shared = self.within(other).area
        return shared / (self.area + other.area - shared) if shared else 0.0


@dataclass(frozen=True, eq=False)
class Geometry:
    """An affine map from one pixel grid onto another, of the given size."""

    matrix: NDArray[np.float64]
    size: Size

    @classmethod
    def resizing(cls, region: Box, size: Size) -> Self:
        """Stretch the region over the whole target."""
        across, down = size.width / region.width, size.height / region.height
        rows = [[across, 0, -across * region.x0], [0, down, -down * region.y0], [0, 0, 1]]
        return cls(np.array(rows, dtype=np.float64), size)

    @classmethod
    def looking_at(
        cls,
        centre: tuple[float, float],
        scale: float,
        size: Size,
        degrees: float = 0,
        mirrored: bool = False,
        stretch: float = 1,
    ) -> Self:
        """Put the given point in the middle of the target."""
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        axes = np.diag([(-scale if mirrored else scale) * stretch, scale / stretch])
        matrix = np.eye(3)
        matrix[:2, :2] = np.array([[cos, -sin], [sin, cos]]) @ axes
        matrix[:2, 2] = np.array(size) / 2 - matrix[:2, :2] @ centre
        return cls(matrix, size)

    @property
    def scale(self) -> float:
        return math.sqrt(abs(np.linalg.det(self.matrix)))

    def then(self, other: "Geometry") -> "Geometry":
        return Geometry(other.matrix @ self.matrix, other.size)

    def inverted(self, source_size: Size) -> "Geometry":
        return Geometry(np.linalg.inv(self.matrix).astype(np.float64), source_size)

    def forward(self, points: ArrayLike) -> Points:
        moved: Points = np.asarray(points) @ self.matrix[:2, :2].T + self.matrix[:2, 2]
        return moved

    def back(self, points: ArrayLike) -> Points:
        return self.inverted(self.size).forward(points)

    def box_forward(self, box: Box) -> Box:
        return Box.around(self.forward(box.corners))

    def box_back(self, box: Box) -> Box:
        return Box.around(self.back(box.corners))

    def warp(
        self,
        pixels: NDArray[np.generic],
        border: int = cv2.BORDER_REPLICATE,
        interpolation: int = cv2.INTER_CUBIC,
    ) -> Pixels:
        """Resample the picture onto the target grid, without aliasing."""
        if pixels.ndim == 3 and pixels.shape[2] > MOST_CHANNELS:
            parts = np.dsplit(pixels, [MOST_CHANNELS])
            return np.dstack([self.warp(part, border, interpolation) for part in parts])
        seen = self.box_back(Box.covering(self.size)).grown(3 / min(self.scale, 1))
        seen = seen.within(Box.covering(Size.of(pixels))).whole_pixels()
        if not seen.area:
            return np.zeros((*self.size[::-1], *pixels.shape[2:]), np.float32)
        part = pixels[seen.slices].astype(np.float32, copy=False)
        if self.scale < 0.8:
            part = shrink(part, Size.of(part).scaled(self.scale))
        matrix = self.matrix @ np.linalg.inv(Geometry.resizing(seen, Size.of(part)).matrix)
        # OpenCV counts from pixel centres.
        matrix[:2, 2] += matrix[:2, :2].sum(axis=1) / 2 - 0.5
        warped = cv2.warpAffine(part, matrix[:2], self.size, flags=interpolation, borderMode=border)
        return np.asarray(warped, np.float32)


def shrink(pixels: NDArray[Any], size: Size) -> Pixels:
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.float32)
