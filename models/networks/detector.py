"""A centre-point detector: MONAI's FlexibleUNet, with one output cell for every 4 x 4 pixels."""

from typing import NamedTuple, cast

import torch
from monai.networks.nets.flexible_unet import FlexibleUNet
from torch import Tensor

from models.networks.trunk import Trunk

CELL = 4
TYPICAL_SIDE = 40.0
CHANNELS = 6
EVIDENCE_REACH = 2
"""An output cell depends on no evidence further from it than this, in cells twice its size."""


class DetectorMaps(NamedTuple):
    centres: Tensor
    """Logit that a fracture is centred on the cell: (image, row, column)."""
    boxes: Tensor
    """That fracture's x0, y0, x1, y1 in input pixels: (image, row, column, 4)."""
    outlines: Tensor
    """Logit that the cell lies inside a fracture's outline: (image, row, column)."""

    @classmethod
    def decode(cls, output: Tensor) -> "DetectorMaps":
        values = output.float().permute(0, 2, 3, 1)
        centre = cell_centres(*values.shape[1:3]).to(values.device) + values[..., 1:3] * 16
        half = values[..., 3:5].clamp(-3, 3).exp() * TYPICAL_SIDE / 2
        return cls(values[..., 0], torch.cat([centre - half, centre + half], -1), values[..., 5])


def cell_centres(rows: int, columns: int) -> Tensor:
    xs, ys = torch.meshgrid(torch.arange(columns), torch.arange(rows), indexing="xy")
    return (torch.stack([xs, ys], -1) + 0.5) * CELL


class DetectorNetwork(FlexibleUNet):
    encoder: Trunk

    def __init__(self, trunk: str = "efficientnetv2-s-short") -> None:
        super().__init__(1, CHANNELS, f"hairline-{trunk}", decoder_channels=(64, 32), is_pad=False)
        head = cast(torch.nn.Conv2d, self.segmentation_head[0])
        torch.nn.init.normal_(head.weight, std=0.01)
        # Fractures are rare: starting there spares the first steps a flood of false alarms.
        head.bias = torch.nn.Parameter(torch.tensor([-4.0, 0, 0, 0, 0, -3.0]))

    def with_evidence(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The output, and the last maps that a non-linear layer follows, which heat maps need."""
        fine, coarse = self.encoder(images)
        evidence = self.decoder.blocks[0](coarse, fine)
        return self.from_evidence(evidence), evidence

    def from_evidence(self, evidence: Tensor) -> Tensor:
        output: Tensor = self.segmentation_head(self.decoder.blocks[1](evidence, None))
        return output
