"""Walks down the AO/OTA hierarchy for a finding, and stops where the evidence does."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from models.anatomy import ARM, Region
from models.ao import ARM_BONES, LEVELS, FractureClass
from models.bundles.bundle import AoBundle
from models.geometry import Box, Geometry, Size
from models.hardware import Hardware
from models.networks.ao import GROWTH_PLATE, OUTPUTS, outputs_for, pooled
from models.picture import Picture
from models.running.runner import Runner
from models.training.ao.marks import case_key
from pipelines.segmenting import working_scale

FEWEST_CASES, FEWEST_OF_AN_ANSWER = 20, 5
# Zoom, degrees and mirroring.
LOOKS = ((1.0, 0, False), (0.85, 180, True), (1.2, 90, True), (1.45, 270, False))


@dataclass(frozen=True)
class Classed:
    known: FractureClass
    confidence: dict[str, float]
    """For each level that was decided, given the levels above it."""

    def down_to(self, level: str) -> "Classed":
        known = self.known.down_to(level)
        return Classed(known, {n: p for n, p in self.confidence.items() if getattr(known, n)})


class AoClassifier:
    def __init__(self, bundle: AoBundle, hardware: Hardware) -> None:
        self.bundle = bundle
        self._run = Runner(bundle.network, hardware)

    def logits(self, picture: Picture, box: Box, zoom: float) -> Tensor:
        """The mean over several looks at the box, which is in the picture's pixels."""
        manifest = self.bundle.manifest
        scale, size = (
            working_scale(picture, manifest.long_side, zoom),
            Size(*[manifest.crop_side] * 2),
        )
        looks = [Geometry.looking_at(box.centre, scale * z, size, d, m) for z, d, m in LOOKS]
        maps = self._run.on_crops([g.warp(picture.pixels, cv2.BORDER_CONSTANT) for g in looks])
        logits = torch.cat(
            [
                pooled(m, torch.tensor([g.box_forward(box)]))
                for m, g in zip(maps, looks, strict=True)
            ]
        ).mean(0)
        # The growth plate may lie anywhere in the crop.
        logits[OUTPUTS.index(GROWTH_PLATE)] = maps[:, OUTPUTS.index(GROWTH_PLATE)].mean()
        return logits

    def sees_growth_plate(self, logits: list[Tensor]) -> bool:
        chance = torch.stack(logits)[:, OUTPUTS.index(GROWTH_PLATE)].mean().sigmoid()
        return float(chance) >= self.bundle.manifest.growth_plate_threshold

    def classify(self, logits: Tensor, region: Region, bone: str | None = None) -> Classed:
        """`bone` is given where another stage has settled it."""
        known, confidence = FractureClass(bone), {}
        for level in LEVELS[bool(bone) :]:
            if not (options := known.options(level)):
                continue
            setting = getattr(self.bundle.manifest, level)
            chances = (logits[outputs_for(known, level)] / setting.temperature).softmax(0).numpy()
            answer = options[int(np.argmax(chances))]
            on_other_limb = level == "bone" and (answer in ARM_BONES) != (region in ARM)
            is_sure = chances.max() >= setting.threshold and not on_other_limb
            if is_sure and self._is_taught(known, level, answer):
                known = replace(known, **{level: str(answer)})
                confidence[level] = round(float(chances.max()), 3)
        return Classed(known, confidence)

    def _is_taught(self, known: FractureClass, level: str, answer: str) -> bool:
        cases = self.bundle.manifest.cases.get(case_key(known, level), {})
        enough = FEWEST_CASES if level == "bone" else FEWEST_OF_AN_ANSWER
        taught = {name for name, count in cases.items() if count >= enough}
        # With only one answer taught, the network would give it to every fracture there.
        return sum(cases.values()) >= FEWEST_CASES and answer in taught and len(taught) > 1
