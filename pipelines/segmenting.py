"""Finds bone and implant, and from them the region in which fractures are looked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.bundles.bundle import SegmenterBundle
from models.geometry import Box, Geometry, Pixels, Size
from models.hardware import Hardware
from models.margins import Mask
from models.networks.inputs import padded_view
from models.picture import Picture
from models.running.runner import Runner

# A fracture outside the region is lost, so the mask is cut low and then grown.
FAINT_BONE = 0.15
MARGIN_SHARE = 0.04
LEAST_BONE_SHARE = 0.01
SPECK_SHARE = 0.02
HALVES_OVERLAP = 0.08
ZOOM_STEP = 0.15


def working_scale(picture: Picture, long_side: int, zoom: float) -> float:
    """Bring a close-up most of the way back to the scale that the networks saw most often."""
    # In steps, so that the same picture in another encoding gets exactly the same scale.
    shrinkage = math.exp(round(0.7 * math.log(zoom) / ZOOM_STEP) * ZOOM_STEP)
    return long_side / picture.field.long_side / shrinkage


@dataclass(frozen=True, eq=False)
class Segmentation:
    layers: Pixels
    """Probabilities as (row, column, layer), in the order of `segmenter.LAYERS`."""
    geometry: Geometry
    """From the picture to `layers`."""

    def on_picture(self, size: Size) -> Pixels:
        back = self.geometry.inverted(size)
        return np.atleast_3d(back.warp(self.layers, cv2.BORDER_CONSTANT, cv2.INTER_LINEAR))


@dataclass(frozen=True, eq=False)
class Roi:
    box: Box
    near_bone: Mask
    geometry: Geometry

    def contains(self, x: float, y: float) -> bool:
        column, row = np.floor(self.geometry.forward((x, y))).astype(int)
        rows, columns = self.near_bone.shape
        return (
            self.box.contains(x, y)
            and 0 <= row < rows
            and 0 <= column < columns
            and bool(self.near_bone[row, column])
        )


def halves(pelvis: Box) -> list[Box]:
    reach = (0.5 + HALVES_OVERLAP) * pelvis.width
    return [pelvis._replace(x1=pelvis.x0 + reach), pelvis._replace(x0=pelvis.x1 - reach)]


class Segmenter:
    def __init__(self, bundle: SegmenterBundle, hardware: Hardware) -> None:
        self.bundle = bundle
        # It places other networks' crops, so its rounding noise would move their scores.
        self._run = Runner(bundle.network, hardware.in_full_precision())

    def segment(self, picture: Picture, zoom: float) -> Segmentation:
        view = padded_view(
            picture.field, working_scale(picture, self.bundle.manifest.long_side, zoom)
        )
        return self.look(picture, [view])[0]

    def look(self, picture: Picture, views: Sequence[Geometry]) -> list[Segmentation]:
        """The views must be of one size."""
        crops = [view.warp(picture.pixels, cv2.BORDER_CONSTANT) for view in views]
        outputs = self._run.on_crops(crops).sigmoid().permute(0, 2, 3, 1).contiguous().numpy()
        to_cells = Geometry.resizing(Box.covering(views[0].size), Size.of(outputs[0]))
        return [
            Segmentation(layers, v.then(to_cells)) for layers, v in zip(outputs, views, strict=True)
        ]


def region_of_interest(picture: Picture, segmentation: Segmentation) -> Roi:
    """All the bones, of every view in the picture. Where too little is found, the whole field."""
    bone = (segmentation.layers[..., 0] > FAINT_BONE).astype(np.uint8)
    geometry = segmentation.geometry
    field = geometry.box_forward(picture.field)
    if bone.sum() < LEAST_BONE_SHARE * field.area:
        return Roi(picture.field, np.ones_like(bone, bool), geometry)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bone)
    areas = stats[:, cv2.CC_STAT_AREA]
    # Markers and letters come out as specks.
    elsewhere = (areas < SPECK_SHARE * bone.sum())[labels] | (bone == 0)
    near_bone = (
        cv2.distanceTransform(elsewhere.astype(np.uint8), cv2.DIST_L2, 3)
        <= MARGIN_SHARE * field.long_side
    )
    box = geometry.box_back(Box.of_mask(near_bone)).within(picture.field)
    return (
        Roi(box, near_bone, geometry)
        if box.area
        else Roi(picture.field, np.ones_like(near_bone), geometry)
    )
