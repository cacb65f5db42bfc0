"""Finds fractures: one pass over the region, then closer looks at each candidate."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, max_pool2d

from models.bundles.bundle import DetectorBundle
from models.geometry import Box, Geometry, Pixels, Size
from models.hardware import Hardware
from models.networks.detector import DetectorMaps, cell_centres
from models.networks.inputs import padded_view
from models.picture import Picture
from models.running.runner import Runner
from pipelines.detecting.candidates import Candidate, Look
from pipelines.roi import Roi

MOST_CANDIDATES = 10
FEWEST_CANDIDATES = 2
STRIDE = 16
WORTH_A_LOOK = -2.8
# After the first looks. On `val`, further ones lift no candidate from below this to `doubtful`.
WORTH_FURTHER_LOOKS = -2.6
FALL_PER_PIXEL = 0.4
SAME_FRACTURE_IOU = 0.3
Angle = tuple[float, int, bool]
"""Zoom, degrees and mirroring. Each look is cut afresh from the picture, so a zoom gains detail."""
FIRST_LOOKS = ((0.75, 90, False), (1.35, 90, True))
FURTHER_LOOKS = ((1.0, 180, True), (1.0, 270, False), (0.75, 0, True), (1.6, 180, False))


class Detector:
    def __init__(self, bundle: DetectorBundle, hardware: Hardware) -> None:
        self.bundle = bundle
        self.runner = Runner(bundle.network, hardware)

    def detect(
        self, picture: Picture, roi: Roi, crops: Sequence[Box], scale: float
    ) -> list[Candidate]:
        """Strongest first, and never empty."""
        peaks = [peak for crop in crops for peak in self._first_pass(picture, crop, scale)]
        on_bone = [peak for peak in peaks if roi.contains(*peak.box.centre)]
        ranked = _distinct(on_bone or peaks)[:MOST_CANDIDATES]
        chosen = [
            c for rank, c in enumerate(ranked) if rank < FEWEST_CANDIDATES or c.logit > WORTH_A_LOOK
        ]
        glances = self._look_at(picture, chosen, scale, FIRST_LOOKS)
        judged = {c: self._judged(c, looks) for c, looks in zip(chosen, glances, strict=True)}
        hopeful = [c for c in chosen if judged[c].logit > WORTH_FURTHER_LOOKS]
        further = self._look_at(picture, hopeful, scale, FURTHER_LOOKS)
        for candidate, looks in zip(hopeful, further, strict=True):
            judged[candidate] = self._judged(candidate, judged[candidate].looks + looks)
        return _distinct([*judged.values()])

    def _first_pass(self, picture: Picture, crop: Box, scale: float) -> list[Candidate]:
        covering = crop.grown(STRIDE / scale / 2)
        geometry = padded_view(
            Box.centred(*_snapped(crop, scale), covering.width, covering.height), scale
        )
        maps = DetectorMaps.decode(self.runner.on_crops([geometry.warp(picture.pixels)]))
        is_peak = maps.centres == max_pool2d(maps.centres, 5, stride=1, padding=2)
        # Neighbours vote on each box, so it does not jump when another of them is the peak.
        weights = maps.centres.sigmoid().square()[:, None] + 1e-12
        votes = avg_pool2d(
            torch.cat([maps.boxes.permute(0, 3, 1, 2) * weights, weights], 1),
            5,
            stride=1,
            padding=2,
        )
        logits, boxes = (
            maps.centres[is_peak],
            (votes[:, :4] / votes[:, 4:]).permute(0, 2, 3, 1)[is_peak],
        )
        return [
            Candidate(geometry.box_back(Box(*boxes[index].tolist())), float(logits[index]))
            for index in logits.argsort(descending=True, stable=True)[: 4 * MOST_CANDIDATES]
        ]

    def _look_at(
        self, picture: Picture, candidates: list[Candidate], scale: float, angles: Sequence[Angle]
    ) -> list[tuple[Look, ...]]:
        """Each candidate's looks, all from one batch."""
        if not candidates:
            return []
        side = self.bundle.manifest.crop_side
        aimed = [(c.box, _aimed(c.box, scale, side, angle)) for c in candidates for angle in angles]
        crops = [geometry.warp(picture.pixels) for _, geometry in aimed]
        maps = DetectorMaps.decode(self.runner.on_crops(crops))
        looks = (
            _read_look(DetectorMaps(*parts), geometry, crop, box)
            for (box, geometry), crop, *parts in zip(aimed, crops, *maps, strict=True)
        )
        return [tuple(islice(looks, len(angles))) for _ in candidates]

    def _judged(self, proposed: Candidate, looks: tuple[Look, ...]) -> Candidate:
        logits = np.array([look.logit for look in looks])
        # The enlarged looks see a fracture's ends best, unless they do not see it at all.
        weights = np.array([look.geometry.scale**4 for look in looks]) / (1 + np.exp(-logits))
        box = np.average([look.box for look in looks], axis=0, weights=weights)
        logit = float(np.mean([proposed.logit, *logits]))
        probability = self.bundle.manifest.calibration.probability(logit)
        return Candidate(Box(*box.tolist()), logit, looks, probability)


def _aimed(box: Box, scale: float, side: int, angle: Angle) -> Geometry:
    while box.long_side * scale > 0.55 * side:
        scale *= 0.8
    zoom, degrees, mirrored = angle
    centre = _snapped(box, scale * zoom)
    return Geometry.looking_at(centre, scale * zoom, Size(side, side), degrees, mirrored)


def _snapped(box: Box, scale: float) -> tuple[float, float]:
    """The box's centre, on a multiple of the trunk's stride.

    A shift of half a pixel can move a score by a tenth; a shift by a whole stride hardly does.
    """
    x, y = (round(value * scale / STRIDE) * STRIDE / scale for value in box.centre)
    return x, y


def _read_look(maps: DetectorMaps, geometry: Geometry, crop: Pixels, expected: Box) -> Look:
    box = geometry.box_forward(expected)
    reach = torch.tensor([box.width, box.height]).mul(0.35).clamp(min=8)
    offsets = cell_centres(*maps.centres.shape) - torch.tensor(box.centre)
    # A slope rather than a fence: a peak that crosses a fence would make the score jump.
    logits = maps.centres - FALL_PER_PIXEL * (offsets.abs() - reach).relu().amax(-1)
    row, column = divmod(int(logits.argmax()), logits.shape[1])
    # Cells near the peak vote on the box, which is steadier than the peak alone.
    votes = (maps.boxes * (2 * logits).flatten().softmax(0).view(*logits.shape, 1)).sum((0, 1))
    found = geometry.box_back(Box(*votes.tolist()))
    return Look(
        geometry,
        crop,
        (row, column),
        float(logits[row, column]),
        found,
        maps.outlines.sigmoid().numpy(),
    )


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    kept: list[Candidate] = []
    for candidate in sorted(candidates, key=lambda each: -each.logit):
        if not any(_same_fracture(candidate.box, other.box) for other in kept):
            kept.append(candidate)
    return kept


def _same_fracture(one: Box, other: Box) -> bool:
    return one.iou(other) > SAME_FRACTURE_IOU or one.within(other).area > 0.6 * min(
        one.area, other.area
    )
