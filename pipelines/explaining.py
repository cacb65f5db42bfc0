"""Smooth Grad-CAM++ (Omeiza et al., 2019), with the mean of g² as alpha's numerator."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor

from models.geometry import Box, Geometry, Pixels, Size
from models.networks.classifier import ClassifierNetwork
from models.networks.detector import EVIDENCE_REACH, DetectorNetwork
from models.networks.inputs import as_batch, local_contrast
from models.picture import Picture
from models.running.runner import Runner
from pipelines.detecting.candidates import Candidate, Heat, Look

# More change nothing that can be seen: on `val`, the maps correlate at 0.99 with those from 25.
COPIES = 4
SIGMA = 0.1
SEED = 0
RIM = 2


def noisy_copies(pixels: Pixels, copies: int = COPIES) -> Pixels:
    return pixels + _noise((copies, *pixels.shape))


@lru_cache(4)
def _noise(shape: tuple[int, ...]) -> Pixels:
    """Seeded, so that a rerun gives the same picture."""
    return np.float32(SIGMA) * np.random.default_rng(SEED).standard_normal(shape, np.float32)


def smooth_grad_cam(runner: Runner[DetectorNetwork], look: Look) -> Pixels:
    """The map for the look's peak, over the whole crop. Nothing masks it to the box."""
    pixels = local_contrast(look.crop)
    _, evidence = runner.outputs([pixels, *noisy_copies(pixels)])
    # Only the layers after the evidence need gradients, and those are zero away from the peak.
    top, left = (max(0, cell // 2 - EVIDENCE_REACH) for cell in look.peak)
    side = 2 * EVIDENCE_REACH + 1
    near = evidence[1:, :, top : top + side, left : left + side].requires_grad_()
    with torch.enable_grad():
        logits = runner.network.from_evidence(near)[:, 0]
        scores = logits[:, look.peak[0] - 2 * top, look.peak[1] - 2 * left]
        (gradients,) = torch.autograd.grad(scores.sum(), near)
    return _weighted_sum(evidence[0], gradients).numpy()


def _weighted_sum(maps: Tensor, gradients: Tensor) -> Tensor:
    first, second, third = (gradients.pow(power).mean(dim=0) for power in (1, 2, 3))
    denominator = 2 * second + third * maps.sum((1, 2), keepdim=True)
    alpha = torch.where(denominator == 0, 0, second / denominator)
    weights = (alpha * first.relu()).sum((1, 2), keepdim=True)
    return (weights * maps).sum(dim=0).relu()


def classifier_heat(runner: Runner[ClassifierNetwork], pixels: Pixels) -> Pixels:
    with torch.enable_grad():
        batch = as_batch([pixels, *noisy_copies(pixels)]).requires_grad_()
        logits, evidence = runner.network.with_evidence(batch)
        (gradients,) = torch.autograd.grad((logits[:, 1] - logits[:, 0]).sum(), evidence)
    return _weighted_sum(evidence[0].detach(), gradients[1:]).numpy()


def heat_map(
    runner: Runner[DetectorNetwork], picture: Picture, candidates: Sequence[Candidate]
) -> Pixels:
    """On the picture's grid. Each finding's map spans 0 to 1."""
    heat = np.zeros_like(picture.pixels)
    whole = Box.covering(Size.of(heat))
    for own in filter(None, (each.heat or _detector_heat(runner, each) for each in candidates)):
        seen = own.to_crop.box_back(Box.covering(own.to_crop.size)).within(whole).whole_pixels()
        if own.cam.max() > 0 and seen.area:
            part = heat[seen.slices]
            from_cam = own.from_picture.inverted(Size.of(heat))
            placed = from_cam.then(Geometry.resizing(seen, Size.of(part))).warp(
                own.cam / own.cam.max(), cv2.BORDER_CONSTANT
            )
            np.maximum(part, placed, out=part)
    return heat / max(1.0, float(heat.max()))


def _detector_heat(runner: Runner[DetectorNetwork], candidate: Candidate) -> Heat | None:
    if not candidate.looks:
        return None
    look = candidate.strongest_look
    cam = smooth_grad_cam(runner, look)
    # The crop's usual level, and its rim, where padding leaks in, would show as a square.
    return Heat(np.pad(np.maximum(cam - np.median(cam), 0)[RIM:-RIM, RIM:-RIM], RIM), look.geometry)
