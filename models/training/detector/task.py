import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from models.networks.detector import CELL, DetectorMaps
from models.networks.inputs import as_batch, local_contrast
from models.training.detector.crops import Crop, CropSource
from models.training.detector.loss import NEVER, Targets, detector_loss
from models.training.loop import Forward
from models.training.recipe import DetectorRecipe

ALARM_LOGIT = -1.2


class DetectorTask:
    def __init__(self, crops: CropSource, recipe: DetectorRecipe) -> None:
        self._crops = crops
        self._recipe = recipe

    def loss(self, forward: Forward, rng: Generator) -> Tensor:
        crops = [self._crops.draw(rng) for _ in range(self._recipe.batch_size)]
        maps = DetectorMaps.decode(forward(as_batch([local_contrast(c.pixels) for c in crops])))
        each = [Targets.of(crop.outlines, self._recipe.crop_side) for crop in crops]
        targets = Targets(
            *(torch.stack(part).to(maps.centres.device) for part in zip(*each, strict=True))
        )
        self._note_false_alarms(crops, maps.centres.detach().masked_fill(~targets.healthy, NEVER))
        return detector_loss(maps, targets, self._recipe.box_weight)

    def _note_false_alarms(self, crops: list[Crop], logits: Tensor) -> None:
        heights, cells = logits.flatten(1).max(1)
        for crop, height, cell in zip(crops, heights.tolist(), cells.tolist(), strict=True):
            if height > ALARM_LOGIT:
                row, column = divmod(cell, logits.shape[2])
                self._crops.remember_false_alarm(crop, (np.array([column, row]) + 0.5) * CELL)
