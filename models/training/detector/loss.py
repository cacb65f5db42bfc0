"""What the detector should answer for a crop, and how far off it is."""

from typing import NamedTuple

import cv2
import numpy as np
import torch
from monai.data.box_utils import box_pair_giou
from monai.losses.dice import DiceLoss
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from models.geometry import Box, Points, Size, shrink
from models.networks.detector import CELL, DetectorMaps, cell_centres

CORE = 0.35
LEAST_VISIBLE_SHARE = 0.6
NEVER = -30.0


class Targets(NamedTuple):
    closeness: Tensor
    """1 at a fracture's centre, falling off towards its box."""
    boxes: Tensor
    outlines: Tensor
    judged: Tensor
    """False on a fracture that the crop cuts off: neither answer is wrong there."""
    healthy: Tensor

    @classmethod
    def of(cls, outlines: tuple[Points, ...], side: int) -> "Targets":
        cells = side // CELL
        grid = cell_centres(cells, cells)
        closeness, boxes = torch.zeros(cells, cells), torch.zeros(cells, cells, 4)
        judged, healthy = torch.ones(2, cells, cells, dtype=torch.bool)
        filled = np.zeros((side, side), np.uint8)
        for outline in outlines:
            box = Box.around(outline)
            offset = grid - torch.tensor(box.centre)
            extent = torch.tensor([box.width, box.height]).clamp(min=3 * CELL)
            near = (offset.abs() < extent / 2 + 2 * CELL).all(-1)
            healthy &= ~near
            cv2.fillPoly(filled, [np.round(outline - 0.5).astype(np.int32)], 255)
            if box.within(Box(0, 0, side, side)).area < LEAST_VISIBLE_SHARE * box.area:
                judged &= ~near
                continue
            bell = torch.exp(-0.5 * (offset / (extent / 5)).square().sum(-1))
            boxes[bell > closeness] = torch.tensor(box)
            closeness = torch.maximum(closeness, bell)
        inside = torch.from_numpy(shrink(filled, Size(cells, cells)) / 255)
        return cls(closeness, boxes, inside, judged | (closeness > CORE), healthy)


def detector_loss(maps: DetectorMaps, targets: Targets, box_weight: float) -> Tensor:
    core = targets.closeness > CORE
    # Every crop with a fracture counts alike, whatever the fracture's size.
    mass = targets.closeness.sum((1, 2), keepdim=True)
    fractured = core.flatten(1).any(1)
    count = fractured.sum().clamp(min=1)

    focus = (maps.centres.sigmoid() - targets.closeness).square()
    cells = (
        cross_entropy(maps.centres, targets.closeness, reduction="none") * focus * targets.judged
    )
    centres = (cells / torch.where(targets.healthy, 25.0, mass.clamp(min=8))).sum() / count

    weights = (targets.closeness / mass.clamp(min=1))[core]
    overlap = box_pair_giou(maps.boxes[core], targets.boxes[core]) if core.any() else weights
    boxes = ((1 - torch.as_tensor(overlap)) * weights).sum() / count

    inside = maps.outlines.masked_fill(~targets.judged, NEVER)[fractured, None]
    truth = (targets.outlines * targets.judged)[fractured, None]
    outlines = DiceLoss(sigmoid=True, reduction="sum")(inside, truth) / count

    peaks = _peak_loss(maps.centres, core, fractured, targets.healthy)
    total: Tensor = 2 * centres + box_weight * boxes + 0.5 * outlines + peaks
    return total


def _peak_loss(centres: Tensor, core: Tensor, fractured: Tensor, healthy: Tensor) -> Tensor:
    """An image's score is its highest peak, so train the peaks themselves as well."""
    on_fracture = centres.masked_fill(~core, NEVER).amax((1, 2))[fractured]
    elsewhere = centres.masked_fill(~healthy, NEVER).amax((1, 2))
    missed = cross_entropy(on_fracture, torch.full_like(on_fracture, 0.95), reduction="sum")
    raised = cross_entropy(elsewhere, torch.zeros_like(elsewhere), reduction="sum")
    return (missed + raised) / len(centres)
