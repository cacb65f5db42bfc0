"""Hairline's networks and decisions, carried out the way MONAI's tutorials do.

Eager float32, stock transforms at full resolution, every look at every candidate, and `GradCAMpp`
in a loop over 25 noisy copies. Cutting out the crops and drawing are left to Hairline's own code.
"""

import math
import warnings
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import cache
from unittest.mock import patch

import numpy as np
import torch
from monai.transforms import (
    Compose,
    LoadImage,
    RandGaussianNoise,
    Resize,
    ScaleIntensityRangePercentiles,
)
from monai.visualize import GradCAMpp

from models.bundles.selection import Selection
from models.geometry import Size
from models.hardware import best_hardware
from models.networks.inputs import local_contrast
from models.picture import BLACK_PERCENTILE, WHITE_PERCENTILE
from models.running.runner import Runner
from pipelines.analyser import Analyser
from pipelines.explaining import SIGMA
from pipelines.reading.radiograph import Radiograph

COPIES = 25
DEVICE = best_hardware().device
LOAD = Compose(
    [
        LoadImage("PydicomReader", image_only=True, ensure_channel_first=True, swap_ij=False),
        ScaleIntensityRangePercentiles(BLACK_PERCENTILE, WHITE_PERCENTILE, 0, 1, clip=True),
    ]
)


@contextmanager
def eager():
    """The reference for accuracy: the trained networks as they are, and no look left out."""
    with (
        patch.object(Runner, "_engine", property(_eager_engine)),
        patch("pipelines.detecting.detector.WORTH_FURTHER_LOOKS", -math.inf),
    ):
        yield


def analyse(path):
    with ExitStack() as replaced:
        replaced.enter_context(eager())
        for name, stock in {
            "pipelines.analyser.read": _read,
            "models.geometry.shrink": _shrink,
            "pipelines.explaining.smooth_grad_cam": _grad_cam,
        }.items():
            replaced.enter_context(patch(name, stock))
        return _analyser().analyse(path, draw=True)


_analyser = cache(Analyser)


def _eager_engine(runner):
    network = _on_device(runner._trained)
    return torch.no_grad()(lambda batch: [network(batch.contiguous().to(DEVICE)).cpu()])


@cache
def _on_device(network):
    return deepcopy(network).to(DEVICE)


def _read(path):
    with warnings.catch_warnings(action="ignore"):  # That a radiograph has no place in space.
        pixels = LOAD(path)[0].numpy()
    return Radiograph(pixels, Size.of(pixels))


def _shrink(pixels, size):
    channels_first = np.atleast_3d(pixels).transpose(2, 0, 1)
    shrunk = Resize(size[::-1], mode="area")(channels_first).numpy().transpose(1, 2, 0)
    return shrunk.reshape(*size[::-1], *pixels.shape[2:])


class PeakScore(torch.nn.Module):
    """The detector as the classifier that `GradCAMpp` expects."""

    def __init__(self):
        super().__init__()
        self.detector = Selection().load("detector").network

    def forward(self, images, peak):
        return self.detector(images)[:, :1, *peak]


@cache
def _explainer():
    return GradCAMpp(PeakScore().to(DEVICE), "detector.decoder.blocks.0")


def _grad_cam(_, look):
    noisy = RandGaussianNoise(prob=1, std=SIGMA, sample_std=False).set_random_state(0)
    pixels = torch.from_numpy(local_contrast(look.crop))[None].to(DEVICE)
    maps = [
        _explainer().compute_map(noisy(pixels).as_tensor()[None], 0, peak=look.peak).detach()
        for _ in range(COPIES)
    ]
    return torch.cat(maps).mean(dim=(0, 1)).cpu().numpy()
