"""Runs a trained network as fast as eager torch allows."""

from collections.abc import Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from models.geometry import Pixels
from models.hardware import Hardware
from models.networks.inputs import as_batch

AnyNetwork = TypeVar("AnyNetwork", bound=nn.Module)


class Runner(Generic[AnyNetwork]):
    def __init__(self, network: AnyNetwork, hardware: Hardware) -> None:
        self.network = deepcopy(network).eval().requires_grad_(False)
        _fold_norms(self.network)
        self.network.to(
            device=hardware.device, dtype=hardware.dtype, memory_format=torch.channels_last
        )  # type: ignore[call-overload]
        self._hardware = hardware

    def batch(self, images: Sequence[Pixels]) -> Tensor:
        return as_batch(images).to(self._hardware.device, self._hardware.dtype)

    def __call__(self, images: Sequence[Pixels]) -> Tensor:
        with torch.inference_mode():
            output: Tensor = self.network(self.batch(images)).float().cpu()
        # Every comparison with NaN is false, which would read as "no fracture".
        if not output.isfinite().all():
            raise FloatingPointError("the network's output is not a number")
        return output


def _fold_norms(network: nn.Module) -> None:
    """In these networks, a norm that is declared right after a convolution also runs after it."""
    for parent in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(convolution, norm))
                setattr(parent, second, nn.Identity())
