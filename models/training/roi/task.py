from dataclasses import dataclass

import cv2
import numpy as np
import torch
from monai.losses.dice import DiceLoss
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from models.datasets.shapes import Shapes, filled
from models.geometry import Geometry, Pixels, Size, shrink
from models.networks.inputs import as_batch, local_contrast
from models.networks.roi import CELL, LAYERS
from models.simulation.scanners import as_another_scanner, log_uniform, margin_cover, random_turn
from models.training.examples import FULL_SCALE, Example
from models.training.loop import Forward
from models.training.recipe import RoiRecipe


@dataclass(frozen=True, eq=False)
class MaskedExample:
    example: Example
    layers: Pixels
    """(row, column, layer), on the example's grid."""

    @classmethod
    def of(cls, example: Example, shapes: Shapes) -> "MaskedExample":
        size = Size.of(example.stored)
        layers = [
            filled([example.from_shares(r) for r in shapes.get(name, [])], size) for name in LAYERS
        ]
        return cls(example, np.dstack(layers).astype(np.float32))


class RoiTask:
    def __init__(self, examples: list[MaskedExample], recipe: RoiRecipe) -> None:
        self._examples = examples
        self._recipe = recipe

    def loss(self, forward: Forward, rng: Generator) -> Tensor:
        images, masks = zip(*(self._draw(rng) for _ in range(self._recipe.batch_size)), strict=True)
        logits = forward(as_batch(images))
        truth = torch.from_numpy(np.stack(masks)).permute(0, 3, 1, 2).to(logits.device)
        overlap: Tensor = DiceLoss(sigmoid=True, batch=True)(logits, truth)
        return overlap + 2 * binary_cross_entropy_with_logits(logits, truth)

    def _draw(self, rng: Generator) -> tuple[Pixels, Pixels]:
        masked = self._examples[rng.integers(len(self._examples))]
        example, side = masked.example, self._recipe.crop_side
        zoom = log_uniform(rng, *((1.2, 2.4) if rng.random() < 0.25 else (0.7, 1.3)))
        scale = zoom * self._recipe.long_side / (example.whole.long_side * example.zoom)
        x, y = example.busy_point(rng) + rng.uniform(-0.2, 0.2, 2) * side / scale
        mirrored, stretch = rng.random() < 0.5, log_uniform(rng, 0.85, 1.18)
        geometry = Geometry.looking_at(
            (x, y), scale, Size(side, side), random_turn(rng), mirrored, stretch
        )
        pixels = as_another_scanner(
            geometry.warp(example.stored, cv2.BORDER_CONSTANT) / FULL_SCALE, rng
        )
        layers = geometry.warp(masked.layers, cv2.BORDER_CONSTANT, cv2.INTER_LINEAR)
        if rng.random() < 0.25:
            cover = margin_cover(Size(side, side), rng, side / 8)
            pixels += cover * (float(rng.choice([0, 1])) - pixels)
            layers *= 1 - cover[..., np.newaxis]
        return local_contrast(pixels), shrink(layers, Size(side // CELL, side // CELL))
