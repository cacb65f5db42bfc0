"""The region in which fractures are looked for."""

from dataclasses import dataclass

import cv2
import numpy as np

from models.anatomy import Region
from models.geometry import Box, Geometry
from models.margins import Mask
from models.picture import Picture
from pipelines.segmenting import Segmentation

# A fracture outside the region is lost, so the mask is cut low and then grown.
FAINT_BONE = 0.15
MARGIN_SHARE = 0.04
LEAST_BONE_SHARE = 0.01
SPECK_SHARE = 0.02
HALVES_OVERLAP = 0.08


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


def parts_of(box: Box, region: Region) -> list[Box]:
    """Each half of a pelvis, and anything else whole."""
    if region is not Region.PELVIS:
        return [box]
    reach = (0.5 + HALVES_OVERLAP) * box.width
    return [box._replace(x1=box.x0 + reach), box._replace(x0=box.x1 - reach)]


def region_of_interest(picture: Picture, segmentation: Segmentation) -> Roi:
    """All the bones, of every view in the picture. Where too little is found, the whole field."""
    bone = (segmentation.layers[..., 0] > FAINT_BONE).astype(np.uint8)
    geometry = segmentation.geometry
    field = geometry.box_forward(picture.field)
    whole = Roi(picture.field, np.ones_like(bone, bool), geometry)
    if bone.sum() < LEAST_BONE_SHARE * field.area:
        return whole
    _, labels, stats, _ = cv2.connectedComponentsWithStats(bone)
    areas = stats[:, cv2.CC_STAT_AREA]
    # Markers and letters come out as specks.
    elsewhere = (areas < SPECK_SHARE * bone.sum())[labels] | (bone == 0)
    near_bone = (
        cv2.distanceTransform(elsewhere.astype(np.uint8), cv2.DIST_L2, 3)
        <= MARGIN_SHARE * field.long_side
    )
    box = geometry.box_back(Box.of_mask(near_bone)).within(picture.field)
    return Roi(box, near_bone, geometry) if box.area else whole
