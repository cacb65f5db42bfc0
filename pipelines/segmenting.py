"""Runs a segmenter, such as the one for bone and implant, at the scale that it learnt."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from models.bundles.bundle import SegmenterBundle
from models.geometry import Box, Geometry, Pixels, Size
from models.hardware import Hardware
from models.networks.inputs import padded_view
from models.picture import Picture
from models.running.runner import Runner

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
