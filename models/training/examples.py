"""Training images, decoded once and kept in memory."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from models.datasets.dataset import LabelledImage
from models.geometry import Box, Geometry, Points, Size, shrink
from models.picture import Picture

FULL_SCALE = np.float32(65535)
DETAIL_MAP = Size(48, 48)


@dataclass(frozen=True, eq=False)
class Example:
    label: LabelledImage
    stored: NDArray[np.uint16]
    """The exposed field, from 0 to `FULL_SCALE`."""
    outlines: tuple[Points, ...]
    from_source: Geometry
    source_size: Size
    zoom: float = 1
    """How much larger the anatomy is than on a whole 35 x 43 cm plate."""

    @classmethod
    def of(cls, label: LabelledImage, picture: Picture) -> "Example":
        stored = (picture.pixels[picture.field.slices] * FULL_SCALE).astype(np.uint16)
        geometry = picture.from_source.then(Geometry.resizing(picture.field, Size.of(stored)))
        return cls(
            label,
            stored,
            tuple(map(geometry.forward, label.outlines)),
            geometry,
            picture.source_size,
        )

    def from_shares(self, shares: Points) -> Points:
        """Place points that are given as shares of the source's width and height."""
        return self.from_source.forward(shares * self.source_size)

    @property
    def whole(self) -> Box:
        return Box.covering(Size.of(self.stored))

    @property
    def picture(self) -> Picture:
        return Picture(
            self.stored.astype(np.float32) / FULL_SCALE, Size.of(self.stored), self.whole
        )

    @cached_property
    def _cumulative_detail(self) -> NDArray[np.float64]:
        small = np.sqrt(shrink(self.stored, DETAIL_MAP.scaled(4)))
        detail = shrink(np.abs(cv2.Laplacian(small, cv2.CV_32F)), DETAIL_MAP) + 1e-6
        detail = np.minimum(detail, np.percentile(detail, 90)) ** 2
        detail[[0, -1], :] = detail[:, [0, -1]] = detail.min()
        return np.cumsum(detail, dtype=np.float64)

    def busy_point(self, rng: np.random.Generator) -> Points:
        """A random point, most likely where there is anatomy: empty air teaches nothing."""
        cell = np.searchsorted(self._cumulative_detail, rng.random() * self._cumulative_detail[-1])
        row, column = divmod(int(cell), DETAIL_MAP.width)
        return Geometry.resizing(self.whole, DETAIL_MAP).back(
            rng.random(2) + np.array([column, row])
        )
