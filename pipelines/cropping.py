"""Cuts out what a classifier looks at, alike in training and in use."""

from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from models.bundles.manifest import CropKind
from models.bundles.selection import Selection
from models.geometry import Box, Geometry, Pixels, Points, Size
from models.hardware import Hardware
from models.picture import Picture
from pipelines.classifying.stems import HipStem, find_stems
from pipelines.filtering.view import View
from pipelines.roi import parts_of, region_of_interest
from pipelines.scaphoids import box_of, find_scaphoids
from pipelines.segmenting import Segmenter

SCAPHOID_MARGIN = 0.2
BEYOND_FEMUR_SHARE = 0.012


@dataclass(frozen=True, eq=False)
class Crop:
    box: Box
    shown: Points | None = None
    """Where given, everything but the surroundings of these points is blacked out."""

    judged_share: float = 1

    @property
    def judged(self) -> Box:
        """A crop's rim may show other bones, whose fractures are not its business."""
        share = self.judged_share
        return Box.centred(*self.box.centre, share * self.box.width, share * self.box.height)

    @classmethod
    def of_stem(cls, stem: HipStem) -> "Crop":
        """Only stem and femur, which also hides most arrows and letters."""
        return cls(stem.box.grown(0.04 * stem.box.long_side), stem.femur)

    def geometry(self, size: Size) -> Geometry:
        if self.shown is not None:  # Stretched, so that the picture's own stretch says nothing.
            return Geometry.resizing(self.box, size)
        turned = size.width != size.height and self.box.width > self.box.height
        width, height = size[:: -1 if turned else 1]
        scale = min(width / self.box.width, height / self.box.height)
        return Geometry.looking_at(self.box.centre, scale, size, 90 * turned)

    def pixels(self, picture: Picture, size: Size) -> Pixels:
        geometry = self.geometry(size)
        pixels = geometry.warp(picture.pixels, cv2.BORDER_CONSTANT).clip(0, 1)
        if self.shown is None:
            return pixels
        elsewhere = np.ones(size[::-1], np.uint8)
        columns, rows = geometry.forward(self.shown).astype(int).clip(0, np.array(size) - 1).T
        elsewhere[rows, columns] = 0
        distance = cv2.distanceTransform(elsewhere, cv2.DIST_L2, 3) / max(size)
        return np.asarray(pixels * (3 - distance / BEYOND_FEMUR_SHARE).clip(0, 1), np.float32)


class Cropper:
    def __init__(self, selection: Selection, kind: CropKind, hardware: Hardware) -> None:
        self._kind = kind
        self.segmenter = None
        if kind != "picture":
            role = SEGMENTERS[kind]
            self.segmenter = Segmenter(selection.load(role), hardware)

    def crops(self, picture: Picture, view: View) -> list[Crop]:
        """Empty where the part is not found."""
        box = picture.field
        if self.segmenter and self._kind == "scaphoid":
            return [
                _square(box_of(each)) for each in find_scaphoids(self.segmenter, picture, view.zoom)
            ]
        if self.segmenter:
            found = self.segmenter.segment(picture, view.zoom)
            if self._kind == "stem":
                return [Crop.of_stem(stem) for stem in find_stems(picture, found)]
            box = region_of_interest(picture, found).box
        return [Crop(part) for part in parts_of(box, view.region)]


SEGMENTERS: dict[str, Literal["roi", "scaphoid", "stems"]] = {
    "bones": "roi",
    "scaphoid": "scaphoid",
    "stem": "stems",
}


def _square(box: Box) -> Crop:
    side = (1 + 2 * SCAPHOID_MARGIN) * box.long_side
    return Crop(Box.centred(*box.centre, side, side), judged_share=0.55)
