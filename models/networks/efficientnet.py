"""EfficientNetV2 (Tan and Le, 2021).

MONAI ships only the first EfficientNet, which trains at half the speed on a CPU. Attribute names
are those of timm's checkpoints, so that their weights load as they are.
"""

from collections import OrderedDict
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d, silu


@dataclass(frozen=True)
class Stage:
    blocks: int
    channels: int
    stride: int
    expansion: int
    fused: bool


SMALL = (
    Stage(2, 24, 1, 1, True),
    Stage(4, 48, 2, 4, True),
    Stage(4, 64, 2, 4, True),
    Stage(6, 128, 2, 4, False),
    Stage(9, 160, 1, 6, False),
)
BASE = (
    Stage(1, 16, 1, 1, True),
    Stage(2, 32, 2, 4, True),
    Stage(2, 48, 2, 4, True),
    Stage(3, 96, 2, 4, False),
    Stage(5, 112, 1, 6, False),
    Stage(8, 192, 2, 6, False),
)


def _convolution(
    inputs: int, outputs: int, size: int, stride: int = 1, groups: int = 1
) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False)


def _norm(channels: int) -> nn.BatchNorm2d:
    return nn.BatchNorm2d(channels, eps=1e-3)


class PlainBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv, self.bn1 = _convolution(inputs, outputs, 3), _norm(outputs)

    def forward(self, features: Tensor) -> Tensor:
        return silu(self.bn1(self.conv(features)))


class FusedBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.conv_exp, self.bn1 = _convolution(inputs, wide, 3, stride), _norm(wide)
        self.conv_pwl, self.bn2 = _convolution(wide, outputs, 1), _norm(outputs)

    def forward(self, features: Tensor) -> Tensor:
        narrowed: Tensor = self.bn2(self.conv_pwl(silu(self.bn1(self.conv_exp(features)))))
        return narrowed


class Excitation(nn.Module):
    def __init__(self, channels: int, squeezed: int) -> None:
        super().__init__()
        self.conv_reduce = nn.Conv2d(channels, squeezed, 1)
        self.conv_expand = nn.Conv2d(squeezed, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        # Pooling keeps the gradient channels-last, so trains faster. `mean` compiles for any size.
        context = (
            avg_pool2d(features, (features.shape[2], features.shape[3]))
            if self.training
            else features.mean((2, 3), keepdim=True)
        )
        return features * torch.sigmoid(self.conv_expand(silu(self.conv_reduce(context))))


class DepthwiseBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        wide = inputs * expansion
        self.conv_pw, self.bn1 = _convolution(inputs, wide, 1), _norm(wide)
        self.conv_dw, self.bn2 = _convolution(wide, wide, 3, stride, groups=wide), _norm(wide)
        self.se = Excitation(wide, inputs // 4)
        self.conv_pwl, self.bn3 = _convolution(wide, outputs, 1), _norm(outputs)

    def forward(self, features: Tensor) -> Tensor:
        wide = silu(self.bn2(self.conv_dw(silu(self.bn1(self.conv_pw(features))))))
        narrowed: Tensor = self.bn3(self.conv_pwl(self.se(wide)))
        return narrowed


class ResidualStage(nn.ModuleList):
    """Blocks that add to their input, each skipped at random in training (stochastic depth)."""

    skip_chance = 0.0

    def __init__(self, inputs: int, stage: Stage) -> None:
        super().__init__()
        for index in range(stage.blocks):
            if stage.expansion == 1:
                self.append(PlainBlock(inputs, stage.channels))
            else:
                block = FusedBlock if stage.fused else DepthwiseBlock
                self.append(
                    block(inputs, stage.channels, 1 if index else stage.stride, stage.expansion)
                )
            inputs = stage.channels

    def forward(self, features: Tensor) -> Tensor:
        for block in self:
            change = block(features)
            if change.shape != features.shape:
                features = change
            elif self.training and self.skip_chance:
                kept = torch.rand_like(change[:, :1, :1, :1]) >= self.skip_chance
                features = features + change * (kept / (1 - self.skip_chance)).to(change.dtype)
            else:
                features = features + change
        return features


def efficientnet_layers(
    channels: int, stem_channels: int, stages: tuple[Stage, ...]
) -> OrderedDict[str, nn.Module]:
    inputs = (stem_channels, *(stage.channels for stage in stages))
    return OrderedDict(
        conv_stem=_convolution(channels, stem_channels, 3, stride=2),
        bn1=_norm(stem_channels),
        act1=nn.SiLU(),
        blocks=nn.ModuleList(map(ResidualStage, inputs, stages)),
    )
