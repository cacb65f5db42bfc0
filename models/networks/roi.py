"""Segments bone and implant: MONAI's FlexibleUNet, with one output cell for every 2 x 2 pixels."""

from monai.networks.nets.flexible_unet import FlexibleUNet

from models.networks.trunk import Trunk

CELL = 2
LAYERS = ("bone", "implant")
"""An implant counts as bone too."""


class RoiNetwork(FlexibleUNet):
    encoder: Trunk

    def __init__(self) -> None:
        super().__init__(
            1, len(LAYERS), "efficientnetv2-b0-short", decoder_channels=(64, 32, 16), is_pad=False
        )
