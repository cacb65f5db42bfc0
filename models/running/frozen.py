"""Copies of a trained network that are only ever run."""

from copy import deepcopy
from itertools import pairwise
from typing import TypeVar

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

AnyNetwork = TypeVar("AnyNetwork", bound=nn.Module)


def frozen(trained: AnyNetwork) -> AnyNetwork:
    """On the CPU in float32, with its norms folded into its convolutions."""
    network = deepcopy(trained).cpu().eval()
    # In these networks, a norm that is declared right after a convolution also runs after it.
    for parent in list(network.modules()):
        for (first, convolution), (second, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, first, fuse_conv_bn_eval(convolution, norm))
                setattr(parent, second, nn.Identity())
    return network.requires_grad_(False)


class WithEvidence(nn.Module):
    """Gives the output, and after it the evidence where the network has any."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        both = getattr(self.network, "with_evidence", None)
        return tuple(both(images)) if both else (self.network(images),)
